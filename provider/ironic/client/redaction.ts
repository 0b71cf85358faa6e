import { child, isBag } from "../../core/runtime/values";
import { lacking } from "./rights";
import type { Node } from "./types";

/** The fields that Ironic's policy may hide, each with the value that says nothing. */
const BLANKS = { last_error: null, reservation: null, driver_info: {}, driver_internal_info: {} };
const REDACTED = /^\*\* (Value )?Redacted - requires baremetal:/i;

export type Hideable = keyof typeof BLANKS;

/**
 * Ironic shows a lessee a "Redacted" sentence in place of some fields, even of empty ones, which would read as a
 * failure or a lock. This blanks them in a node or a list of nodes, and notes which they were.
 */
export function blankRedacted(body: unknown): void {
  const list = child(body, "nodes");
  for (const node of Array.isArray(list) ? list : [body]) {
    if (!isBag(node)) continue;
    const hidden = (Object.keys(BLANKS) as Hideable[]).filter((field) => {
      const text = child(node[field], "content") ?? node[field];
      return typeof text === "string" && REDACTED.test(text);
    });
    for (const field of hidden) node[field] = structuredClone(BLANKS[field]);
    if (hidden.length > 0) node.hidden = hidden;
  }
}

/** Whether this field is blank only because the login may not read it. Its value is then unknown. */
export function isHidden(node: Pick<Node, "hidden">, field: Hideable): boolean {
  return node.hidden?.includes(field) ?? false;
}

/** What to say of a failure in place of a `last_error` that the login may not read. */
export function hiddenReason(node: Pick<Node, "hidden">): string | undefined {
  return isHidden(node, "last_error") ? `the reason is hidden: ${lacking("baremetal:node:get:last_error")}` : undefined;
}
