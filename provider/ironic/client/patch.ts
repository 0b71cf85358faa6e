import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../core/runtime/errors";
import { type Bag, child, filterValues, isBag } from "../../core/runtime/values";

export interface PatchStep {
  op: "add" | "remove";
  path: string;
  value?: unknown;
}

/** The fields whose keys are managed one by one. */
const MAPS = ["driver_info", "instance_info", "properties", "extra", "local_link_connection"];
const PLAIN_KEY = /^[\w-]+$/;

/** What a field goes back to when the program drops it, where that is not null. */
const RESET: Bag = {
  conductor_group: "",
  disable_power_off: false,
  disable_ramdisk: false,
  is_smartnic: false,
  mode: "active-backup",
  network_data: {},
  public: false,
  pxe_enabled: true,
  standalone_ports_supported: true,
};
/** The fields that stay as they are when the program drops them. */
const KEPT = ["uuid", "driver", "protected", "protected_reason", "retired", "retired_reason"];

export function isMasked(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes("******");
}

export interface Wanted {
  /** The declared fields, in Ironic's terms. */
  now: Bag;
  /** The same from the last run: what is missing from `now` gets removed, and masked values are compared with it. */
  before?: Bag;
  /** Masked values may not be what `before` says. */
  distrust?: boolean;
}

/** The smallest JSON patch that gives `current` the declared fields, and touches nothing else. */
export function patchFor(current: Bag, { now, before = {}, distrust }: Wanted): PatchStep[] {
  return keysOf(now, before).flatMap((field): PatchStep[] => {
    if (MAPS.includes(field)) {
      const [have, want, had] = [current[field], now[field], before[field]].map((map) => (isBag(map) ? map : {})) as [
        Bag,
        Bag,
        Bag,
      ];
      return patchMap(field, have, { now: want, before: had, distrust }, isBag(current[field]));
    }
    if (now[field] === undefined && KEPT.includes(field)) return [];
    const value = now[field] ?? RESET[field] ?? null;
    if (isDeepStrictEqual(current[field] ?? null, value)) return [];
    // Ironic answers 500 to the removal of `automated_clean`, and 400 to an empty `network_data`.
    const removes =
      field === "network_data" ? isDeepStrictEqual(value, {}) : value === null && field !== "automated_clean";
    return [removes ? { op: "remove", path: `/${field}` } : { op: "add", path: `/${field}`, value }];
  });
}

function patchMap(field: string, have: Bag, { now, before = {}, distrust }: Wanted, exists: boolean): PatchStep[] {
  const changed = keysOf(now, before).filter((key) => {
    const [seen, want] = [child(have, key), child(now, key)];
    if (want === undefined) return seen !== undefined;
    return isMasked(seen) ? distrust || !isDeepStrictEqual(want, child(before, key)) : !isDeepStrictEqual(want, seen);
  });
  if (changed.length === 0) return [];
  if (exists && changed.every((key) => PLAIN_KEY.test(key))) {
    return changed.map((key) => {
      const [path, value] = [`/${field}/${key}`, child(now, key)];
      return value === undefined ? { op: "remove", path } : { op: "add", path, value };
    });
  }
  // Ironic takes no other key in a path, so the map goes whole.
  const value = { ...filterValues(have, (_, key) => !changed.includes(key)), ...now };
  const lost = Object.keys(value).find((key) => !Object.hasOwn(now, key) && isMasked(value[key]));
  if (lost) {
    const odd = changed.find((key) => !PLAIN_KEY.test(key));
    throw new Refusal(
      `Changing the key "${odd}" means writing all of ${field}, which would erase the masked "${lost}". Declare "${lost}" too.`,
    );
  }
  return [{ op: "add", path: `/${field}`, value }];
}

function keysOf(...bags: Bag[]): string[] {
  return [...new Set(bags.flatMap((bag) => Object.keys(bag)))];
}

/** The top-level fields that a patch touches. */
export function fieldsOf(patch: PatchStep[]): string[] {
  return [...new Set(patch.map(({ path }) => path.split("/")[1] ?? ""))];
}
