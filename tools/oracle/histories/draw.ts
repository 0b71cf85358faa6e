// Draws a round from a seed: the edits to the program, and how Pulumi is run.
import fc from "fast-check";
import type { Item, Round } from "./item";

export function diceOf(seed: number) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 10_000 });
  const below = (limit: number) => numbers.pop() % limit;
  return { below, oneIn: (odds: number) => below(odds) === 0, pick: <T>(from: T[]) => from[below(from.length)] };
}

type Dice = ReturnType<typeof diceOf>;

export interface Scene {
  items: Item[];
  /** Whether its object holds data, and whether the state has an entry for it. */
  exists(item: Item): boolean;
  inState(item: Item): boolean;
  /** Whether the state has it under its present label. */
  keepsLabel(item: Item): boolean;
  makeByHand(item: Item): Promise<boolean>;
}

type Edit = (item: Item, scene: Scene, dice: Dice) => unknown;

const declared = ({ form }: Item) => form === "new" || form === "import";
const next = (label: string) => label.replace(/\d*$/, (count) => `${Number(count) + 1}`);

function toggle(option: keyof Item["options"]): Edit {
  return (item, _, dice) => {
    item.nodeKeptToo = dice.oneIn(2);
    item.options = { ...item.options, [option]: item.options[option] ? undefined : true };
    return true;
  };
}

/** Each returns something false if it does not apply. */
const OF_DECLARED: Record<string, Edit> = {
  edit: (item, _, dice) => Object.assign(item, { version: ((item.version + dice.below(2)) % 3) + 1, edited: true }),
  trigger: (item) => item.kind === "machine" && Object.assign(item, { trigger: item.trigger + 1, triggered: true }),
  onChange: (item, _, dice) => Object.assign(item, { onChange: dice.pick(["rebuild", "fail", "defer"]) }),
  rename: (item) => Object.assign(item, { label: next(item.label), alias: undefined, form: "new" }),
  "rename with an alias": (item) => Object.assign(item, { label: next(item.label), alias: item.label }),
  "rename the Node": (item) => item.nodeLabel && Object.assign(item, { nodeLabel: next(item.nodeLabel) }),
  "leave out the Node": (item, { exists }) =>
    item.nodeLabel && exists(item) && Object.assign(item, { nodeLeftOut: true }),
  remove: (item) => Object.assign(item, { form: "absent", alias: undefined }),
  get: (item, { exists }) => !item.dynamic && exists(item) && Object.assign(item, { form: "get", alias: undefined }),
  swap(item, { items }) {
    const other = items.find((one) => one !== item && one.kind === "machine" && one.form === "new");
    if (item.kind !== "machine" || item.form !== "new" || !other) return false;
    const swappedToDelete = [item, other].some((one) => one.options.deleteBeforeReplace || one.swappedToDelete);
    const [mine, theirs] = [item, other].map(({ label, options }) => ({
      label,
      options,
      alias: undefined,
      swappedToDelete,
    }));
    return Object.assign(item, theirs) && Object.assign(other, mine);
  },
  protect: toggle("protect"),
  retainOnDelete: toggle("retainOnDelete"),
  deleteBeforeReplace: toggle("deleteBeforeReplace"),
  ignoreChanges: toggle("ignoreChanges"),
};

const OF_OTHERS: Record<string, Edit> = {
  declare: (item) => Object.assign(item, { form: "new", nodeLeftOut: false }),
  import: (item, { exists, inState }) =>
    !item.dynamic &&
    exists(item) &&
    !inState(item) &&
    Object.assign(item, { form: "import", foreign: false, nodeLeftOut: false }),
  remove: (item) => item.form === "get" && Object.assign(item, { form: "absent" }),
  async "make by hand"(item, { exists, inState, makeByHand }, dice) {
    if (exists(item) || inState(item) || !(await makeByHand(item))) return false;
    const form = dice.pick(["new", "new", item.dynamic ? "new" : "import"]);
    const version = form === "new" ? dice.pick([1, 2, 3]) : item.version;
    return Object.assign(item, { form, version, foreign: form === "new", edited: false, nodeLeftOut: false });
  },
};

const COMMON = ["edit", "edit", "rename", "remove", "remove"];

/** Edits the items, and returns what it did. */
export async function drawEdits(scene: Scene, dice: Dice, count: number): Promise<string[]> {
  const done = new Map<Item, string>();
  const told = [];
  while (told.length < count) {
    const item = dice.pick(scene.items);
    // The scene knows nothing of an object that was made a moment ago.
    if (done.get(item) === "make by hand") continue;
    const edits = declared(item) ? OF_DECLARED : OF_OTHERS;
    const name = dice.pick([...Object.keys(edits), ...(declared(item) ? COMMON : [])]);
    if (!(await edits[name](item, scene, dice))) continue;
    done.set(item, name);
    told.push(`${name} (${item.name.split("-").at(-1)})`);
  }
  return told;
}

/** Takes back what Pulumi or the provider refuses run after run, as a user would. */
export function mend({ items, inState, exists }: Scene): void {
  for (const item of items) {
    const form = item.form === "absent" && !inState(item) && !(item.nodeLabel && exists(item)) ? "absent" : "new";
    const options = { ...item.options, protect: undefined };
    Object.assign(item, { form, options, onChange: "rebuild", nodeLeftOut: false });
  }
}

export function drawRound({ items, inState, keepsLabel }: Scene, dice: Dice): Round {
  const command = dice.oneIn(12) ? "destroy" : "up";
  const refresh = dice.oneIn(3);
  const round: Round = { command, refresh, bound: dice.oneIn(2) };
  round.runProgram = (refresh || command === "destroy") && dice.oneIn(2);
  const twist = dice.pick(["failure", "failure", "target", "replace", "kill", "", ""]);
  const present = items.filter((item) => item.form !== "absent");
  if (twist === "failure" && command === "up") round.failure = dice.pick(["ours", "theirs"] as const);
  if (twist === "target") round.target = dice.pick(items.filter(inState));
  if (twist === "replace" && command === "up") round.replace = dice.pick(present.filter(declared).filter(keepsLabel));
  if (twist === "kill") round.killAt = dice.below(6);
  round.continueOnError = round.failure ? !dice.oneIn(6) : dice.oneIn(3);
  for (const item of items) item.blocked = round.failure && dice.oneIn(2);
  return round;
}
