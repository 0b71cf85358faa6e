import { createHash } from "node:crypto";
import { ProviderError, Refusal } from "../../../core/runtime/errors";
import { volumeId } from "../../client/fields";
import type { Host } from "../../client/host";
import { resolveChecksum } from "../storage/checksum-file";
import { withImage } from "../storage/image";
import { isReady, type ReadyVolume } from "../storage/lifecycle";
import { assertNoRemoteUser } from "../storage/remote-users";
import { assertFreedBy, restartable } from "../storage/restart";
import { sourceLabel } from "../storage/source";
import { readStart } from "../storage/transfer";
import { NoUnpacker } from "../storage/unpack";
import { assertAttachedAs, attachmentsOf, listedUsers } from "../storage/users";
import { driverFormat, fileOf, listedVolume, nameVolume, type StoredVolume, volumeAt } from "../storage/volumes";
import { hasOrigin, isOverlayOn, isSpelledAsMade, type Resolved } from "./content";
import { assertGuestsWouldSee, mustGrow } from "./grow";
import type { FoundVolume, VolumeChange, VolumeInputs } from "./inputs";
import { planVolume, type Seen } from "./plan";

const STALE_LIST = " If an overlay was changed outside libvirt, run `virsh pool-refresh` on its pool.";

export async function withBacking<T extends StoredVolume | undefined>(host: Host, found: T): Promise<T | FoundVolume> {
  const base = found?.facts?.backingPath && (await volumeAt(host, found.facts.backingPath));
  return found && base ? { ...found, backingId: volumeId(base) } : found;
}

export async function observeVolume(host: Host, change: VolumeChange): Promise<Seen> {
  const { inputs, found, kind, mark } = change;
  const seen = { wanted: await nameVolume(host, inputs), ...(isReady(found) && (await resolve(host, change, found))) };
  if (!found) return seen;
  const rebuild = planVolume(change, seen).steps.find(({ effect }) => effect)?.effect;
  const attachments = rebuild ? await attachmentsOf(host, fileOf(found)) : [];
  const guests = await restartable(host, attachments, mark);
  const rebuilds = rebuild?.harm === "erase" && rebuild.uncertainty === undefined;
  const grows = !rebuild && isReady(found) && mustGrow(inputs, found.facts);
  if (rebuilds || grows) await assertNoRemoteUser(host, found, mark, grows ? "grow" : "rebuild");
  // Only a preview searches for users here. A run does so in a step of its own, after a rescan.
  if (host.operation.preview && found.facts) {
    if (rebuild && rebuild.uncertainty === undefined) {
      const users = await listedUsers(host, found);
      assertFreedBy(guests, found, users, users.overlays.length > 0 ? STALE_LIST : "");
      const format = inputs.backingVolume ? "qcow2" : inputs.content === undefined ? inputs.format : "raw";
      if (format) assertAttachedAs(found, users, driverFormat({ format }));
    } else if (grows) {
      await assertGuestsWouldSee(host, found, await listedUsers(host, found));
    }
  }
  const { source, onChange } = inputs;
  if (kind === "adopt" && source && onChange !== "defer" && isReady(found) && !found.record?.notes.content) {
    await assertHoldsSource(host, found, { ...inputs, source, checksum: seen.checksum });
  }
  return { ...seen, attachments, guests };
}

async function resolve(
  host: Host,
  change: VolumeChange,
  found: FoundVolume & ReadyVolume,
): Promise<Resolved & Pick<Seen, "unlisted">> {
  const { inputs, mark } = change;
  const { backingVolume, cloneOf, content, source, checksum } = inputs;
  const made = found.record?.notes.content;
  async function lookUp(reference: string) {
    const { preview } = host.operation;
    // In a preview, it may be a volume that the run has yet to make or finish.
    const origin = await listedVolume(host, reference).catch((error) => {
      if (!preview || error.constructor !== ProviderError) throw error;
    });
    if (!origin) return preview ? {} : { unlisted: reference };
    return backingVolume ? { basePath: origin.path } : { originalKey: origin.key };
  }
  if (backingVolume) return isOverlayOn(found, backingVolume) ? {} : lookUp(backingVolume);
  if (isSpelledAsMade(change, made)) return {};
  if (cloneOf) return made ? lookUp(cloneOf) : {};
  if (content !== undefined && (!made || mark.origin !== "created" || hasOrigin(change, made) === undefined)) {
    const bytes = Buffer.from(content);
    return { holdsContent: found.facts.length === bytes.length && bytes.equals(await readStart(host, found, 0)) };
  }
  return source && checksum ? { checksum: await resolveChecksum(checksum, source, host.operation) } : {};
}

/** A matching name is no proof of a finished upload: another tool may have left a partial file. */
async function assertHoldsSource(host: Host, found: ReadyVolume, from: VolumeInputs & { source: string }) {
  const refuse = (why: string) =>
    new Refusal(
      `The volume ${volumeId(found)} already exists, but ${why}, so it may be an unfinished upload. It was left as it is. ` +
        'Delete it to have it uploaded, or set onChange: "defer" to adopt it anyway.',
    );
  const { operation } = host;
  // What a packed source holds shows only once it is unpacked.
  const expected = await withImage(from, operation, async ({ length, packing, chunks }) => {
    if (!packing || from.unpack === false || operation.preview) return { length, checksum: from.checksum };
    const hash = createHash("sha256");
    let unpacked = 0;
    for await (const chunk of chunks) {
      hash.update(chunk);
      unpacked += chunk.length;
    }
    return { length: unpacked, checksum: from.checksum && `sha256:${hash.digest("hex")}` };
  }).catch((error) => {
    if (error instanceof NoUnpacker) throw new Refusal(error.message);
    return { length: undefined, checksum: from.checksum };
  });
  const { length, checksum } = expected;
  if (length !== undefined && found.facts.length < length) {
    throw refuse(`holds ${found.facts.length} bytes where ${sourceLabel(from.source)} has ${length}`);
  }
  if (!checksum || operation.preview) return;
  const [algorithm = "", hex] = checksum.split(":");
  const hash = createHash(algorithm);
  operation.progress(`checking the content of ${volumeId(found)}`);
  await host.download(found, length ?? 0, (data) => hash.update(data));
  if (hash.digest("hex") !== hex) throw refuse("its content does not have the declared checksum");
}
