// Draws a round from a seed: the edits to the program, and how Pulumi is run.
import fc from "fast-check";
import type { Json } from "../../lab/ironic-api";
import { type Item, isDeclared, labelOf, newItem, type Round } from "./item";

const MOST_ITEMS = 8;

export function diceOf(seed: number) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 10_000 });
  const below = (limit: number) => numbers.pop()! % limit;
  return { below, oneIn: (odds: number) => below(odds) === 0, pick: <T>(from: T[]) => from[below(from.length)]! };
}

type Dice = ReturnType<typeof diceOf>;

export interface Scene {
  items: Item[];
  /** Whether its object holds data or runs. */
  exists(item: Item): boolean;
  /** What the state has of it, and of its `Node`. */
  entries(item: Item): Json[];
  nodeEntries(item: Item): Json[];
  makeByHand(item: Item): Promise<boolean>;
}

type Edit = (item: Item, scene: Scene, dice: Dice) => unknown;

const next = (label: string) => label.replace(/\d*$/, (count) => `${Number(count) + 1}`);

/** A label that no item and no entry of the state has. */
function freshLabel({ label }: Item, { items, entries }: Scene): string {
  const taken = items.flatMap((item) => [item.label, item.alias, ...entries(item).map(labelOf)]);
  let fresh = next(label);
  while (taken.includes(fresh)) fresh = next(fresh);
  return fresh;
}

/** The program asks for a new object, and no longer has the old one. */
export function renameWithoutName(item: Item, items: Item[]): Item {
  const { version, onChange } = item;
  const renamed = { ...newItem(item.kind, `${item.name}n${items.length}`, item.dynamic!), version, onChange };
  Object.assign(item, { form: "absent", alias: undefined });
  items.push(renamed);
  return renamed;
}

/** In a list whose resources are named by index, the first is taken out, and each other gets the label before it. */
export function shift(list: Item[], part: "label" | "nodeLabel" = "label"): void {
  const labels = list.map((item) => item[part]);
  for (const [index, item] of list.entries()) Object.assign(item, { [part]: labels.at(index - 1), alias: undefined });
  list[0]!.form = "absent";
}

function toggle(option: keyof Item["options"]): Edit {
  return (item, _, dice) => {
    item.nodeKeptToo = dice.oneIn(2);
    item.options = { ...item.options, [option]: item.options[option] ? undefined : true };
    return true;
  };
}

const alike = (item: Item, { items }: Scene) => items.filter(({ kind, form }) => kind === item.kind && form === "new");

/** Each returns something false if it does not apply. */
const OF_DECLARED: Record<string, Edit> = {
  edit: (item, _, dice) => Object.assign(item, { version: ((item.version + dice.below(2)) % 3) + 1 }),
  trigger: (item) => item.kind !== "guest" && ++item.trigger,
  onChange: (item, _, dice) => Object.assign(item, { onChange: dice.pick(["rebuild", "fail", "defer"]) }),
  rename: (item, scene) => Object.assign(item, { label: freshLabel(item, scene), alias: undefined, form: "new" }),
  "rename with an alias": (item, scene) => Object.assign(item, { label: freshLabel(item, scene), alias: item.label }),
  "rename without name": (item, { items }) =>
    item.label === item.name && items.length < MOST_ITEMS && renameWithoutName(item, items),
  "rename the Node": (item) => item.nodeLabel && Object.assign(item, { nodeLabel: next(item.nodeLabel) }),
  "leave out the Node": (item, { exists }) =>
    item.nodeLabel && exists(item) && Object.assign(item, { nodeLeftOut: true }),
  remove: (item) => Object.assign(item, { form: "absent", alias: undefined }),
  get: (item, { exists }) => !item.dynamic && exists(item) && Object.assign(item, { form: "get", alias: undefined }),
  swap(item, scene) {
    const other = alike(item, scene).find((one) => one !== item);
    if (item.kind !== "machine" || item.form !== "new" || !other) return false;
    const [mine, theirs] = [item, other].map(({ label, options }) => ({ label, options, alias: undefined }));
    return Object.assign(item, theirs) && Object.assign(other, mine);
  },
  "index shift"(item, scene) {
    const list = alike(item, scene);
    if (list.length < 2 || list[0] !== item) return false;
    shift(list);
    return true;
  },
  protect: toggle("protect"),
  retainOnDelete: toggle("retainOnDelete"),
  deleteBeforeReplace: toggle("deleteBeforeReplace"),
  ignoreChanges: toggle("ignoreChanges"),
  replaceOnChanges: toggle("replaceOnChanges"),
  replaceWith: toggle("replaceWith"),
};

const OF_TIED: Record<string, Edit> = {
  "replace its anchor": (item, _, dice) =>
    Object.assign(item, { anchor: { generation: item.anchor.generation + 1, deletesFirst: dice.oneIn(2) } }),
};

