// Short histories that chance would seldom draw, each around one way in which the engine deletes what is still wanted.
import type { Item, Round } from "./item";
import type { Script } from "./play";

const each = (items: Record<string, Item>, edit: (item: Item) => Partial<Item>) => {
  for (const item of Object.values(items)) Object.assign(item, edit(item));
};
const up = (more: Partial<Round> = {}): Round => ({ command: "up", ...more });
const rerun: Script = () => up({ refresh: true });

/** Edits every item, and runs. */
const all =
  (edit: (item: Item) => Partial<Item>, round: Partial<Round> = {}): Script =>
  (items) => {
    each(items, edit);
    return up(round);
  };
const renamed = ({ label }: Item) => ({ label: `${label}x`, alias: undefined });

export const TRAPS: Record<string, Script[]> = {
  "renames that wait for a resource that fails": [
    all((item) => ({ ...renamed(item), blocked: true }), { failure: "ours", continueOnError: true }),
    all(() => ({}), { failure: "theirs", continueOnError: true, bound: true }),
    all(() => ({ blocked: false })),
    rerun,
  ],
  "a rename of which --target names the old half": [
    (items) => {
      each(items, renamed);
      return up({ target: items.ma, oldHalfOnly: true });
    },
    ({ va }) => up({ target: va, oldHalfOnly: true }),
    () => up(),
  ],
  "a rename that is killed, and then taken back": [
    all(renamed, { killAt: 1, abandoned: true }),
    all(({ label }) => ({ label: label.slice(0, -1) })),
    rerun,
  ],
  "an edit that is ignored, and then renamed": [
    all(() => ({ version: 2, edited: true, options: { ignoreChanges: true } })),
    all((item) => ({ ...renamed(item), alias: item.label, onChange: "defer" }), { refresh: true }),
    rerun,
  ],
  "replacements that delete first": [
    (items) => {
      each(items, () => ({ options: { deleteBeforeReplace: true } }));
      return up({ replace: items.ma, bound: true });
    },
    ({ va }) => up({ replace: va, bound: true }),
    ({ ga }) => up({ replace: ga }),
  ],
  "objects that are retained, declared again and destroyed": [
    all(() => ({ options: { retainOnDelete: true }, nodeKeptToo: false })),
    all(() => ({ form: "absent" }), { continueOnError: true }),
    all(() => ({ form: "new", options: {} })),
    () => ({ command: "destroy", bound: true }),
  ],
};
