import { isDeepStrictEqual } from "node:util";
import type { Mark } from "../../../core/resource/mark";
import { ConflictError, Transient } from "../../../core/runtime/errors";
import type { WriteOperation } from "../../../core/runtime/operation";
import { volumeId } from "../../client/fields";
import type { WriteHost } from "../../client/host";
import { changeHost } from "../../client/host";
import { CODE, hasCode } from "../../client/rpc/errors";
import type { VolumeRef } from "../../client/rpc/procedures";
import { type Facts, hasSize, readFacts } from "./facts";
import { identifyingAttributes, isAbout, type VolumeNotes, volumeSlot } from "./notes";
import { type Place, placeOf } from "./place";
import { discardStaged } from "./staging";
import { discardVolume } from "./volume-calls";
import { assertAbsent, getVolume, readAfterRescan, revealVolume, type StoredVolume } from "./volumes";
import { assertCanMake, createVolume, fill, type Recipe, readCreated, reread } from "./write";

const CLEAN_UP_MS = 3000;
/** Identifying attributes that match no volume. */
const NO_VOLUME = { key: "", format: "", capacity: 0 };

/** Makes one volume for one resource, and remembers between tries how far it has got. */
export class VolumeMaker {
  /** Whether what was there before this operation is gone, so that anything there now is its own work. */
  cleared = false;
  private creates = 0;
  private filled = false;

  constructor(
    private readonly mark: Mark,
    /** The volume as last seen, if it has a record. */
    public current: StoredVolume | undefined,
    private readonly saw: (found: StoredVolume) => void,
    /** Deletes what was there before. */
    private readonly deleteOld: (host: WriteHost, old: StoredVolume) => Promise<unknown>,
  ) {}

  /** Runs `work` until it gets through, each time with `current` up to date. */
  async run<T>(operation: WriteOperation, work: (host: WriteHost) => Promise<T>): Promise<T> {
    try {
      return await changeHost(operation, async (host, again) => {
        if (again && this.current) await this.lookAgain(host, this.current);
        return work(host);
      });
    } catch (error) {
      await this.abandon(operation);
      throw error;
    }
  }

  /**
   * The step for a volume that no look-up could see. It ends in a new plan if the volume is there.
   * A volume that is in state and has gone is created again only if a refresh has reported it missing.
   */
  async look(host: WriteHost, volume: VolumeRef, reportedMissing: boolean): Promise<void> {
    const { current } = this;
    if (!current) return assertAbsent(host, volume);
    if (!current.hidden) return;
    const ref = { pool: current.pool, name: current.name };
    if ((await revealVolume(host, ref)) || !reportedMissing) {
      throw new ConflictError(`The pool of volume ${volumeId(ref)} had to be rescanned.`);
    }
    this.current = { ...ref, record: current.record };
  }

  /** Makes the volume, in place of the one that its record stands for. It counts as unfinished until `finish`. */
  async make(host: WriteHost, given: VolumeRef, recipe: Recipe): Promise<Facts> {
    let place = await placeOf(host, given);
    assertCanMake(place, recipe);
    const volume = { pool: place.name, name: given.name };
    const { content, original, permissions } = recipe;

    const { facts: leftover, record } = this.current ?? {};
    const fresh = leftover && record?.notes.unfinished && !record.notes.seen;
    const same = fresh && isDeepStrictEqual(record.notes.permissions, permissions);
    if (same && (content || original ? this.filled : fits(leftover, recipe))) {
      this.cleared = true;
      return reread(host, volume);
    }

    await this.clear(host, volume, { permissions, cloning: original && true, fileSystem: place.fileSystem });
    // Deleting the leftover freed space, so read the pool's free space again.
    if (leftover && content) place = await readAfterRescan(host, volume).then(() => placeOf(host, volume));
    await this.create(host, place, volume, recipe);
    let facts = await readCreated(host, volume);
    // The volume is reported only now, since until its creation the name could have turned out to be taken.
    this.saw({ ...volume, facts, record: this.current?.record });
    // Where the pool keeps no file mode, other attributes must tie the record to the volume.
    if (!place.files || !isAbout({ permissions }, facts))
      await this.amend(host, { seen: identifyingAttributes(facts) }, facts);
    if (content) facts = await fill(host, place, volume, facts, content);
    this.filled = true;
    return facts;
  }

  async finish(
    host: WriteHost,
    facts: Facts,
    notes: Pick<VolumeNotes, "content" | "trigger" | "accepted"> = {},
  ): Promise<StoredVolume> {
    if (this.current?.record?.notes.rebuilding) await discardStaged(host, this.current);
    const done = { unfinished: undefined, cloning: undefined, rebuilding: undefined, instanceId: undefined };
    return this.amend(
      host,
      { accepted: undefined, ...notes, ...done, seen: identifyingAttributes(facts), backing: facts.backingPath },
      facts,
    );
  }

