import { z } from "zod";
import { ADOPT_POLICIES, DELETE_POLICIES, type Identity, type Resource } from "../resource/contract";
import type { Mark } from "../resource/mark";
import type { StateRecord } from "../resource/state";
import { Refusal } from "../runtime/errors";
import { flatten } from "../runtime/text";
import { optional, text } from "../schema/fields";

export const ownershipConfig = z.object({
  owner: optional(text, "The owner named in the mark on every object. Defaults to `project/stack`."),
  adopt: optional(z.enum(ADOPT_POLICIES), "The default for each resource's `adopt`.", { default: "unowned" }),
  onDelete: optional(z.enum(DELETE_POLICIES), "The default for each resource's `onDelete`."),
});

/** Decides whether a create may take on the object that it found, and as what. */
export function admit(
  resource: Resource,
  { id, label, mark }: Identity,
  us: { owner: string; name: string; adopt: unknown },
): { kind: "adopt" | "resume"; origin: Mark["origin"] } {
  if (mark?.owner === us.owner) return { kind: "resume", origin: mark.origin };
  if (mark && us.adopt !== "always") {
    throw new Refusal(
      `The ${resource.noun} ${label} is owned by ${flatten(mark.owner)} (as "${flatten(mark.resource)}"), and this stack is ${us.owner}. ` +
        `Choose another name, or set adopt: "always" to take it over. ${resource.handover ?? ""}`.trim(),
    );
  }
  if (us.adopt === "never") {
    throw new Refusal(
      `The ${resource.noun} ${label} already exists, and adopt is "never". To manage it, run:\n` +
        `  pulumi import ${[resource.token, us.name, id].map(shellWord).join(" ")}`,
    );
  }
  return { kind: "adopt", origin: "adopted" };
}

/** Whether this entry of the state still owns the object. */
export function holdsClaim(record: StateRecord, mark: Mark | undefined): boolean {
  const claim = mark?.claim ?? null;
  return claim === record.claim || claim === record.inherited;
}

export function describeHolder(mark: Mark | undefined): string {
  return mark ? flatten(`is now claimed by "${mark.resource}" of ${mark.owner}`) : "has lost its ownership mark";
}

export function shellWord(word: string): string {
  return /^[\w:./@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
