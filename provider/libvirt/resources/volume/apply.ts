import { isDeepStrictEqual } from "node:util";
import { LookAgain, ProviderError } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { compact } from "../../../core/runtime/values";
import { parseSize } from "../../../core/schema/units";
import { volumeId } from "../../client/fields";
import type { Host } from "../../client/host";
import { CODE, hasCode } from "../../client/rpc/errors";
import type { VolumeRef } from "../../client/rpc/procedures";
import { titlesOf } from "../storage/attachments";
import { asDeclared, driverFormat, type Facts, readFacts } from "../storage/facts";
import { isReady, permitToErase, type ReadyVolume } from "../storage/lifecycle";
import { VolumeMaker } from "../storage/maker";
import type { VolumeNotes } from "../storage/notes";
import { whileNotRescanning } from "../storage/pools";
import { discardStaged, type Headless, readyForCopy, stage, stagedFor } from "../storage/staging";
import { extend, writeStart } from "../storage/transfer";
import { assertUnused, usersOf } from "../storage/users";
import type { StoredVolume } from "../storage/volumes";
import { reread } from "../storage/write";
import { contentOf, isSpelledAsMade, triggerOf } from "./content";
import type { FoundVolume, VolumeChange, VolumeInputs } from "./inputs";
import { withBacking } from "./observe";
import { assertFits, rebuildOf, type Seen, type VolumeStep } from "./plan";
import { withRecipe } from "./recipe";

const RESIZE_IN_BYTES = 1;

export function applyVolume(
  change: VolumeChange,
  [step]: VolumeStep[],
  operation: Operation,
  seen: Seen,
): Promise<FoundVolume> {
  const { inputs, mark } = change;
  const maker = new VolumeMaker(mark, change.found, change.saw, (host, old) =>
    permitToErase(host, old, "rebuild", (fresh) => rebuildOf(fresh, mark, step?.effect?.because ?? [])),
  );
  let staged: { made: VolumeNotes["content"]; copy?: Headless } | undefined;

  /** Each try goes on from where the last one got. */
  async function attempt(host: Host): Promise<StoredVolume> {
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
      return withRecipe(host, inputs, async (recipe, made) =>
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
  async function prepare(host: Host, old: ReadyVolume) {
    if (!old.record?.notes.rebuilding) await maker.amend(host, { rebuilding: true });
    return withRecipe(host, inputs, async (recipe, made) => {
      const facts = await stage(host, old, recipe);
      assertFits(volumeId(old), inputs, facts);
      // Its base may be the old volume under another name.
      if (recipe.backing) await assertUnused(host, old, "rebuild");
      // Not every format can grow. A raw file can, and would take longer to copy.
      if (driverFormat(facts) !== "raw") await grow(host, stagedFor(old), facts, inputs, false);
      if (facts.type === "file" && (recipe.content || recipe.original))
        return { made, copy: await readyForCopy(host, old, old.facts) };
      await discardStaged(host, old);
      return { made };
    });
  }

  async function finish(host: Host, facts: Facts, content: VolumeNotes["content"]): Promise<StoredVolume> {
    assertFits(volumeId(seen.wanted), inputs, facts);
    return maker.finish(host, await grow(host, seen.wanted, facts, inputs, false), {
      content,
      trigger: triggerOf(inputs),
    });
  }

  async function keep(host: Host, found: ReadyVolume): Promise<StoredVolume> {
    // Only the program can say that a raw disk has become an image.
    const recast = inputs.format !== undefined && inputs.format === found.facts.posesAs;
    const facts = await grow(host, found, recast ? await reread(host, found) : found.facts, inputs, true);
    const { content: made, trigger, rebuilding, seen: last } = found.record?.notes ?? {};
    const declared = step?.deferred || isSpelledAsMade(inputs, made) ? undefined : contentOf(inputs, seen);
    const notes = {
      content: declared ? compact({ unpacked: made?.unpacked, ...declared }) : made,
      trigger: triggerOf(inputs),
    };
    const same =
      facts === found.facts &&
      !rebuilding &&
      facts.mode === (last?.mode ?? facts.mode) &&
      isDeepStrictEqual(notes, { content: made, trigger });
    return same ? found : maker.finish(host, facts, notes);
  }

  return maker.run(operation, async (host) => {
    const made = await attempt(host);
    if (step?.do === "rebuild") await warnOfOldFormat(host, made, change.found?.facts);
    return withBacking(host, made);
  });
}

/** A domain states the format of each disk, and is not updated when a volume is rebuilt under the same id. */
async function warnOfOldFormat(host: Host, made: StoredVolume, old: Facts | undefined): Promise<void> {
  const format = made.facts && driverFormat(made.facts);
  if (!old || !format || format === driverFormat(old)) return;
  const { attachments } = await usersOf(host, { pool: made.pool, name: made.name });
  for (const title of titlesOf(attachments.filter((one) => one.format && one.format !== format && !one.snapshot))) {
    host.operation.warn(
      `The volume ${volumeId(made)} is now ${format}, but ${title} attaches it in another format. Set format: "${format}" on that disk.`,
    );
  }
}

/** A running guest holds a lock on its disk, and has to be told of the new size, so QEMU grows that one. */
async function grow(
  host: Host,
  { pool, name }: VolumeRef,
  facts: Facts,
  { size }: VolumeInputs,
  mayBeInUse: boolean,
): Promise<Facts> {
  if (size === undefined || parseSize(size) <= facts.capacity) return facts;
  const [ref, bytes] = [{ pool, name }, Math.ceil(parseSize(size) / 512) * 512];
  const attachments = mayBeInUse ? (await usersOf(host, ref)).attachments : [];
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
