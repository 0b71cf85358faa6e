import { ConflictError, ProviderError } from "../../../core/runtime/errors";
import { autostartGoal } from "../../client/fields";
import { NOTHING_APPLIED } from "../../client/fragment/applied";
import type { WriteHost } from "../../client/host";
import { hasCode, ignore } from "../../client/rpc/errors";
import type { Xml } from "../../client/xml";
import { noStorage } from "../storage/mounts";
import { poolStop } from "../storage/pool-calls";
import { type FoundPool, loadPool, lookUpPool, type PoolNotes, poolSlot, startPool } from "../storage/pools";
import { draft, skeleton } from "./definition";
import { assertPermissions, audit } from "./fragment";
import type { PoolChange } from "./inputs";
import { assertEmpty, moveOf, type PoolStep } from "./plan";
import { stop, volumesIn } from "./remove";

export async function applyPool(
  host: WriteHost,
  change: PoolChange,
  [move]: PoolStep[],
  seen: FoundPool | undefined,
): Promise<FoundPool> {
  const { inputs, mark } = change;
  if (seen && seen.record?.mark?.claim !== mark.claim) {
    throw new ConflictError(`Somebody else has just made a pool ${seen.name}.`);
  }
  if (!seen && change.found)
    throw new ProviderError(
      `The pool ${inputs.name} was deleted while it was being changed. Run \`pulumi up --refresh\`.`,
    );
  // The claim serves as a new pool's UUID, in case the reply to an earlier try was lost.
  const base = seen ?? { xml: skeleton(inputs, mark.claim) };
  const { xml, earlier, fragment } = draft(base, change);
  const fresh = fragment !== earlier && inputs.extraXml;
  if (fresh) await assertPermissions(host, xml, fresh);
  let found = seen ?? (await define(host, change, xml));
  change.saw(found);

  const { name } = found;
  async function note(notes: PoolNotes) {
    const { record } = found;
    found = {
      ...found,
      record: await poolSlot(host, name).write(mark, { ...record?.notes, ...notes }, record?.secret),
    };
    change.saw(found);
  }
  if (fresh && !earlier) await note({ fragment: NOTHING_APPLIED });
  const moving = move && moveOf(change, found);
  if (moving) {
    if (found.active) assertEmpty(found, moving, await volumesIn(host, found));
    await note({ leaving: found.xml.get("target/path") ?? "" });
    await stop(host, found);
    found = { ...found, active: false };
  }
  const redefined = String(xml) !== String(found.xml);
  if (redefined) await host.call("poolDefine", String(xml), 0);
  if (fresh && fragment) {
    fragment.spellings = await audit(host, found, xml, fresh).catch(async (error) => {
      const sound = seen ?? draft(base, { written: {}, inputs: { ...inputs, extraXml: undefined } });
      // A new pool that has its source from the fragment is not valid without it.
      await host.call("poolDefine", String(sound.xml), 0).catch(ignore());
      throw error;
    });
  }
  if (redefined && found.active) {
    host.operation.warn(`The new definition of pool ${name} applies when the pool next starts.`);
  }
  if (fragment !== earlier || found.record?.notes.leaving !== undefined) await note({ fragment, leaving: undefined });

  const autostart = autostartGoal(change, true);
  if (autostart !== undefined && autostart !== found.autostart) await host.call("poolSetAutostart", found, autostart);
  // A pool whose server cannot be reached is still defined as declared, and state should say so.
  if (!found.active) {
    change.saw({ ...found, xml, autostart: autostart ?? found.autostart });
    await startPool(host, { ...found, xml });
    if (xml.get("@type") === "zfs" && (await host.call("poolSpace", found)).size === 0) {
      await host.harm(poolStop(host, found));
      throw noStorage(found);
    }
  }
  return finishCreating(host, (await loadPool(host, found)) ?? found);
}

/** Once the pool is about to be in state, nothing may take it for what a killed run left. */
export async function finishCreating(host: WriteHost, found: FoundPool): Promise<FoundPool> {
  const { record } = found;
  if (!record?.mark || !record.notes.creating) return found;
  const notes = { ...record.notes, creating: undefined };
  return { ...found, record: await poolSlot(host, found.name).write(record.mark, notes, record.secret) };
}

async function define(host: WriteHost, { inputs, mark }: PoolChange, xml: Xml): Promise<FoundPool> {
  const { name } = inputs;
  const slot = poolSlot(host, name);
  const uuid = mark.claim;
  const record = await slot.reserve(mark, { uuid, creating: true }, () => lookUpPool(host, name));
  try {
    await host.call("poolDefine", String(xml), 0);
  } catch (error) {
    if (!hasCode(error)) throw error;
    await slot.erase(record);
    throw (await lookUpPool(host, name)) ? new ConflictError(`Somebody else has just made a pool ${name}.`) : error;
  }
  return { name, uuid, xml, active: false, autostart: false, record };
}