  amend(host: WriteHost, notes: VolumeNotes, facts = this.current?.facts): Promise<StoredVolume> {
    return this.note(host, { ...this.current?.record?.notes, ...notes }, facts);
  }

  private async lookAgain(host: WriteHost, volume: VolumeRef): Promise<void> {
    const ref = { pool: volume.pool, name: volume.name };
    this.current = await getVolume(host, ref);
    if (this.current?.hidden) this.current = (await revealVolume(host, ref)) ?? { ...ref, record: this.current.record };
    if (this.current?.record?.mark?.claim === this.mark.claim) return;
    this.current = undefined;
    throw new ConflictError(
      `The volume ${volumeId(volume)} was deleted, or claimed by another stack, during this run.`,
    );
  }

  /** No guest may boot from an incomplete image. The record stays, and with it the resource, for the next run. */
  private async abandon(operation: WriteOperation): Promise<void> {
    const volume = this.current;
    const { unfinished, rebuilding } = volume?.record?.notes ?? {};
    if (!volume || !(rebuilding || (this.cleared && unfinished))) return;
    const tidy = async (host: WriteHost) => {
      if (rebuilding) await discardStaged(host, volume);
      // The write that finishes the volume may have succeeded although its reply was lost.
      const record = await volumeSlot(host, volume).read();
      if (!this.cleared || !record?.notes.unfinished || record.mark?.claim !== this.mark.claim) return;
      // A rescan waits for a copy that is still under way.
      const facts = await (record.notes.cloning ? readAfterRescan : readFacts)(host, volume);
      if (facts && !isAbout(record.notes, facts) && record.notes.cloning) return;
      if (facts && isAbout(record.notes, facts)) await discardVolume(host, volume);
      const { generation, instanceId } = record.notes;
      await this.note(host, { unfinished: true, seen: NO_VOLUME, generation, instanceId });
    };
    await operation.aside(CLEAN_UP_MS, (aside) => changeHost(aside, tidy)).catch(() => {});
  }

  /** Leaves a record that says "unfinished", and no volume. */
  private async clear(host: WriteHost, volume: VolumeRef, next: VolumeNotes): Promise<void> {
    const old = this.current;
    if (!old?.record) {
      const notes = { ...next, unfinished: true, generation: 0 };
      const record = await volumeSlot(host, volume).reserve(this.mark, notes, () => readFacts(host, volume));
      this.current = { ...volume, record };
      this.cleared = true;
      return;
    }
    const { unfinished, rebuilding, instanceId, generation = 0 } = old.record.notes;
    const facts = await readFacts(host, volume);
    if (facts) {
      if (!isAbout(old.record.notes, facts)) await this.yieldName(host, volume);
      // Until the delete, the record still describes the old data, so undoing the edit keeps that data.
      if (!unfinished && !rebuilding) await this.amend(host, { rebuilding: true });
      await (this.cleared ? discardVolume(host, volume) : this.deleteOld(host, old));
    }
    this.cleared = true;
    await this.note(host, {
      ...next,
      unfinished: true,
      rebuilding,
      instanceId,
      generation: generation + (unfinished ? 0 : 1),
    });
  }

  private async create(host: WriteHost, place: Place, volume: VolumeRef, recipe: Recipe): Promise<void> {
    this.creates++;
    try {
      await createVolume(host, place, volume, recipe);
    } catch (error) {
      const taken = hasCode(error, CODE.volumeExists, CODE.invalidOperation) || (recipe.original && hasCode(error));
      const facts = taken && (await readAfterRescan(host, volume));
      if (!facts) throw error;
      // Our own earlier call may have got there after its connection broke.
      if (this.creates > 1 && isAbout({ permissions: recipe.permissions }, facts)) {
        throw new Transient(`The volume ${volumeId(volume)} is still being made.`);
      }
      await this.yieldName(host, volume);
    }
  }

  private async yieldName(host: WriteHost, volume: VolumeRef): Promise<never> {
    await volumeSlot(host, volume).erase(this.current?.record);
    this.current = undefined;
    throw new ConflictError(`Somebody else has just made a volume ${volumeId(volume)}.`);
  }

  private async note(host: WriteHost, notes: VolumeNotes, facts?: Facts) {
    const { pool, name, record: old } = this.current as StoredVolume;
    const record = await volumeSlot(host, { pool, name }).write(this.mark, notes, old?.secret);
    this.current = { pool, name, facts, record };
    this.saw(this.current);
    return this.current;
  }
}

const fits = (facts: Facts, { format, capacity, backing }: Recipe) =>
  facts.format === format && facts.backingPath === backing?.path && hasSize(facts.capacity, capacity);
