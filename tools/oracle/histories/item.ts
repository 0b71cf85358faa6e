// What a history is made of: the machines, volumes and guests of a program, and the rounds in which Pulumi runs it.
import type { Json } from "../../lab/ironic-api";

export const TYPES = {
  machine: "ironic:Deployment",
  volume: "libvirt:Volume",
  guest: "libvirt:Domain",
  node: "ironic:Node",
};

export interface Item {
  kind: "machine" | "volume" | "guest";
  /** The dynamic host serves it, and can neither import nor get. */
  dynamic?: boolean;
  /** On the server. It never changes. */
  name: string;
  /** In the program, which leaves `name` out while the two are equal. A machine's `Node` has a label of its own. */
  label: string;
  nodeLabel?: string;
  alias?: string;
  form: "absent" | "new" | "import" | "get";
  /** Which image, source or amount of memory. */
  version: number;
  trigger: number;
  onChange: "rebuild" | "fail" | "defer";
  options: {
    protect?: true;
    retainOnDelete?: true;
    deleteBeforeReplace?: true;
    /** These two list the input that `version` sets. */
    ignoreChanges?: true;
    replaceOnChanges?: true;
    /** Ties it to its anchor. */
    replaceWith?: true;
  };
  /** Another provider's resource, which each new generation replaces. */
  anchor: { generation: number; deletesFirst: boolean };
  /** Whether the `Node` is protected and retained along with its `Deployment`. */
  nodeKeptToo?: boolean;
  /** The program has the `Deployment` and not its `Node`. */
  nodeLeftOut?: boolean;
  /** It waits for the resource that fails in this round: by `dependsOn`, or because it is declared in an `apply`. */
  blocked?: "dependsOn" | "apply";
}

export function newItem(kind: Item["kind"], name: string, dynamic: boolean): Item {
  const labels = { label: name, nodeLabel: kind === "machine" ? name : undefined };
  const inputs = { version: 1, trigger: 1, onChange: "rebuild" } as const;
  const anchor = { generation: 1, deletesFirst: false };
  return { kind, dynamic, name, form: "new", options: {}, anchor, ...labels, ...inputs };
}

export const isDeclared = ({ form }: Item) => form === "new" || form === "import";

/** The type of an item's resource in state, or of its `Node`. */
export const typeOf = ({ kind, dynamic }: Item, part: keyof typeof TYPES = kind) =>
  dynamic ? `pulumi-nodejs:dynamic/baremetal/${TYPES[part]}` : `baremetal:${TYPES[part]}`;

export const labelOf = ({ urn }: Json): string => urn.split("::").at(-1);
export const anchorLabel = ({ name }: Item) => `${name}-anchor`;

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
  target?: Item;
  /** `--target` names what the state has of it, and not what the program declares. */
  oldHalfOnly?: boolean;
  exclude?: Item;
  /** `--exclude` names what the program declares of it, and not what the state has. */
  newHalfOnly?: boolean;
  /** "all" takes back the claim on every resource that is both declared and in state. */
  replace?: Item | "all";

  /** The three ways to name a removal: the saved plan, `baremetal:remove` and `baremetal:allowRemovals`. */
  bound?: boolean;
  remove?: string[];
  allowRemovals?: boolean;

  /** Before the run, the state is put back to what it was before this round. Round 0 began with none. */
  restore?: number;
  /** Before the run, `pulumi import` takes these in. */
  imports?: Item[];

  /** Whose resource fails: this provider's, a second `Provider`'s of this package, or another package's. */
  failure?: "ours" | "second" | "theirs";
  /** The program ends with status 0 just before this item, or before it has declared anything. */
  endsBefore?: Item | "all";
  /** No write reaches a server, so each create and update that needs one runs out of time. */
  writesFail?: boolean;
  /** The CLI is killed at this write, and is then run again unless the run is `abandoned`. */
  killAt?: number;
  abandoned?: boolean;

  /** For a fixed history: how the run must end, and the items that it must harm, which are then the only ones. */
  succeeds?: boolean;
  harms?: Item[];
}

/** The entries of the stack's state that stand for an item's object. */
export function entriesOf(item: Item, state: Json[], sight?: Sight): Json[] {
  return state.filter(
    ({ type, id, outputs = {} }) =>
      type === typeOf(item) && (id === sight?.id || [id, outputs.name, outputs.node].includes(item.name)),
  );
}

export const nodeEntriesOf = (item: Item, state: Json[]): Json[] =>
  state.filter(({ type, outputs }) => type === typeOf(item, "node") && outputs?.name === item.name);