const OF_OTHERS: Record<string, Edit> = {
  declare: (item) => Object.assign(item, { form: "new", nodeLeftOut: false }),
  import: (item, { exists, entries }) =>
    !item.dynamic &&
    exists(item) &&
    entries(item).length === 0 &&
    Object.assign(item, { form: "import", nodeLeftOut: false }),
  remove: (item) => item.form === "get" && Object.assign(item, { form: "absent" }),
  async "make by hand"(item, { exists, entries, makeByHand }, dice) {
    if (exists(item) || entries(item).length > 0 || !(await makeByHand(item))) return false;
    const form = dice.pick(["new", item.dynamic ? "new" : "import"]);
    const version = form === "new" ? dice.pick([1, 2, 3]) : item.version;
    return Object.assign(item, { form, version, nodeLeftOut: false });
  },
};

const COMMON = ["edit", "edit", "edit", "trigger", "rename", "remove", "remove"];

/** Edits the items, and returns what it did. */
export async function drawEdits(scene: Scene, dice: Dice, count: number): Promise<string[]> {
  const done = new Map<Item, string>();
  const told = [];
  while (told.length < count) {
    const item = dice.pick(scene.items);
    // The scene knows nothing of an object that was made a moment ago.
    if (done.get(item) === "make by hand") continue;
    const declared = isDeclared(item);
    const edits = !declared ? OF_OTHERS : item.options.replaceWith && dice.oneIn(2) ? OF_TIED : OF_DECLARED;
    const name = dice.pick([...Object.keys(edits), ...(edits === OF_DECLARED ? COMMON : [])]);
    if (!(await edits[name]!(item, scene, dice))) continue;
    done.set(item, name);
    told.push(`${name} (${item.name})`);
  }
  return told;
}

/** Takes back what Pulumi or the provider refuses run after run, as a user would. */
export function mend(scene: Scene): void {
  const { items, entries, exists } = scene;
  for (const item of items) {
    const labels = entries(item).map(labelOf);
    const isGone = item.form === "absent" && labels.length === 0 && !(item.nodeLabel && exists(item));
    const options = { ...item.options, protect: undefined, deleteBeforeReplace: undefined, replaceWith: undefined };
    Object.assign(item, { form: isGone ? "absent" : "new", options, onChange: "rebuild", nodeLeftOut: false });
    if (labels.length > 0 && !labels.includes(item.label)) Object.assign(item, { label: labels[0], alias: undefined });
  }
  for (const item of items) {
    const isTaken = items.some((other) => other !== item && other.label === item.label && entries(other).length > 0);
    if (isTaken) item.label = freshLabel(item, scene);
  }
}

const TWISTS = ["failure", "failure", "target", "exclude", "replace", "early end", "restore", "kill", "", "", "", ""];

/** `played` is the number of rounds so far. */
export function drawRound({ items, entries, nodeEntries, exists }: Scene, dice: Dice, played: number): Round {
  const command = dice.oneIn(12) ? "destroy" : "up";
  const refresh = dice.oneIn(3);
  const round: Round = { command, refresh, bound: dice.oneIn(5), allowRemovals: dice.oneIn(12) };
  round.runProgram = (refresh || command === "destroy") && dice.oneIn(2);

  const inState = items.filter((item) => entries(item).length > 0);
  const declared = items.filter(isDeclared);
  const isRenamed = (item: Item) => !entries(item).some((entry) => [item.label, item.alias].includes(labelOf(entry)));
  const renamed = inState.filter(isDeclared).filter(isRenamed);
  const takenIn = declared.filter((item) => exists(item) && entries(item).length === 0);
  const twist = takenIn.length > 0 && dice.oneIn(2) ? "writes fail" : dice.pick(TWISTS);
  const half = renamed.length > 0 && !dice.oneIn(3) ? dice.pick(renamed) : undefined;
  if (twist === "target") Object.assign(round, { target: half ?? dice.pick(inState), oldHalfOnly: Boolean(half) });
  if (twist === "exclude") Object.assign(round, { exclude: half ?? dice.pick(inState), newHalfOnly: Boolean(half) });
  if (twist === "restore") round.restore = dice.below(played);
  if (twist === "kill") round.killAt = dice.below(6);
  if (command === "up") {
    if (twist === "failure") round.failure = dice.pick(["ours", "second", "theirs"] as const);
    if (twist === "replace") round.replace = dice.pick(declared.filter((item) => !isRenamed(item)));
    if (twist === "early end") round.endsBefore = dice.pick(["all", ...items] as const);
    if (twist === "writes fail") round.writesFail = true;
  }
  round.continueOnError = round.failure || round.writesFail ? !dice.oneIn(6) : dice.oneIn(3);
  for (const item of items) item.blocked = dice.pick([undefined, undefined, "dependsOn", "apply"] as const);

  const labels = items.filter(({ form }) => form !== "absent").flatMap(({ label, nodeLabel }) => [label, nodeLabel]);
  const named = items.filter(({ form }) => form === "absent" && !dice.oneIn(3));
  round.remove = [...new Set(named.flatMap((item) => [...entries(item), ...nodeEntries(item)].map(labelOf)))].filter(
    (label) => !labels.includes(label),
  );
  return round;
}
