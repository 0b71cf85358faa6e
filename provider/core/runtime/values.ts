export type Bag = Record<string, unknown>;
export type Path = readonly (string | number)[];

/** Stands for an input that only another resource's creation will reveal. It occurs in previews alone. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export function isBag(value: unknown): value is Bag {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value under a key that a user chose, which may be spelt like a member of every object ("constructor"). */
export function child(parent: unknown, key: string | number): unknown {
  return typeof parent === "object" && parent !== null && Object.hasOwn(parent, key) ? (parent as Bag)[key] : undefined;
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce(child, root);
}

export function hasUnknown(value: unknown): boolean {
  return value === UNKNOWN || (typeof value === "object" && value !== null && Object.values(value).some(hasUnknown));
}

export function mapValues<T, U>(bag: Record<string, T>, change: (value: T, key: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(bag).map(([key, value]) => [key, change(value, key)]));
}

export function filterValues<T>(bag: Record<string, T>, keep: (value: T, key: string) => boolean): Record<string, T> {
  return Object.fromEntries(Object.entries(bag).filter(([key, value]) => keep(value, key)));
}

/** Drops the keys that hold `undefined` or `null`. */
export function compact<T extends object>(bag: T): { [K in keyof T]: Exclude<T[K], null> } {
  return filterValues(bag as Bag, (value) => value != null) as { [K in keyof T]: Exclude<T[K], null> };
}

/** A path as Pulumi writes it: `ports[0].address`, `extra["a.b"]`. */
export function formatPath(path: Path): string {
  const steps = path.map((step, index) => {
    if (typeof step === "number") return `[${step}]`;
    if (/^[A-Za-z_]\w*$/.test(step)) return index === 0 ? step : `.${step}`;
    return `["${step.replaceAll('"', '\\"')}"]`;
  });
  return steps.join("");
}

export function parsePath(text: string): Path {
  return [...text.matchAll(/\[(\d+)\]|\["((?:\\"|[^"])*)"\]|([^.[\]]+)/g)].map(([, index, quoted, plain]) =>
    index === undefined ? (plain ?? (quoted ?? "").replaceAll('\\"', '"')) : Number(index),
  );
}
