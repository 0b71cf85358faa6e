import { z } from "zod";
import { defineLegacyResource } from "../../../core/resource/legacy";
import { ProviderError } from "../../../core/runtime/errors";
import { optional, required } from "../../../core/schema/fields";
import { formatSize, parseSize } from "../../../core/schema/units";
import { isUuid, parseVolumeId, volumeId } from "../../client/fields";
import { type Host, onHost, serverOf } from "../../client/host";
import type { VolumeRef } from "../../client/rpc/procedures";
import { identifyVolume, isReady, lookUpVolume, markVolume, removeVolume, volumeNames } from "../storage/lifecycle";
import { VolumeMaker } from "../storage/maker";
import { whileNotRescanning } from "../storage/pools";
import { withSource } from "../storage/transfer";
import { attachmentsOf } from "../storage/users";
import {
  type Facts,
  findVolume,
  getVolume,
  hasSize,
  readFacts,
  requireVolume,
  type StoredVolume,
  volumeAt,
} from "../storage/volumes";
import { type FoundVolume, type VolumeChange, type VolumeInputs, volumeInputs } from "./inputs";
import { assertFits, changedContent, contentOf, planVolume } from "./plan";

const RESIZE_IN_BYTES = 1;

export const volume = defineLegacyResource(
  {
    token: "baremetal:libvirt:Volume",
    noun: "volume",
    description: "A disk image in a pool: empty, uploaded from a file or URL, or an overlay on another volume.",
    importId: "pool/name, or the volume's path",
    named: true,
    inputs: volumeInputs,
    check({ source, checksum, backingVolume, format, size }, complain) {
      if (source && backingVolume) complain("backingVolume", "cannot be given together with source");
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
        follows: ["size", "source", "checksum", "backingVolume"],
      }),
      backingPath: optional(z.string(), "The path of the file that it is an overlay on.", {
        follows: ["backingVolume"],
      }),
      complete: required(z.boolean(), "False while an upload has not finished."),
    },
    timeouts: { create: 60, update: 60, delete: 5 },
  },
  {
    names: volumeNames,
    server: serverOf,
    find: (inputs, operation) => onHost(operation, async (host) => withBacking(host, await findVolume(host, inputs))),
    lookup: (reference, operation) =>
      onHost(operation, async (host) => withBacking(host, await lookUpVolume(host, reference))),
    get: (id, operation, lastSeen) =>
      onHost(operation, async (host) => {
        const found = await withBacking(host, await getVolume(host, parseVolumeId(id)));
        return found?.hidden ? { ...found, lastSeen } : found;
      }),
    identify: identifyVolume,
    describe({ pool, name, facts, record, backingId, lastSeen }: FoundVolume, known) {
      const common = {
        name,
        pool: known.pool && isUuid(known.pool) ? known.pool : pool,
        complete: !record?.notes.unfinished,
      };
      if (!facts) {
        const { size, format, backingVolume, path = "", capacity = 0 } = lastSeen ?? {};
        return { ...common, size, format, backingVolume, path, capacity };
      }
      const { path, capacity, backingPath } = facts;
      const asAsked = known.size !== undefined && hasSize(capacity, known.size);
      return {
        ...common,
        path,
        capacity,
        backingPath,
        size: asAsked ? known.size : capacity >= 512 ? formatSize(capacity) : undefined,
        // A guest may write any header to a raw disk, which libvirt then takes for the format.
        format: known.format === "raw" ? "raw" : volumeInputs.format.safeParse(facts.format).data,
        backingVolume: known.backingVolume === backingPath && backingPath ? backingPath : (backingId ?? backingPath),
      };
    },
    equivalent: ({ size, backingVolume, format }, state) => [
      ...(size !== undefined && hasSize(state.capacity ?? 0, size) ? (["size"] as const) : []),
      ...(backingVolume && backingVolume === state.backingPath ? (["backingVolume"] as const) : []),
      ...(format === "raw" && state.format === "iso" ? (["format"] as const) : []),
    ],
    shortfall: ({ source }, { complete }) => (complete === false ? [source ? "source" : "size"] : []),
    plan: (change, operation) => onHost(operation, (host) => planVolume(host, change)),
    converge(change, operation) {
      const maker = new VolumeMaker(change.mark, change.found, change.saw);
      return maker.run(operation, async (host) => withBacking(host, await converge(host, change, maker)));
    },
    setMark: markVolume,
    remove: (found, _, operation) => removeVolume(found, operation),
  },
);

