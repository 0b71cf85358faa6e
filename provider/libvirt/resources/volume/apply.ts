import { isDeepStrictEqual } from "node:util";
import { LookAgain, ProviderError } from "../../../core/runtime/errors";
import type { WriteOperation } from "../../../core/runtime/operation";
import { compact } from "../../../core/runtime/values";
import { parseSize } from "../../../core/schema/units";
import { volumeId } from "../../client/fields";
import type { WriteHost } from "../../client/host";
import { CODE, hasCode } from "../../client/rpc/errors";
import type { VolumeRef } from "../../client/rpc/procedures";
import { asDeclared, driverFormat, type Facts, readFacts } from "../storage/facts";
import { eraseVolume, isReady, type ReadyVolume } from "../storage/lifecycle";
import { VolumeMaker } from "../storage/maker";
import type { VolumeNotes } from "../storage/notes";
import { whileNotRescanning } from "../storage/pools";
import { discardStaged, type Headless, readyForCopy, stage } from "../storage/staging";
import { extend, writeStart } from "../storage/transfer";
import { assertAttachedAs, assertUnused, searchUsers } from "../storage/users";
import { stagedFor } from "../storage/volume-calls";
import { findUnlisted, type StoredVolume } from "../storage/volumes";
import { reread } from "../storage/write";
import { contentOf, isSpelledAsMade, triggerOf } from "./content";
import type { FoundVolume, VolumeChange, VolumeInputs } from "./inputs";
import { withBacking } from "./observe";
import { assertFits, assertMakeable, rebuildOf, type Seen, type VolumeStep } from "./plan";
import { withRecipe } from "./recipe";

const RESIZE_IN_BYTES = 1;

