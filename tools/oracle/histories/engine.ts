// What Pulumi's engine will ask of the provider for one item, worked out from the program, the flags and the state.
import type { Json } from "../../lab/ironic-api";
import { anchorLabel, entriesOf, type Item, isDeclared, labelOf, type Round, type Sight, typeOf } from "./item";

/** One run, and all that was known before it. */
export interface Turn {
  round: Round;
  items: Item[];
  state: Json[];
  sights: Map<Item, Sight | undefined>;
  urnOf(type: string, label: string): string;
  /** Whether `--target` and `--exclude` leave this URN in the run. */
  covers(urn: string): boolean;
}

export type Requests = ReturnType<typeof requestsFor>;

export function requestsFor(item: Item, { round, items, state, sights, urnOf, covers }: Turn) {
  const { options, label, alias } = item;
  const entries = entriesOf(item, state, sights.get(item)).filter(({ external }) => !external);
  const current = entries.find((entry) => [label, alias].includes(labelOf(entry)));
  const urn = urnOf(typeOf(item), label);

  const { endsBefore: end } = round;
  const cutOff = end === "all" || (end !== undefined && items.indexOf(item) >= items.indexOf(end));
  const registered = isDeclared(item) && !cutOff && !(round.failure && item.blocked === "apply");
  const offered = round.command === "up" && registered && !(round.failure && item.blocked);
  const inScope = [covers(urn), covers(current?.urn ?? urn)];

  const anchor = state.find((entry) => labelOf(entry) === anchorLabel(item));
  const isTied = options.replaceWith || current?.replaceWith?.length > 0;
  const followsAnchor = isTied && anchor && anchor.outputs.generation !== item.anchor.generation;
  const isReplaced = round.replace === "all" || round.replace === item || followsAnchor;
  const mayBeReplaced = Boolean(isReplaced || options.replaceOnChanges);
  /** Its label, or the label that it had, now stands for another object. */
  const shifted =
    (isDeclared(item) && state.some((entry) => entry.urn === urn && !entry.external && !entries.includes(entry))) ||
    entries.some((entry) => items.some((other) => other !== item && isDeclared(other) && isAt(other, entry)));
  const deletesFirst =
    (mayBeReplaced && options.deleteBeforeReplace) ||
    (followsAnchor && item.anchor.deletesFirst) ||
    (shifted && items.some((one) => one.kind === item.kind && one.options.deleteBeforeReplace));

  const reached = offered && inScope.every(Boolean);
  const stays = (entry: Json) => (registered || (item.form === "get" && !cutOff)) && isAt(item, entry);
  // A run that reads the program takes its options from there.
  const readsOptions = registered && (round.command === "up" || round.runProgram);
  const isKept = (entry: Json) =>
    (entry.protect || entry.retainOnDelete) && !(readsOptions && !options.protect && !options.retainOnDelete);
  const isDropped = (entry: Json) => round.command === "destroy" || deletesFirst || !(reached || stays(entry));

  return {
    entries,
    shifted,
    deletesFirst: Boolean(deletesFirst),
    /** The provider gets its declared inputs, unless the run stops first. */
    reached,
    mayBeReached: offered && inScope.some(Boolean),
    /** A create may meet the object, and then takes it as it is. */
    mayBeCreated: !current || mayBeReplaced || shifted || Boolean(current.pendingReplacement),
    isCreated: !current || (Boolean(isReplaced) && !followsAnchor),
    /** The entries that the engine may delete with no create having taken the object over. */
    dropped: entries.filter((entry) => covers(entry.urn) && isDropped(entry) && !isKept(entry)),
  };
}

const isAt = (item: Item, entry: Json) =>
  entry.type === typeOf(item) && [item.label, item.alias].includes(labelOf(entry));
