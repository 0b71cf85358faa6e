import { HARMS, isHarmful, type ListedEffect, titleOf, UNNAMED } from "../../core/resource/effect";
import { parseUrn } from "../../core/runtime/urn";
import { oneLine, table } from "../table";

const collator = new Intl.Collator("en", { numeric: true });

/** The worst first. An object's own effects stay in the order in which they happen. */
export function sorted(effects: ListedEffect[]): ListedEffect[] {
  return effects.toSorted(
    (a, b) => HARMS.indexOf(a.harm) - HARMS.indexOf(b.harm) || collator.compare(titleOf(a), titleOf(b)),
  );
}

/** Such as "2 erased, 1 interrupted". */
function summaryOf(harmful: ListedEffect[]): string {
  const count = (harm: string) => {
    const keys = harmful
      .filter((effect) => effect.harm === harm && !effect.counted)
      .map(({ object, resource }) => `${object.server} ${object.noun} ${object.id ?? resource}`);
    return new Set(keys).size;
  };
  return `${count("erase")} to erase, ${count("interrupt")} to interrupt`;
}

/** An object that has no name yet goes by the resource that will harm it. */
function nameOf(effect: ListedEffect): string {
  const { name, noun } = effect.object;
  return name === UNNAMED ? `the ${noun} of "${parseUrn(effect.resource).name}"` : titleOf(effect);
}

/** The plan for people. */
export function report(stack: string, effects: ListedEffect[]): string {
  const harmful = effects.filter(isHarmful);
  const harmless = effects.length - harmful.length;
  const rest = harmless > 0 ? ` ${harmless} other ${harmless === 1 ? "step harms" : "steps harm"} nothing.` : "";
  if (harmful.length === 0) return `Plan for stack ${stack}: nothing is erased or interrupted.${rest}`;

  const manyServers =
    new Set(harmful.map(({ object }) => `${object.noun} ${object.server}`)).size >
    new Set(harmful.map(({ object }) => object.noun)).size;
  const rows = harmful.map((effect) => [
    effect.certain ? effect.harm : `may ${effect.harm}`,
    nameOf(effect) + (manyServers && effect.object.server ? ` at ${effect.object.server}` : ""),
    effect.action,
    effect.erases ?? "",
    [effect.purpose || effect.because.join(", "), effect.doubt].filter(Boolean).join("; "),
  ]);
  return [
    table([["HARM", "OBJECT", "ACTION", "LOSES", "WHY"], ...rows.map((row) => row.map(oneLine))]),
    `Plan for stack ${stack}: ${summaryOf(harmful)}.${rest}`,
  ].join("\n\n");
}
