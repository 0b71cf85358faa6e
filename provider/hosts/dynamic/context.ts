import { parseUrn } from "../../core/runtime/urn";
import { type Bag, filterValues, type Path } from "../../core/runtime/values";

/** The input that carries a `Context`, as JSON. It is also kept in state, which is all that a refresh or a delete gets. */
export const CONTEXT_KEY = "__context";

/** What the engine tells a plugin about a resource, but not a dynamic provider. */
export interface Context {
  /** The type that the plugin knows it by, such as "baremetal:ironic:Node". */
  token: string;
  urn: string;
  /** From `customTimeouts`, in seconds. */
  timeouts: { create?: number; update?: number; delete?: number; read?: number };
  ignoreChanges: string[];
  replaceOnChanges?: string[];
  /** The inputs that the program gave as secrets. They arrive as plain values. */
  secrets: Path[];
}

/** An input that the SDK adds in a preview, and that check takes off again. */
export const PREVIEW_KEY = "__preview";

/** The input in which check records the guards that are on. Pulumi stores inputs even when nothing changes. */
export const GUARDS_KEY = "__guards";

/** What Pulumi and the SDK add to a resource's properties. Without them, nothing could refresh or delete it. */
export const CARRIED = ["__provider", CONTEXT_KEY];

export const withoutCarried = (bag: Bag): Bag =>
  filterValues(bag, (_, key) => ![...CARRIED, PREVIEW_KEY, GUARDS_KEY].includes(key));

const DYNAMIC_TYPE = /^pulumi-nodejs:dynamic\/(baremetal)\//;

export const isDynamic = (type: string): boolean => DYNAMIC_TYPE.test(type);

/** The type that the plugin knows a resource by. */
export const tokenOf = (type: string): string => type.replace(DYNAMIC_TYPE, "$1:");

/** The end of a URN, as it would be under the plugin. */
export const pluginUrnEnd = (end: string): string =>
  end.replace(/(pulumi-nodejs:)?(dynamic\/)?baremetal\/(?=\w+:\w+::)/, "baremetal:");

/** The URN that a resource would have under the plugin. Its ancestors' types tell it from another of the same name. */
export function pluginUrn(urn: string): string {
  const { stack, project, token, name } = parseUrn(urn);
  const types = urn.split("::")[2] ?? "";
  return `urn:pulumi:${stack}::${project}::${types.slice(0, types.lastIndexOf("$") + 1)}${tokenOf(token)}::${name}`;
}
