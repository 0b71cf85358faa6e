// Pools and volumes have no metadata, so the mark of each is the description of a libvirt secret that has no value.
// Secrets outlive the daemon, work over every transport, and put no file into a pool.

import type { z } from "zod";
import type { Mark } from "../../../core/resource/mark";
import { ConflictError } from "../../../core/runtime/errors";
import type { WriteHost } from "../../client/host";
import { type Caller, changeHost, type Host } from "../../client/host";
import { decodeMark, encodeMark, type Marked } from "../../client/metadata";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import { Xml } from "../../client/xml";
import { memoised } from "./memo";

const USAGE_VOLUME = 1;
const PREFIX = "pulumi-baremetal:";
// Time for another stack that has just written a record to create its object.
const GRACE_MS = 2000;
const CLEAN_UP_MS = 3000;

const descriptionIn = memoised((text) => Xml.parse(text).get("description"));

export interface StoredRecord<Notes> extends Marked<Notes> {
  secret: string;
}

/** The record of one pool or volume. It is written before the object exists, and erased after the object is gone. */
export class RecordSlot<Notes extends object, H extends Host = Host> {
  private readonly usageId: string;

  constructor(
    private readonly host: H,
    key: string,
    private readonly schema: z.ZodType<Notes>,
  ) {
    this.usageId = PREFIX + key;
  }

  async read(): Promise<StoredRecord<Notes> | undefined> {
    try {
      const secret = await this.host.call("secretByUsage", USAGE_VOLUME, this.usageId);
      const description = descriptionIn(await this.host.call("secretXml", secret, 0));
      return { secret: secret.uuid, ...decodeMark(description, this.schema) };
    } catch (error) {
      return ignore(CODE.noSecret)(error);
    }
  }

  /** libvirt allows one secret per usage, so of two that write a new record at once, one gets `ConflictError`. */
  async write(
    this: RecordSlot<Notes, WriteHost>,
    mark: Mark,
    notes: Notes,
    secret = mark.claim,
  ): Promise<StoredRecord<Notes>> {
    const xml = Xml.of("secret", { ephemeral: "no", private: "yes" })
      .put("uuid", secret)
      .put("description", encodeMark(mark, notes))
      .add(Xml.of("usage", { type: "volume" }).put("volume", this.usageId));
    await this.host.call("secretDefine", String(xml), 0).catch(async (error) => {
      const other = hasCode(error) ? await this.read() : undefined;
      throw other && other.secret !== secret
        ? new ConflictError(`Another stack has just claimed ${this.usageId}.`)
        : error;
    });
    return { secret, mark, notes };
  }

  /** Writes the record of an object that is about to be created, in place of any that an earlier object left. */
  async reserve(
    this: RecordSlot<Notes, WriteHost>,
    mark: Mark,
    notes: Notes,
    exists: () => Promise<unknown>,
  ): Promise<StoredRecord<Notes>> {
    try {
      return await this.write(mark, notes);
    } catch (error) {
      const { operation } = this.host;
      if (operation.signal.aborted) {
        // The write may have gone through, and with no object in state no destroy would come for it.
        await operation
          .aside(CLEAN_UP_MS, (aside) => changeHost(aside, (host) => undefine(host, mark.claim)))
          .catch(() => {});
      }
      if (!(error instanceof ConflictError)) throw error;
      const held = await this.read();
      if (held?.mark?.owner !== mark.owner && !(await exists())) await operation.sleep(GRACE_MS);
      if (await exists()) throw error;
      await this.erase(held);
      return this.write(mark, notes);
    }
  }

  async erase(this: RecordSlot<Notes, WriteHost>, record: { secret: string } | undefined): Promise<void> {
    if (record) await undefine(this.host, record.secret);
  }
}

/** The secrets of the records whose key starts with `prefix`, by the rest of the key. */
export async function recordsUnder(caller: Caller, prefix: string): Promise<Map<string, string>> {
  const secrets = (await caller.call("secretList", true, 0)).filter(({ usageId }) =>
    usageId.startsWith(PREFIX + prefix),
  );
  return new Map(secrets.map(({ usageId, uuid }) => [usageId.slice((PREFIX + prefix).length), uuid]));
}

/** Erases every record whose key starts with `prefix`, unless the rest of the key is among `except`. */
export async function eraseRecords(host: WriteHost, prefix: string, except: string[]): Promise<void> {
  for (const [rest, uuid] of await recordsUnder(host, prefix)) if (!except.includes(rest)) await undefine(host, uuid);
}

function undefine(host: WriteHost, uuid: string) {
  return host.call("secretUndefine", { uuid, usageType: USAGE_VOLUME, usageId: "" }).catch(ignore(CODE.noSecret));
}
