import { LookAgain, ProviderError } from "../../../core/runtime/errors";
import { autostartGoal } from "../../client/fields";
import type { Host } from "../../client/host";
import { hasCode } from "../../client/rpc/errors";
import { Xml } from "../../client/xml";
import { harmless } from "../storage/effects";
import { noStorage } from "../storage/mounts";
import { type FoundPool, loadPool, lookUpPool, poolSlot, startPool } from "../storage/pools";
import { edited } from "./definition";
import type { PoolChange } from "./inputs";
import { moveOf, type PoolStep } from "./plan";
import { stop } from "./remove";

export async function applyPool(
  host: Host,
  change: PoolChange,
  [move]: PoolStep[],
  seen: FoundPool | undefined,
): Promise<FoundPool> {
  const { inputs, written, mark } = change;
  if (seen && seen.record?.mark?.claim !== mark.claim) {
    throw new LookAgain(`Somebody else has just made a pool ${seen.name}.`);
  }
  if (!seen && change.found) throw new ProviderError(`The pool ${inputs.name} was deleted while it was being changed.`);
  let found = seen ?? (await define(host, change));
  change.saw(found);

  const xml = edited(found.xml, inputs, written);
  const { name, record } = found;
  const noteLeaving = (leaving?: string) =>
    poolSlot(host, name).write(mark, { ...record?.notes, leaving }, record?.secret);
  const moving = move && moveOf(change, found);
  if (moving) {
    await noteLeaving(found.xml.get("target/path") ?? "");
    await stop(host, found, move.effect?.because ?? []);
    found = { ...found, active: false };
  }
  if (String(xml) !== String(found.xml)) {
    await host.call("poolDefine", String(xml), 0);
    if (found.active) host.operation.warn(`The new definition of pool ${name} applies when the pool next starts.`);
  }
  if (moving || record?.notes.leaving !== undefined) await noteLeaving();

  const autostart = autostartGoal(change, true);
  if (autostart !== undefined && autostart !== found.autostart) await host.call("poolSetAutostart", found, autostart);
  // A pool whose server cannot be reached is still defined as declared, and state should say so.
  if (!found.active) {
    change.saw({ ...found, xml, autostart: autostart ?? found.autostart });
    await startPool(host, { ...found, xml });
    if (xml.get("@type") === "zfs" && (await host.call("poolSpace", found)).size === 0) {
      await host.harm(await harmless(host.operation, "stop", "pool", name), "poolDestroy", found);
      throw noStorage(found);
    }
  }
  return (await loadPool(host, found)) ?? found;
}

async function define(host: Host, { inputs, mark }: PoolChange): Promise<FoundPool> {
  const { name } = inputs;
  const slot = poolSlot(host, name);
  // The same on every try, in case the reply to an earlier one was lost.
  const uuid = mark.claim;
  const xml = edited(
    Xml.of("pool", { type: inputs.type ?? "dir" })
      .put("name", name)
      .put("uuid", uuid),
    inputs,
    {},
  );
  const record = await slot.reserve(mark, { uuid }, () => lookUpPool(host, name));
  try {
    await host.call("poolDefine", String(xml), 0);
  } catch (error) {
    if (!hasCode(error)) throw error;
    await slot.erase(record);
    throw (await lookUpPool(host, name)) ? new LookAgain(`Somebody else has just made a pool ${name}.`) : error;
  }
  return { name, uuid, xml, active: false, autostart: false, record };
}
