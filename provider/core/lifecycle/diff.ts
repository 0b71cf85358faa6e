import { isDeepStrictEqual } from "node:util";
import { Causes } from "../resource/causes";
import type { Resource } from "../resource/contract";
import type { Stored } from "../resource/state";
import { type Bag, child, filterValues, hasUnknown, isBag, type Path, parsePath } from "../runtime/values";
import { canonicalise, counterpart, memberShape, narrow, type ObjectShape, type Shape, shapeOf } from "../schema/shape";

export interface Difference {
  path: Path;
  kind: "add" | "update" | "delete";
  replaces: boolean;
  /** The program did not change here; the object did. */
  drift: boolean;
  /** What the object has. */
  seen: unknown;
}

export interface Diff {
  differences: Difference[];
  /** Also true with no difference to show, when the last run did not finish or the object is lost. */
  changed: boolean;
  deleteFirst: boolean;
}

/**
 * Compares what is declared with what was seen, at declared keys alone.
 * A key that was once written and is no longer declared counts as a deletion.
 */
export function compare(
  declared: Shape,
  want: unknown,
  seen: unknown,
  written: unknown,
  path: Path = [],
): Difference[] {
  const shape = narrow(declared, want);
  const differ = (kind: Difference["kind"]): Difference[] => [
    // What the server cannot report is unknown after an import, and no reason to replace.
    {
      path,
      kind,
      seen,
      replaces: !!shape.replaces && !(shape.local && seen === undefined),
      drift: isDeepStrictEqual(want, written),
    },
  ];
  const within = (members: Difference[]) =>
    shape.replaces ? members.map((one) => ({ ...one, replaces: true })) : members;

  if (want === undefined) {
    if (written === undefined) return [];
    return shape.default !== undefined && isDeepStrictEqual(seen ?? shape.default, shape.default)
      ? []
      : differ("delete");
  }
  if ((shape.kind === "map" || (shape.kind === "object" && seen !== undefined)) && isBag(want)) {
    const keys = new Set([...Object.keys(want), ...Object.keys(isBag(written) ? written : {})]);
    return within(
      [...keys].flatMap((key) => {
        const inner = memberShape(shape, key);
        return inner ? compare(inner, child(want, key), child(seen, key), child(written, key), [...path, key]) : [];
      }),
    );
  }
  if (shape.kind === "list" && Array.isArray(want)) {
    const before = Array.isArray(written) ? written : [];
    const reshaped = shape.key
      ? want.some((item) => !isBag(item) && hasUnknown(item)) ||
        before.some((item, index) => counterpart(shape, item, index, want) === undefined)
      : want.length !== (Array.isArray(seen) ? seen.length : 0);
    if (reshaped) return differ(seen === undefined ? "add" : "update");
    const other = (item: unknown, index: number, list: unknown) => counterpart(shape, item, index, list);
    return within(
      want.flatMap((item, index) =>
        compare(shape.item, item, other(item, index, seen), other(item, index, before), [...path, index]),
      ),
    );
  }
  if (want === seen || isDeepStrictEqual(want, seen ?? shape.default)) return [];
  return differ(seen === undefined ? "add" : "update");
}

/** Whether `ignoreChanges` covers a path. */
export function ignoring(ignoreChanges: readonly string[]): (path: Path) => boolean {
  const patterns = ignoreChanges.map(parsePath);
  return (path) =>
    patterns.some(
      (pattern) => pattern.length <= path.length && pattern.every((step, at) => step === "*" || step === path[at]),
    );
}

/** The edits that the object has yet to be given, and that their policy now allows. The view may not show them. */
function dueEdits({ fields }: ObjectShape, inputs: Bag, { record: { baseline } }: Stored, same: string[]): string[] {
  if (!baseline) return [];
  return new Causes({ fields, inputs, tagged: {}, baseline }).allowedByPolicy.filter((input) => !same.includes(input));
}

/** Pure and offline: all that it knows of the object is in `stored`. */
export function diff(resource: Resource, inputs: Bag, stored: Stored, ignoreChanges: readonly string[] = []): Diff {
  const shape = shapeOf(resource.inputs);
  const seen = canonicalise(shape, stored.view);
  // A resource's own rules never see the placeholder for an unknown value, which differs from everything anyway.
  const known = filterValues(inputs, (value) => !hasUnknown(value));
  const { equivalent = [], drift = [] } = resource.diff?.(known, seen) ?? {};
  const same = equivalent.filter((key) => !hasUnknown(inputs[key]));
  const ignored = ignoring(ignoreChanges);
  const differences = compare(shape, inputs, seen, stored.record.written).filter(
    ({ path }) => !same.includes(String(path[0])),
  );
  // An edit that a killed run applied shows in a refresh, but only an update finishes it and records it.
  const asWritten = resource.diff?.(known, { ...seen, ...stored.record.written }).equivalent ?? [];
  const unedited = same.filter((key) => asWritten.includes(key));
  for (const key of [...drift, ...dueEdits(shape, inputs, stored, unedited)]) {
    if (differences.some(({ path }) => path[0] === key)) continue;
    differences.push({ path: [key], kind: "update", replaces: false, drift: true, seen: seen[key] });
  }
  const counted = differences.filter(({ path }) => !ignored(path));
  const keepsName = () => resource.names(inputs).some((name) => resource.names(seen).includes(name));
  return {
    differences: counted,
    changed: counted.length > 0 || stored.record.unfinished === true || stored.record.lost === true,
    deleteFirst: counted.some(({ replaces }) => replaces) && keepsName(),
  };
}
