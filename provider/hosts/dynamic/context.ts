import type { Path } from "../../core/runtime/values";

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
  /** The inputs that the program gave as secrets. They arrive as plain values. */
  secrets: Path[];
}
