import type { Mark } from "../../../core/resource/mark";
import { LookAgain, ProviderError, Transient } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { volumeId } from "../../client/fields";
import { type Host, onHost } from "../../client/host";
import { CODE, hasCode } from "../../client/rpc/errors";
import type { Ref, VolumeRef } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { deleteData } from "./lifecycle";
import { holdsFiles, lookUpPool, whileNotRescanning } from "./pools";
import type { Content } from "./source";
import { upload } from "./transfer";
import {
  driverFormat,
  type Facts,
  fingerprint,
  getVolume,
  hasSize,
  isAbout,
  OUR_MODE,
  readAfterRescan,
  readFacts,
  type StoredVolume,
  type VolumeNotes,
  volumeSlot,
} from "./volumes";

const CLEAN_UP_MS = 3000;
/** A fingerprint that no volume has. */
const NO_VOLUME = { key: "", format: "", capacity: 0 };

export interface Recipe {
  /** Without it, the pool's own kind. */
  format?: string;
  capacity: number;
  backing?: Facts;
  content?: Content;
}

/** Makes one volume for one resource, and remembers between tries how far it has got. */
export class VolumeMaker {
  private cleared = false;
  private creates = 0;
  private uploaded = false;

  constructor(
    private readonly mark: Mark,
    /** The volume as last seen, if it has a record. */
    public current: StoredVolume | undefined,
    private readonly saw: (found: StoredVolume) => void,
  ) {}

  /** Runs `work` until it gets through, each time with `current` up to date. */
  async run<T>(operation: Operation, work: (host: Host) => Promise<T>): Promise<T> {
    try {
      return await onHost(operation, async (host, again) => {
        if (again && this.current) await this.lookAgain(host, this.current);
        return work(host);
      });
    } catch (error) {
      await this.abandon(operation);
      throw error;
    }
  }

  /** Makes the volume, in place of the one that its record stands for. It counts as unfinished until `finish`. */
  async make(host: Host, given: VolumeRef, recipe: Recipe): Promise<Facts> {
    const pool = await lookUpPool(host, given.pool);
    if (!pool) throw new ProviderError(`There is no pool ${given.pool} to put the volume ${given.name} in.`);
    const volume = { pool: pool.name, name: given.name };
    const files = holdsFiles(Xml.parse(await host.call("poolXml", pool, 0)));
    const { content } = recipe;
    if (content && !files && content.length === undefined) {
      throw new ProviderError(`The source does not tell its length, which a volume in pool ${pool.name} needs.`);
    }
    const capacity = content ? (files ? 0 : Math.max(content.length ?? 0, recipe.capacity)) : recipe.capacity;

    const { facts: leftover, record } = this.current ?? {};
    const fresh = leftover && record?.notes.unfinished && !record.notes.seen;
    if (fresh && (content ? this.uploaded : fits(leftover, recipe))) return this.reread(host, volume, readAfterRescan);

    await this.clear(host, volume);
    this.cleared = true;
    await this.create(host, pool, volume, volumeXml(volume, { ...recipe, capacity }, files));
    const facts = await this.reread(host, volume, readFacts);
    // Not sooner: until now the name might have turned out to be taken.
    this.saw({ ...volume, facts, record: this.current?.record });
    // On a file system without modes, the record must be tied to the volume some other way.
    if (!isAbout({}, facts)) await this.note(host, volume, { unfinished: true, seen: fingerprint(facts) }, facts);
    if (!content) return facts;
    await upload(host, volume, content, files);
    this.uploaded = true;
    // libvirt learns the format of what was uploaded only from a rescan.
    return this.reread(host, volume, readAfterRescan);
  }

  finish(host: Host, facts: Facts, content?: VolumeNotes["content"]): Promise<StoredVolume> {
    return this.note(host, this.current as VolumeRef, { seen: fingerprint(facts), content }, facts);
  }

  private async lookAgain(host: Host, volume: VolumeRef): Promise<void> {
    this.current = await getVolume(host, { pool: volume.pool, name: volume.name });
    if (this.current?.record?.mark?.claim === this.mark.claim) return;
    this.current = undefined;
    throw new LookAgain(`The volume ${volumeId(volume)} was deleted or changed hands meanwhile.`);
  }