export function applyVolume(
  change: VolumeChange,
  steps: VolumeStep[],
  operation: WriteOperation,
  seen: Seen,
): Promise<FoundVolume> {
  const { inputs, mark } = change;
  const step = steps.at(-1);
  if (step?.do === "find origin") return findUnlisted(operation, [seen.unlisted ?? ""]);
  const maker = new VolumeMaker(mark, change.found, change.saw, async (host, old) => {
    assertUnused(old, await searchUsers(host, old), "rebuild");
    await eraseVolume(host, old, (fresh) => rebuildOf(fresh, mark, step?.effect?.because ?? []));
  });
  let staged: { made: VolumeNotes["content"]; copy?: Headless } | undefined;

  /** Each try goes on from where the last one got. */
  async function attempt(host: WriteHost): Promise<StoredVolume> {
    if (steps[0]?.do === "look") await maker.look(host, seen.wanted, change.state?.complete === false);
    if (change.found?.hidden) assertMakeable(change);
    const found = maker.current;
    if (step?.do === "keep") {
      if (isReady(found)) return keep(host, found);
      throw new LookAgain(`The volume ${volumeId(seen.wanted)} is no longer whole.`);
    }
    if (isReady(found)) {
      if (maker.cleared) return found;
      if (step?.do !== "rebuild") throw new LookAgain(`The volume ${volumeId(found)} has just been finished.`);
      staged ??= await prepare(host, found);
    }
    if (!staged?.copy)
      return withRecipe(host, change, async (recipe, made) =>
        finish(host, await maker.make(host, inputs, recipe), made),
      );
    const { original, header, length } = staged.copy;
    await maker.make(host, inputs, { capacity: length, original, permissions: inputs.permissions });
    await writeStart(host, seen.wanted, header);
    const facts = await reread(host, seen.wanted);
    if (facts.length < length) throw new ProviderError(`The copy into ${volumeId(seen.wanted)} came out short.`);
    return finish(host, facts, staged.made);
  }

  /** Makes and checks the new volume while the old one is still there. */
  async function prepare(host: WriteHost, old: ReadyVolume) {
    const users = await searchUsers(host, old);
    assertUnused(old, users, "rebuild");
    if (!old.record?.notes.rebuilding) await maker.amend(host, { rebuilding: true });
    return withRecipe(host, change, async (recipe, made) => {
      const facts = await stage(host, old, recipe);
      assertFits(volumeId(old), inputs, facts);
      assertAttachedAs(old, users, driverFormat(facts));
      // Its base may be the old volume under another name.
      if (recipe.backing) assertUnused(old, await searchUsers(host, old), "rebuild");
      // Not every format can grow. A raw file can, and would take longer to copy.
      if (driverFormat(facts) !== "raw") await grow(host, stagedFor(old), facts, inputs, false);
      if (facts.type === "file" && (recipe.content || recipe.original))
        return { made, copy: await readyForCopy(host, old, old.facts) };
      await discardStaged(host, old);
      return { made };
    });
  }

  async function finish(host: WriteHost, facts: Facts, content: VolumeNotes["content"]): Promise<StoredVolume> {
    assertFits(volumeId(seen.wanted), inputs, facts);
    return maker.finish(host, await grow(host, seen.wanted, facts, inputs, false), {
      content,
      trigger: triggerOf(change),
    });
  }

  async function keep(host: WriteHost, found: ReadyVolume): Promise<StoredVolume> {
    // Only the program can say that a raw disk has become an image.
    const recast = inputs.format !== undefined && inputs.format === found.facts.posesAs;
    const facts = await grow(host, found, recast ? await reread(host, found) : found.facts, inputs, true);
    const { content: made, trigger, accepted, rebuilding, seen: last } = found.record?.notes ?? {};
    // What still matches is noted anew too, so that no digest of a secret stays without a key.
    const known = isSpelledAsMade(change, made) ? { checksum: made?.checksum, originalKey: made?.original } : seen;
    const declared = step?.deferred ? undefined : contentOf(change, known);
    for (const warning of step?.warnings ?? []) operation.warn(warning);
    const notes = {
      content: declared ? compact({ unpacked: made?.unpacked, ...declared }) : made,
      trigger: triggerOf(change),
      accepted: step?.accepted || undefined,
    };
    const same =
      facts === found.facts &&
      !rebuilding &&
      facts.mode === (last?.mode ?? facts.mode) &&
      isDeepStrictEqual(notes, { content: made, trigger, accepted });
    return same ? found : maker.finish(host, facts, notes);
  }

  return maker.run(operation, async (host) => withBacking(host, await attempt(host)));
}

/** A running guest holds a lock on its disk, and has to be told of the new size, so QEMU grows that one. */
async function grow(
  host: WriteHost,
  { pool, name }: VolumeRef,
  facts: Facts,
  { size }: VolumeInputs,
  mayBeInUse: boolean,
): Promise<Facts> {
  if (size === undefined || parseSize(size) <= facts.capacity) return facts;
  const [ref, bytes] = [{ pool, name }, Math.ceil(parseSize(size) / 512) * 512];
  const attachments = mayBeInUse ? (await searchUsers(host, ref)).attachments : [];
  const guests = attachments.flatMap(({ domain, live, target }) => (live && target ? [{ domain, target }] : []));
  if (guests.length === 0 || facts.type !== "file") {
    // libvirt would have qemu-img rewrite the header that a guest has put on its raw disk.
    if (facts.posesAs) await extend(host, ref, facts.length, bytes);
    else await whileNotRescanning(host, pool, () => host.call("volumeResize", ref, bytes, 0)).catch(cannotGrow(ref));
  }
  for (const { domain, target } of guests) await host.call("domainResizeDisk", domain, target, bytes, RESIZE_IN_BYTES);
  return asDeclared((await readFacts(host, ref)) ?? facts, facts.format);
}

const cannotGrow = (volume: VolumeRef) => (error: unknown) => {
  if (!hasCode(error, CODE.unsupported)) throw error;
  throw new ProviderError(
    `libvirt cannot grow the volume ${volumeId(volume)} in its kind of pool. Grow it on the host, as with lvextend or zfs set volsize, and run \`pulumi up --refresh\`.`,
  );
};
