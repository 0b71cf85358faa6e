import { isDeepStrictEqual } from "node:util";
import { ConflictError, ProviderError } from "../../../core/runtime/errors";
import type { WriteOperation } from "../../../core/runtime/operation";
import { compact } from "../../../core/runtime/values";
import { volumeId } from "../../client/fields";
import type { WriteHost } from "../../client/host";
import { driverFormat, type Facts } from "../storage/facts";
import { eraseVolume, isReady, type ReadyVolume } from "../storage/lifecycle";
import { VolumeMaker } from "../storage/maker";
import type { VolumeNotes } from "../storage/notes";
import { assertFreedBy, restartable, stopGuests, thenStartGuests } from "../storage/restart";
import { dropSnapshots } from "../storage/snapshots";
import { discardStaged, type Headless, readyForCopy, stage } from "../storage/staging";
import { writeStart } from "../storage/transfer";
import { assertAttachedAs, searchUsers } from "../storage/users";
import { stagedFor } from "../storage/volume-calls";
import { findUnlisted, type StoredVolume } from "../storage/volumes";
import { reread } from "../storage/write";
import { contentOf, isSpelledAsMade, triggerOf } from "./content";
import { growInUse, growNew } from "./grow";
import type { FoundVolume, VolumeChange } from "./inputs";
import { withBacking } from "./observe";
import { assertFits, assertMakeable, ownStepOf, type PlannedStep, rebuildOf, type Seen } from "./plan";
import { withRecipe } from "./recipe";

export function applyVolume(
  change: VolumeChange,
  steps: PlannedStep[],
  operation: WriteOperation,
  seen: Seen,
): Promise<FoundVolume> {
  const { inputs, mark } = change;
  const step = ownStepOf(steps);
  if (step?.do === "find origin") return findUnlisted(operation, [seen.unlisted ?? ""]);
  const maker = new VolumeMaker(mark, change.found, change.saw, async (host, old) => {
    const { attachments } = await searchForRebuild(host, old);
    await stopGuests(host, attachments, mark);
    await dropSnapshots(host, attachments);
    await eraseVolume(host, old, (fresh) => rebuildOf(fresh, mark, step?.effect?.because ?? []));
  });
  let staged: { made: VolumeNotes["content"]; copy?: Headless } | undefined;

  /** Refuses if anything but a guest that may be restarted is in the way. */
  async function searchForRebuild(host: WriteHost, old: StoredVolume) {
    const users = await searchUsers(host, old);
    assertFreedBy(await restartable(host, users.attachments, mark), old, users);
    return users;
  }

  /** Each try goes on from where the last one got. */
  async function attempt(host: WriteHost): Promise<StoredVolume> {
    if (steps[0]?.do === "look") await maker.look(host, seen.wanted, change.state?.complete === false);
    if (change.found?.hidden) assertMakeable(change);
    const found = maker.current;
    if (step?.do === "keep") {
      if (isReady(found)) return keep(host, found);
      throw new ConflictError(`The volume ${volumeId(seen.wanted)} was deleted or became incomplete during this run.`);
    }
    if (isReady(found)) {
      if (maker.cleared) return found;
      if (step?.do !== "rebuild")
        throw new ConflictError(`The volume ${volumeId(found)} has just been completed by another run.`);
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
    if (facts.length < length)
      throw new ProviderError(
        `The copy into ${volumeId(seen.wanted)} came out short. Check the pool's free space, and run \`pulumi up\` again.`,
      );
    return finish(host, facts, staged.made);
  }

  /** Makes and checks the new volume while the old one is still there. */
  async function prepare(host: WriteHost, old: ReadyVolume) {
    const users = await searchForRebuild(host, old);
    if (!old.record?.notes.rebuilding) await maker.amend(host, { rebuilding: true });
    return withRecipe(host, change, async (recipe, made) => {
      const facts = await stage(host, old, recipe);
      assertFits(volumeId(old), inputs, facts);
      assertAttachedAs(old, users, driverFormat(facts));
      // The new overlay's base may be the old volume under another name.
      if (recipe.backing) await searchForRebuild(host, old);
      // Not every format can grow. A raw file can, and would take longer to copy.
      if (driverFormat(facts) !== "raw") await growNew(host, stagedFor(old), facts, inputs);
      if (facts.type === "file" && (recipe.content || recipe.original))
        return { made, copy: await readyForCopy(host, old, old.facts) };
      await discardStaged(host, old);
      return { made };
    });
  }

  async function finish(host: WriteHost, facts: Facts, content: VolumeNotes["content"]): Promise<StoredVolume> {
    assertFits(volumeId(seen.wanted), inputs, facts);
    return maker.finish(host, await growNew(host, seen.wanted, facts, inputs), {
      content,
      trigger: triggerOf(change),
    });
  }

  async function keep(host: WriteHost, found: ReadyVolume): Promise<StoredVolume> {
    // Only the program can say that a raw disk has become an image.
    const recast = inputs.format !== undefined && inputs.format === found.facts.posesAs;
    const facts = await growInUse(host, found, recast ? await reread(host, found) : found.facts, inputs);
    const { content: made, trigger, accepted, rebuilding, seen: last } = found.record?.notes ?? {};
    // Inputs that still match are recorded again too, so that no unkeyed digest of a secret stays in the mark.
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

  async function converge(): Promise<FoundVolume> {
    const done = await maker.run(operation, async (host) => withBacking(host, await attempt(host)));
    change.saw(done);
    return done;
  }
  return thenStartGuests(operation, change, step?.do !== "keep", converge);
}