  /** No guest must boot from half an image. The record stays, and with it the resource, for the next run. */
  private async abandon(operation: Operation): Promise<void> {
    const volume = this.current;
    if (!this.cleared || !volume?.record?.notes.unfinished) return;
    const tidy = async (host: Host) => {
      // The write that finishes it may have gone through unseen.
      const record = await volumeSlot(host, volume).read();
      if (record && !record.notes.unfinished) return;
      const facts = await readFacts(host, volume);
      if (facts && volume.record && isAbout(volume.record.notes, facts)) await deleteData(host, volume);
      await this.note(host, volume, { unfinished: true, seen: NO_VOLUME });
    };
    await operation.aside(CLEAN_UP_MS, (aside) => onHost(aside, tidy)).catch(() => {});
  }

  /** Leaves a record that says "unfinished", and no volume. */
  private async clear(host: Host, volume: VolumeRef): Promise<void> {
    const record = this.current?.record;
    if (!record) {
      const notes = { unfinished: true };
      this.current = {
        ...volume,
        record: await volumeSlot(host, volume).reserve(this.mark, notes, () => readFacts(host, volume)),
      };
      return;
    }
    const facts = await readFacts(host, volume);
    if (facts) {
      if (!isAbout(record.notes, facts)) await this.yieldName(host, volume);
      await this.note(host, volume, { unfinished: true, seen: fingerprint(facts) }, facts);
      await deleteData(host, volume);
    }
    if (this.current?.record?.notes.seen) await this.note(host, volume, { unfinished: true });
  }

  private async create(host: Host, pool: Ref, volume: VolumeRef, xml: Xml): Promise<void> {
    this.creates++;
    try {
      await whileNotRescanning(host, pool.name, () => host.call("volumeCreate", pool, String(xml), 0));
    } catch (error) {
      const facts = hasCode(error, CODE.volumeExists, CODE.invalidOperation) && (await readAfterRescan(host, volume));
      if (!facts) throw error;
      // Our own earlier call may have got there after its connection broke.
      if (this.creates > 1 && isAbout({}, facts)) {
        throw new Transient(`The volume ${volumeId(volume)} is still being made.`);
      }
      await this.yieldName(host, volume);
    }
  }

  private async yieldName(host: Host, volume: VolumeRef): Promise<never> {
    await volumeSlot(host, volume).erase(this.current?.record);
    this.current = undefined;
    throw new LookAgain(`Somebody else has just made a volume ${volumeId(volume)}.`);
  }

  private async reread(host: Host, volume: VolumeRef, read: typeof readAfterRescan): Promise<Facts> {
    const facts = await read(host, volume);
    if (!facts) throw new ProviderError(`The volume ${volumeId(volume)} was deleted while it was being made.`);
    return facts;
  }

  private async note(host: Host, { pool, name }: VolumeRef, notes: VolumeNotes, facts?: Facts) {
    const record = await volumeSlot(host, { pool, name }).write(this.mark, notes, this.current?.record?.secret);
    this.current = { pool, name, facts, record };
    this.saw(this.current);
    return this.current;
  }
}

const fits = (facts: Facts, { format, capacity, backing }: Recipe) =>
  facts.format === format && facts.backingPath === backing?.path && hasSize(facts.capacity, capacity);

function volumeXml({ name }: VolumeRef, { format, capacity, backing }: Recipe, files: boolean): Xml {
  const xml = Xml.of("volume").put("name", name).put("capacity", capacity).put("target/permissions/mode", OUR_MODE);
  if (files) {
    xml.put("allocation", 0);
    xml.ensure("target/format").set({ type: format ?? "raw" });
    // libvirt would otherwise choose the old qcow2 version, which has no bitmaps and so no checkpoints.
    if (format === "qcow2") xml.put("target/compat", "1.1");
  }
  if (backing) {
    xml.put("backingStore/path", backing.path);
    xml.ensure("backingStore/format").set({ type: driverFormat(backing) });
  }
  return xml;
}
