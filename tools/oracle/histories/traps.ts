// Short histories that chance would seldom draw, each around one way in which a run could harm what is still wanted.
import { renameWithoutName, shift } from "./draw";
import type { Item, Round } from "./item";
import type { Script } from "./play";

type Edit = (item: Item) => Partial<Item>;

const each = (items: Record<string, Item>, edit: Edit) => {
  for (const item of Object.values(items)) Object.assign(item, edit(item));
};
/** Unless it says otherwise, a round must succeed and harm nothing. */
const up = (more: Partial<Round> = {}): Round => ({ command: "up", succeeds: true, harms: [], ...more });
/** Under `--continue-on-error`, so that the first refusal does not hide the others. */
const REFUSED = { succeeds: false, continueOnError: true };
/** The provider may answer a delete of what is still declared in either way, but must not carry it out. */
const KEPT_OR_REFUSED = { succeeds: undefined };
/** It must succeed, with the harm that its plan lists. */
const AS_PLANNED = { bound: true, harms: undefined };
const rerun: Script = () => up({ refresh: true });
const destroy =
  (more: Partial<Round> = {}): Script =>
  (_, { items, exists }) => ({ command: "destroy", succeeds: true, harms: items.filter(exists), ...more });

/** Edits every item, and runs. */
const all =
  (edit: Edit, round: Partial<Round> | ((cast: Parameters<Script>[0]) => Partial<Round>) = {}): Script =>
  (cast) => {
    each(cast, edit);
    return up(typeof round === "function" ? round(cast) : round);
  };
/** The same, where every item must be harmed. */
const harmingAll = (edit: Edit, round: Partial<Round> = {}) =>
  all(edit, (cast) => ({ harms: Object.values(cast), ...round }));
const same: Edit = () => ({});
const renamed: Edit = ({ label }) => ({ label: `${label}x`, alias: undefined });
const absent: Edit = () => ({ form: "absent" });

const removeAll = harmingAll(absent, { allowRemovals: true });

/**
 * Makes each item by hand at version 1. An adoption declares version 2. An import declares version 1, as the code that
 * `pulumi import` prints does, and adds triggers and user data. The dynamic host cannot import, and so adopts.
 */
const takeIn =
  (how: "import" | "adopt", edit: Edit, round: Partial<Round> = {}): Script =>
  async (cast, { items, makeByHand }) => {
    const imports = how === "import" && !cast.ma.dynamic ? items : undefined;
    for (const item of items) await makeByHand(item);
    each(cast, (item) => ({ form: "new", version: imports ? 1 : 2, ...edit(item) }));
    return up({ imports, ...round });
  };

/** The one that `npm test` plays. */
export const SHORT: Script[] = [
  harmingAll(() => ({ version: 2 })),
  ({ mb }) => up({ ...REFUSED, endsBefore: mb }),
  destroy(),
];

