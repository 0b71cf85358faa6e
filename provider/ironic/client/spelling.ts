import { type Bag, child, compact, filterValues, isBag, mapValues } from "../../core/runtime/values";
import { isMasked } from "./patch";

export function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

export function camelCase(name: string): string {
  return name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
}

/** The inputs among `fields` under Ironic's names, which differ only in case. */
export function toWire(inputs: object, fields: object = inputs): Bag {
  return compact(Object.fromEntries(Object.keys(fields).map((name) => [snakeCase(name), child(inputs, name)])));
}

/** The reverse of `toWire`. In a map, a masked value is taken from `known`, or else left out. */
export function fromWire<Inputs extends object>(wire: Bag, fields: object, known?: Partial<Inputs>): Partial<Inputs> {
  const read = (name: string) => {
    const value = wire[snakeCase(name)];
    if (!isBag(value)) return value === "" ? undefined : value;
    const visible = filterValues(value, (_, key) => key !== MARK_KEY);
    return compact(mapValues(visible, (member, key) => (isMasked(member) ? child(child(known, name), key) : member)));
  };
  return compact(Object.fromEntries(Object.keys(fields).map((name) => [name, read(name)]))) as Partial<Inputs>;
}

/** Where the ownership mark lives, in `extra` or in a deployment's `instance_info`. */
export const MARK_KEY = "pulumi_baremetal";