async function withBacking<T extends StoredVolume | undefined>(host: Host, found: T): Promise<T | FoundVolume> {
  const base = found?.facts?.backingPath && (await volumeAt(host, found.facts.backingPath));
  return found && base ? { ...found, backingId: volumeId(base) } : found;
}

async function converge(host: Host, change: VolumeChange, maker: VolumeMaker): Promise<StoredVolume> {
  const { inputs } = change;
  const found = maker.current;
  if (!isReady(found)) return build(host, inputs, maker);

  const changed = await changedContent(host, change, found);
  if (changed && inputs.onChange === "rebuild") {
    const { source, checksum } = inputs;
    // The old data goes only once the new is known to be sound, though that means reading it twice.
    if (source) {
      await withSource({ source, checksum }, host.operation, async ({ chunks }) => {
        for await (const _ of chunks);
      });
    }
    return build(host, inputs, maker);
  }
  const facts = await grow(host, found, found.facts, inputs, true);
  const noted = found.record?.notes.content;
  const content = changed ? noted : (contentOf(inputs) ?? noted);
  const same = facts === found.facts && JSON.stringify(content) === JSON.stringify(noted);
  return same ? found : maker.finish(host, facts, content);
}

async function build(host: Host, inputs: VolumeInputs, maker: VolumeMaker): Promise<StoredVolume> {
  const { source, checksum, backingVolume, name } = inputs;
  const capacity = inputs.size === undefined ? 0 : parseSize(inputs.size);
  if (source) {
    const uploaded = await withSource({ source, checksum }, host.operation, (content) =>
      maker.make(host, inputs, { capacity, content }),
    );
    const made = maker.current as StoredVolume;
    assertFits(volumeId(made), inputs, uploaded);
    return maker.finish(host, await grow(host, made, uploaded, inputs, false), contentOf(inputs));
  }
  const backing = backingVolume === undefined ? undefined : await requireVolume(host, backingVolume);
  if (backing && capacity > 0 && capacity < backing.capacity && !hasSize(backing.capacity, capacity)) {
    throw new ProviderError(
      `The overlay ${name} cannot be smaller than its base. Set \`size\` to ${formatSize(backing.capacity)} or more.`,
    );
  }
  const format = inputs.format ?? (!backing && /\.(raw|img)$/.test(name) ? "raw" : "qcow2");
  const recipe = { format: format === "iso" ? "raw" : format, capacity: capacity || (backing?.capacity ?? 0), backing };
  return maker.finish(host, await maker.make(host, inputs, recipe));
}

/** A running guest holds a lock on its disk, and has to be told of the new size, so QEMU grows that one. */
async function grow(
  host: Host,
  ref: VolumeRef,
  facts: Facts,
  { size }: VolumeInputs,
  mayBeInUse: boolean,
): Promise<Facts> {
  if (size === undefined || parseSize(size) <= facts.capacity) return facts;
  const bytes = Math.ceil(parseSize(size) / 512) * 512;
  const attachments = mayBeInUse ? await attachmentsOf(host, ref, facts.path) : [];
  const guests = attachments.flatMap(({ domain, live, target }) => (live && target ? [{ domain, target }] : []));
  if (guests.length === 0 || facts.type !== "file") {
    await whileNotRescanning(host, ref.pool, () => host.call("volumeResize", ref, bytes, 0));
  }
  for (const { domain, target } of guests) await host.call("domainResizeDisk", domain, target, bytes, RESIZE_IN_BYTES);
  return (await readFacts(host, ref)) ?? facts;
}