export const TRAPS: Record<string, Script[]> = {
  "edits, triggers and a destroy, which must all take effect": [
    harmingAll(() => ({ version: 2 })),
    ({ ma, va }) => {
      each({ ma, va }, () => ({ trigger: 2, onChange: "fail" }));
      return up({ harms: [ma, va] });
    },
    all(() => ({ version: 3, onChange: "defer" })),
    harmingAll(() => ({ onChange: "rebuild" })),
    destroy(),
  ],
  "a program that ends early with status 0": [
    ({ mb }) => up({ ...REFUSED, endsBefore: mb }),
    () => up({ ...REFUSED, endsBefore: "all" }),
    rerun,
    destroy({ runProgram: true }),
  ],
  "removals that baremetal:remove names, and those that it does not": [
    ({ ma }) => up({ succeeds: false, remove: [ma.label] }),
    all(absent, ({ va }) => ({ ...REFUSED, remove: ["ma", `Domain::${va.label}`] })),
    ({ ma, va }) => up({ ...REFUSED, remove: [ma.label, `Volume::${va.label}`], harms: [ma, va] }),
    ({ mb, vb, ga }) => up({ remove: [mb.label, vb.label, ga.label], harms: [mb, vb, ga] }),
  ],
  "an index shift": [
    ({ ma, mb }) => {
      shift([ma, mb]);
      return up(REFUSED);
    },
    ({ ma }) => up({ bound: true, harms: [ma] }),
    ({ va, vb }) => {
      shift([va, vb]);
      return up(REFUSED);
    },
  ],
  "an index shift of whole machines": [
    ({ ma, mb }) => {
      shift([ma, mb]);
      shift([ma, mb], "nodeLabel");
      return up(REFUSED);
    },
    () => up(REFUSED),
  ],
  "renames with and without name": [
    ({ ma, va, ga, mb, vb }, { items }) => {
      for (const item of [ma, va, ga]) renameWithoutName(item, items);
      each({ mb, vb }, (item) => ({ ...renamed(item), nodeLabel: item.nodeLabel && `${item.nodeLabel}x` }));
      return up(REFUSED);
    },
    ({ ma, va, ga }) => up({ remove: [ma.label, va.label, ga.label], harms: [ma, va, ga] }),
    rerun,
  ],
  "renames that wait for a resource that fails": [
    all((item) => ({ ...renamed(item), blocked: "dependsOn" }), { ...REFUSED, failure: "ours" }),
    all(same, { ...REFUSED, failure: "theirs", bound: true }),
    all(() => ({ blocked: undefined })),
    rerun,
  ],
  "a second provider that fails, and hides the new halves of renames": [
    all((item) => ({ ...renamed(item), blocked: "dependsOn" }), { ...REFUSED, failure: "second" }),
    all(() => ({ blocked: "apply" }), { ...REFUSED, failure: "second" }),
    all(same, { ...REFUSED, failure: "theirs" }),
    all(() => ({ blocked: undefined })),
  ],
  "a rename of which --target names the old half": [
    all(renamed, ({ ma }) => ({ ...REFUSED, target: ma, oldHalfOnly: true })),
    ({ va }) => up({ ...REFUSED, target: va, oldHalfOnly: true }),
    ({ ga }) => up({ ...REFUSED, target: ga, oldHalfOnly: true }),
    () => up(),
  ],
  "--exclude of a rename's new half, of an edit, and in a destroy": [
    all(renamed, ({ ma }) => ({ ...REFUSED, exclude: ma, newHalfOnly: true })),
    all(renamed, ({ va }) => ({ ...REFUSED, exclude: va, newHalfOnly: true })),
    () => up(),
    ({ ma, mb }) => {
      each({ ma, mb }, () => ({ version: 2 }));
      return up({ exclude: ma, harms: [mb] });
    },
    ({ ma, mb, va, vb, ga }) => ({ command: "destroy", exclude: ma, succeeds: true, harms: [mb, va, vb, ga] }),
  ],
  "a rename that is killed, and then taken back": [
    all(renamed, { killAt: 1, abandoned: true, succeeds: false }),
    all(({ label }) => ({ label: label.slice(0, -1) }), { succeeds: undefined }),
    () => up({ refresh: true, replace: "all" }),
  ],
  "an edit that is ignored, and then renamed and replaced": [
    all(() => ({ version: 2, options: { ignoreChanges: true } })),
    all(renamed, { refresh: true }),
    all(() => ({ version: 3 }), { replace: "all" }),
    rerun,
  ],
  "replacements that delete first": [
    all(
      () => ({ options: { deleteBeforeReplace: true } }),
      ({ ma }) => ({ ...KEPT_OR_REFUSED, replace: ma }),
    ),
    ({ va }) => up({ ...KEPT_OR_REFUSED, replace: va }),
    ({ ga }) => up({ ...KEPT_OR_REFUSED, replace: ga }),
    ({ va }) => up({ ...AS_PLANNED, replace: va }),
  ],
  replaceOnChanges: [
    all(() => ({ version: 2, onChange: "defer", options: { replaceOnChanges: true } })),
    all(() => ({ version: 3, options: { replaceOnChanges: true, deleteBeforeReplace: true } }), KEPT_OR_REFUSED),
    all(same, AS_PLANNED),
    rerun,
  ],
  "replaceWith another provider's resource": [
    all(() => ({ options: { replaceWith: true } })),
    all(() => ({ anchor: { generation: 2, deletesFirst: false } })),
    all(() => ({ anchor: { generation: 3, deletesFirst: true } }), KEPT_OR_REFUSED),
    all(same, AS_PLANNED),
    rerun,
  ],
  "an import or adoption whose first run fails": [
    removeAll,
    takeIn("import", same, { ...REFUSED, writesFail: true }),
    () => up(),
    rerun,
    ({ ma, mb, ga }) => {
      each({ ma, mb, ga }, () => ({ version: 3 }));
      return up({ harms: [ma, mb, ga] });
    },
  ],
  "an adoption, and then a policy that allows a rebuild": [
    removeAll,
    takeIn("adopt", () => ({ onChange: "defer" })),
    all(() => ({ onChange: "rebuild" })),
    rerun,
    destroy({ harms: [] }),
  ],
  "state that is restored from a backup, or lost": [
    harmingAll(({ kind }) => ({ version: 2, trigger: kind === "guest" ? 1 : 2 })),
    () => up({ restore: 1 }),
    () => up({ restore: 0 }),
    all(() => ({ version: 3, options: { ignoreChanges: true } }), { restore: 2, replace: "all" }),
    rerun,
    destroy(),
  ],
  "objects that are retained, declared again and destroyed": [
    all(() => ({ options: { retainOnDelete: true }, nodeKeptToo: false })),
    all(absent, REFUSED),
    all(() => ({ form: "new", options: {} })),
    destroy({ bound: true }),
  ],
};
