import { z } from "zod";
import { defineResource } from "../../../core/resource/contract";
import { optional, required } from "../../../core/schema/fields";
import { formatSize, parseSize } from "../../../core/schema/units";
import { isUuid, parseVolumeId } from "../../client/fields";
import { libvirtHost, onHost } from "../../client/host";
import { asDeclared, hasSize } from "../storage/facts";
import {
  IMPORT_ID,
  identifyVolume,
  isReady,
  lookUpVolume,
  markVolume,
  volumeNames,
  warnIfUnreadable,
} from "../storage/lifecycle";
import { volumeRemoval } from "../storage/remove";
import { findVolume, getVolume } from "../storage/volumes";
import { applyVolume } from "./apply";
import { editsSinceMark } from "./content";
import { CONTENT, type FoundVolume, ORIGINS, type VolumeInputs, volumeInputs } from "./inputs";
import { observeVolume, withBacking } from "./observe";
import { planVolume, worstCase } from "./plan";

export const volume = defineResource(
  {
    token: "baremetal:libvirt:Volume",
    noun: "volume",
    description:
      "A disk image in a pool: empty, uploaded from a file or URL, given inline, or a copy of or an overlay on another volume.",
    importId: IMPORT_ID,
    named: true,
    inputs: volumeInputs,
    check(inputs, complain) {
      const { source, checksum, backingVolume, content, format, size } = inputs;
      const [first, second] = ORIGINS.filter((key) => inputs[key] !== undefined);
      if (second) complain(second, `cannot be given together with ${first}`);
      if (content !== undefined && format && format !== "raw") complain("format", 'must be "raw" for inline content');
      if (checksum && !source) complain("checksum", "needs a source to check");
      if (backingVolume && format && format !== "qcow2") complain("format", 'must be "qcow2" for an overlay');
      if (size !== undefined && parseSize(size) < 512) {
        complain("size", 'is less than a sector; give a unit, as in "20GiB"');
      }
    },
    outputs: {
      name: volumeInputs.name,
      pool: volumeInputs.pool,
      path: required(z.string(), "The volume's path on the libvirt host."),
      capacity: required(z.number(), "The size that a guest sees, in bytes.", {
        follows: ["size", "checksum", "unpack", "rebuildTrigger", ...ORIGINS],
      }),
      backingPath: optional(z.string(), "The path of the file that it is an overlay on.", {
        follows: ["rebuildTrigger", ...ORIGINS],
      }),
      complete: required(z.boolean(), "False while an upload has not finished."),
      rebuildPending: required(z.boolean(), "Whether a deferred change waits for the next rebuild.", {
        follows: ["onChange", "rebuildTrigger", ...CONTENT],
      }),
    },
    provisioning: ["rebuild"],
    timeouts: { create: 60, update: 60, delete: 5 },
  },
  {
    names: volumeNames,
    server: libvirtHost,
    find: (inputs, operation) => onHost(operation, async (host) => withBacking(host, await findVolume(host, inputs))),
    lookup: (reference, operation) =>
      onHost(operation, async (host) => withBacking(host, await lookUpVolume(host, reference))),
    get: (id, operation, lastSeen) =>
      onHost(operation, async (host) => {
        const found = await withBacking(host, await getVolume(host, parseVolumeId(id)));
        warnIfUnreadable(found, operation);
        return found?.hidden ? { ...found, lastSeen } : found;
      }),
    identify: identifyVolume,
    describe(found: FoundVolume, known, causes) {
      const { pool, name, record, backingId, lastSeen, hidden } = found;
      const facts = found.facts && asDeclared(found.facts, known.format);
      const waits = (input: string) => causes.isEdited(input) || (record?.notes.accepted && !causes.isApplied(input));
      const common = {
        rebuildPending: record?.notes.accepted === true || CONTENT.some((input) => causes.isEdited(input)),
        name,
        pool: known.pool && isUuid(known.pool) ? known.pool : pool,
        complete: hidden === "pool stopped" ? !record?.notes.unfinished : isReady(found),
        permissions: permissionsOf(found, known),
      };
      if (!facts) {
        const { size, format, backingVolume, path = "", capacity = 0 } = lastSeen ?? {};
        return { ...common, size, format, backingVolume, path, capacity };
      }
      const { path, capacity, backingPath } = facts;
      const asAsked = known.size !== undefined && hasSize(capacity, known.size);
      // A base that somebody else has put there shows as a difference. One that was accepted or deferred does not.
      const asDeclaredBase =
        known.backingVolume === backingPath || known.onChange === "defer" || waits("backingVolume");
      return {
        ...common,
        path,
        capacity,
        backingPath,
        size: asAsked ? known.size : capacity >= 512 ? formatSize(capacity) : undefined,
        format: known.format === "raw" ? "raw" : volumeInputs.format.safeParse(facts.format).data,
        backingVolume: (asDeclaredBase && known.backingVolume) || (backingId ?? backingPath),
      };
    },
    diff: (inputs, state) => ({
      equivalent: [
        ...(inputs.size !== undefined && hasSize(state.capacity ?? 0, inputs.size) ? (["size"] as const) : []),
        ...(inputs.backingVolume && inputs.backingVolume === state.backingPath ? (["backingVolume"] as const) : []),
        ...(inputs.format === "raw" && state.format === "iso" ? (["format"] as const) : []),
      ],
      drift: state.complete === false ? [ORIGINS.find((key) => key in inputs) ?? "size"] : [],
    }),
    // The run that began the rebuild deleted the old data. The rebuild must finish even if no edit asks for it any more.
    awaitsProvisioning: ({ causes }, { record }) =>
      record?.notes.unfinished === true && causes.for("rebuild").length === 0,
    editsSinceMark,
    observe: (change, operation) => onHost(operation, (host) => observeVolume(host, change)),
    plan: planVolume,
    worstCase,
    apply: applyVolume,
    writeMark: markVolume,
    removal: volumeRemoval(),
  },
);

/** All of them for an import, and later only those that are declared, since each guest's start and stop changes the owner. */
function permissionsOf(
  { facts, record, lastSeen }: FoundVolume,
  known: Partial<VolumeInputs>,
): VolumeInputs["permissions"] {
  if (!facts) return lastSeen?.permissions;
  const { owner, group, mode } = facts;
  if (known.pool === undefined) return { owner, group, mode };
  const [declared, made] = [known.permissions, record?.notes.permissions];
  const id = (key: "owner" | "group") =>
    declared?.[key] === undefined || declared[key] === made?.[key] ? declared?.[key] : facts[key];
  return declared && { owner: id("owner"), group: id("group"), mode: declared.mode && (mode ?? declared.mode) };
}
