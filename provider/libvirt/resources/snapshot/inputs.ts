import { z } from "zod";
import type { Values } from "../../../core/resource/contract";
import { optional, required, text } from "../../../core/schema/fields";
import { isUuid, line, objectName, origin } from "../../client/fields";

export const snapshotInputs = {
  domain: required(line, "The name or UUID of the domain.", {
    replaces: true,
    canonical: (reference) => (isUuid(reference) ? reference.toLowerCase() : reference),
  }),
  name: required(
    objectName.refine((name) => !name.startsWith("."), "must not begin with a dot"),
    "The snapshot's name. A new name takes a new snapshot, and deletes the old one.",
    { replaces: true },
  ),
  description: optional(
    text.regex(/^(?:[^\p{Cc}\p{Cs}\uFFFE\uFFFF]|[\t\n]|\r\n)*$/u, "must not hold control characters"),
    "A note on what the snapshot holds.",
    { canonical: (note) => note.replaceAll("\r\n", "\n") },
  ),
  memory: optional(
    z.boolean(),
    "Whether it holds the guest's memory. That of a running guest always does, and that of a stopped guest never; setting this refuses the other kind.",
  ),
  revertTrigger: optional(
    z.union([z.string(), z.number()], "must be a string or a number"),
    "Changing or adding this value rolls the guest back to the snapshot, once, and erases all that it wrote since. Its value at a create, an adoption or an import does nothing.",
    { local: true, harm: [{ may: ["roll back"], when: "trigger" }] },
  ),
};

export const snapshotOutputs = {
  name: snapshotInputs.name,
  memory: required(z.boolean(), "Whether it holds the guest's memory."),
  domainName: required(z.string(), "The domain's name."),
  domainUuid: required(z.string(), "The domain's UUID."),
  createdAt: required(z.string(), "When it was taken, in ISO 8601."),
  origin,
};

export type SnapshotInputs = Values<typeof snapshotInputs>;
export type SnapshotOutputs = Values<typeof snapshotOutputs>;
