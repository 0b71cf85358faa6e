import { HARMS, isHarmful, type ListedEffect, titleOf, UNNAMED } from "../../core/resource/effect";
import { parseUrn } from "../../core/runtime/urn";
import type { PlanFile } from "../../core/safety/plan-file";
import { byName } from "../nodes";
import { orphanTable } from "../orphans";
import { cell, oneLine, table } from "../table";
import { linesOf } from "./values";

/** The worst first. An object's own effects stay in the order in which they happen. */
export function sorted(effects: ListedEffect[]): ListedEffect[] {
  return effects.toSorted((a, b) => HARMS.indexOf(a.harm) - HARMS.indexOf(b.harm) || byName(titleOf(a), titleOf(b)));
}

const keyOf = ({ object, resource }: ListedEffect) => `${object.server} ${object.noun} ${object.id ?? resource}`;
const count = (effects: ListedEffect[]) => new Set(effects.filter(({ counted }) => !counted).map(keyOf)).size;

/** A first deploy is shown even where it harms nothing, since it decides what the machine runs. */
const isShown = (effect: ListedEffect) => isHarmful(effect) || effect.needsNaming || effect.action === "deploy";

/** An object that has no name yet goes by the resource that will harm it. */
function nameOf(effect: ListedEffect): string {
  const { name, noun } = effect.object;
  return name === UNNAMED ? `the ${noun} of "${parseUrn(effect.resource).name}"` : titleOf(effect);
}

/** Such as "node w-0 to node w-97, node w-99". */
function inRanges(names: string[]): string {
  const following = (name = "") => name.replace(/\d+(?=\D*$)/, (n) => String(Number(n) + 1).padStart(n.length, "0"));
  const runs: string[][] = [];
  for (const name of [...new Set(names)].sort(byName)) {
    const run = runs.at(-1);
    if (run && following(run.at(-1)) === name) run.push(name);
    else runs.push([name]);
  }
  return runs.map((run) => (run.length > 3 ? `${run[0]} to ${run.at(-1)}` : run.join(", "))).join(", ");
}

/** Says each thing once, under all the objects that it holds for. */
function section(title: string, said: [name: string, lines: string[]][]): string[] {
  const namesByText = new Map<string, Set<string>>();
  for (const [name, lines] of said) {
    const text = lines.map((line) => `\n    ${oneLine(line)}`).join("");
    namesByText.set(text, (namesByText.get(text) ?? new Set()).add(name));
  }
  const blocks = new Map<string, string>();
  for (const [text, names] of namesByText) {
    const heading = `  ${inRanges([...names])}${names.size > 3 ? ` (${names.size})` : ""}`;
    blocks.set(heading, (blocks.get(heading) ?? "") + text);
  }
  return blocks.size > 0 ? [[`${title}:`, ...[...blocks].map((block) => block.join(""))].join("\n")] : [];
}

function tableOf(shown: ListedEffect[], label: (effect: ListedEffect) => string): string {
  const rows = shown.map((effect) => [
    effect.certain || !isHarmful(effect) ? effect.harm : `may ${effect.harm}`,
    label(effect),
    effect.action,
    effect.erases ?? "",
    effect.keeps ?? "",
    [effect.poweredOn && "POWERED ON", effect.purpose || effect.because.join(", "), effect.doubt]
      .filter(Boolean)
      .join("; "),
  ]);
  // A Node and its Deployment may both list one undeploy.
  const seen = new Set<string>();
  const isNew = (key: string) => !seen.has(key) && seen.add(key);
  const kept = rows.map((row) => row.map(cell)).filter((row) => isNew(row.slice(0, 4).join("\n")));
  const all = [["HARM", "OBJECT", "ACTION", "LOSES", "KEEPS", "WHY"], ...kept];
  return table(all.map((row) => row.filter((_, column) => kept.some((one) => one[column]))));
}

/** The plan for people: a row for each step, and below them what many steps have in common. */
export function report({ stack, effects, orphans = [] }: PlanFile): string {
  const shown = effects.filter(isShown);
  const manyServers =
    new Set(shown.map(({ object }) => `${object.noun} ${object.server}`)).size >
    new Set(shown.map(({ object }) => object.noun)).size;
  const label = (effect: ListedEffect) =>
    oneLine(nameOf(effect) + (manyServers && effect.object.server ? ` at ${effect.object.server}` : ""));
  const each = (say: (effect: ListedEffect) => string[][]) =>
    shown.flatMap((effect) => say(effect).map((lines): [string, string[]] => [label(effect), lines]));

  const of = (harm: string) => count(shown.filter((effect) => effect.harm === harm));
  const [deploys, others] = [count(shown.filter(({ action }) => action === "deploy")), effects.length - shown.length];
  const summary = [
    shown.some(isHarmful)
      ? `${of("erase")} to erase, ${of("interrupt")} to interrupt.`
      : "nothing is erased or interrupted.",
    deploys > 0 && `${deploys} to deploy for the first time.`,
    orphans.length > 0 && `${orphans.length} left by a killed run.`,
    others > 0 && `${others} other ${others === 1 ? "step harms" : "steps harm"} nothing.`,
  ];
  return [
    ...(shown.length > 0 ? [tableOf(shown, label)] : []),
    ...section(
      "Values",
      each(({ changes = [] }) => changes.map(linesOf)),
    ),
    ...section(
      "Disk that is written",
      each(({ disk }) => (disk ? [[disk]] : [])),
    ),
    ...section(
      "Rollouts",
      each(({ rollout }) =>
        rollout ? [[`group "${rollout.group}", at most ${rollout.maxUnavailable} down at a time`]] : [],
      ),
    ),
    ...section(
      "Already powered on when Ironic first reached them",
      each(({ poweredOn }) => (poweredOn ? [["may be somebody's server: check the BMC's address"]] : [])),
    ),
    ...(orphans.length > 0 ? [`Left by a killed run:\n${orphanTable(orphans)}`] : []),
    `Plan for stack ${stack}: ${summary.filter(Boolean).join(" ")}`,
  ].join("\n\n");
}
