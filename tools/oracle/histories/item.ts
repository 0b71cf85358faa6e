// One machine, volume or guest: what the program says of it, and whether that gives a run cause to harm it.
import type { Json } from "../../lab/ironic-api";

export const TYPES = { machine: "ironic:Deployment", volume: "libvirt:Volume", guest: "libvirt:Domain" };

/** The type of an item's resource in state. */
export const typeOf = ({ kind, dynamic }: Item) =>
  dynamic ? `pulumi-nodejs:dynamic/baremetal/${TYPES[kind]}` : `baremetal:${TYPES[kind]}`;

export interface Item {
  kind: keyof typeof TYPES;
  /** The dynamic host serves it, and can neither import nor get. */
  dynamic?: boolean;
  /** On the server. It never changes. */
  name: string;
  /** In the program. A machine's `Node` has a label of its own. */
  label: string;
  nodeLabel?: string;
  alias?: string;
  form: "absent" | "new" | "import" | "get";
  /** Which image, source or amount of memory. */
  version: number;
  trigger: number;
  onChange: "rebuild" | "fail" | "defer";
  options: { protect?: true; retainOnDelete?: true; deleteBeforeReplace?: true; ignoreChanges?: true };
  /** Whether the `Node` is protected and retained along with its `Deployment`. */
  nodeKeptToo?: boolean;
  /** The program has the `Deployment` and not its `Node`. */
  nodeLeftOut?: boolean;
  /** It depends on the resource that fails in this round. */
  blocked?: boolean;

  /** Since its data was made, its version was edited, or its trigger was. */
  edited?: boolean;
  triggered?: boolean;
  /** Its `Deployment` changed places with another, and one of the two has `deleteBeforeReplace`. */
  swappedToDelete?: boolean;
  /** Made by hand, and at most adopted since. */
  foreign?: boolean;
}

/** What a witness sees of an object that holds data or runs. `stamp` changes when that is lost. */
export interface Sight {
  id: string;
  stamp: string;
  version: number;
}

export interface Round {
  command: "up" | "destroy";
  refresh?: boolean;
  runProgram?: boolean;
  continueOnError?: boolean;
  /** Whose resource fails. */
  failure?: "ours" | "theirs";
  target?: Item;
  /** `--target` names what the state has of it, and not what the program declares. */
  oldHalfOnly?: boolean;
  replace?: Item;
  bound?: boolean;
  /** The CLI is killed at this write, and is then run again unless the run is `abandoned`. */
  killAt?: number;
  abandoned?: boolean;
}

/** The entries of the stack's state that stand for an item's object. */
export function entriesOf(item: Item, state: Json[], sight?: Sight): Json[] {
  return state.filter(
    ({ type, id, outputs = {} }) =>
      type === typeOf(item) && (id === sight?.id || [id, outputs.name, outputs.node].includes(item.name)),
  );
}

/** Why this round may erase or stop what `sight` shows. Without a cause, it must be there afterwards. */
export function causeOfHarm(item: Item, sight: Sight, round: Round, state: Json[]): string | undefined {
  if (round.target && round.target !== item) return undefined;
  const entries = entriesOf(item, state, sight);
  const { options } = item;
  // A run that reads the program takes its options from there.
  const current = round.command === "up" || round.runProgram;
  const lifted = current && item.form !== "absent" && !options.protect && !options.retainOnDelete;
  const deletable = entries.some((one) => !one.external && (lifted || !(one.protect || one.retainOnDelete)));
  const mayDelete = deletable && !item.foreign;

  if (round.command === "destroy" || item.form === "absent") return mayDelete ? "removed" : undefined;
  // That is how a user names a delete.
  if (round.oldHalfOnly) return mayDelete ? "targeted" : undefined;
  if (item.form === "get") return undefined;
  const deletesFirst = (round.replace === item && options.deleteBeforeReplace) || item.swappedToDelete;
  if (mayDelete && deletesFirst) return "deleteBeforeReplace";
  if (item.triggered) return "its trigger";
  // Adopting a guest restarts nothing, and reports the restart that `restartOnChange` then asks for.
  const restartPending = entries.some(({ outputs }) => outputs?.pendingRestart);
  const differs = item.version !== sight.version && (item.edited || !item.foreign || restartPending);
  // The engine ignores changes only against an entry of the same name, and not for a replacement.
  const ignored =
    options.ignoreChanges &&
    round.replace !== item &&
    entries.some(({ urn, external }) => !external && urn.endsWith(`::${item.label}`));
  return differs && !ignored && item.onChange === "rebuild" ? "an edit" : undefined;
}
