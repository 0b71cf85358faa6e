import { z } from "zod";
import { defineResource } from "../../../core/resource/contract";
import { required } from "../../../core/schema/fields";
import { origin } from "../../client/fields";
import { isApplied, notedOr } from "../../client/fragment/applied";
import { type Host, onHost, scopeOf, serverOf } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import { type FoundPool, loadPool, lookUpPool, poolSlot } from "../storage/pools";
import { applyPool } from "./apply";
import { readSource } from "./definition";
import { checkPool, poolInputs } from "./inputs";
import { harmful, moveOf, planPool, stopOf } from "./plan";
import { poolRemoval, volumesIn } from "./remove";

export const pool = defineResource(
  {
    token: "baremetal:libvirt:Pool",
    noun: "pool",
    description: "A libvirt storage pool, kept running. Deleting it never deletes a file that is still in it.",
    importId: "name or UUID",
    named: true,
    inputs: poolInputs,
    check: checkPool,
    outputs: {
      name: poolInputs.name,
      uuid: required(z.string(), "The pool's UUID, which is also its id."),
      active: required(z.boolean(), "Whether the pool is running."),
      origin,
    },
    timeouts: { create: 5, update: 5, delete: 5 },
  },
  {
    names: ({ name }) => (name ? [`pool ${name}`] : []),
    server: serverOf,
    scope: scopeOf,
    find: ({ name }, operation) => onHost(operation, (host) => load(host, name)),
    lookup: (reference, operation) => onHost(operation, (host) => load(host, reference)),
    get: (uuid, operation, { name }) =>
      onHost(operation, async (host) => {
        const found = await loadPool(host, await host.call("poolByUuid", uuid).catch(ignore(CODE.noPool)));
        if (!found && name && !operation.readOnly) await forget(host, { name, uuid });
        return found;
      }),
    identify: ({ uuid, name, record }: FoundPool) => ({ id: uuid, label: name, mark: record?.mark }),
    describe: ({ name, uuid, xml, active, autostart, record }, { extraXml }) => ({
      name,
      uuid,
      path: xml.get("target/path"),
      type: xml.get("@type"),
      source: readSource(xml),
      autostart,
      active,
      extraXml: extraXml && isApplied(xml, extraXml, notedOr(record?.notes.fragment, extraXml)) ? extraXml : undefined,
      origin: record?.mark?.origin,
    }),
    shortfall: (_, state) => (state.active === false && state.origin ? ["name"] : []),
    async observe(change, operation) {
      const { found } = change;
      return found?.active && moveOf(change, found) ? onHost(operation, (host) => volumesIn(host, found)) : [];
    },
    plan: planPool,
    planBlind({ old, unknown }) {
      const moves = [...(old?.edited ?? []), ...unknown].filter((key) => ["path", "source", "extraXml"].includes(key));
      const { name = "", type } = old?.state ?? {};
      return old && moves.length > 0 ? harmful(stopOf({ name, uuid: old.id }, type, [...new Set(moves)])) : [];
    },
    apply: (change, steps, operation) =>
      onHost(operation, async (host, again) =>
        applyPool(host, change, steps, again ? await load(host, change.inputs.name) : change.found),
      ),
    setMark: (found, mark, operation) =>
      onHost(operation, async (host) => {
        const slot = poolSlot(host, found.name);
        if (!mark) return slot.erase(found.record);
        const stale = found.record ? undefined : await slot.read();
        if (stale?.notes.uuid !== found.uuid) await slot.erase(stale);
        const { record } = found;
        // What another owner merged is not this one's to take out.
        const fragment = record?.mark?.owner === mark.owner ? record.notes.fragment : undefined;
        await slot.write(mark, { ...record?.notes, uuid: found.uuid, fragment }, record?.secret);
      }),
    removal: poolRemoval,
  },
);

const load = async (host: Host, reference: string) => loadPool(host, await lookUpPool(host, reference));

/** Erases the record of a pool that is gone. */
async function forget(host: Host, { name, uuid }: { name: string; uuid: string }): Promise<void> {
  const slot = poolSlot(host, name);
  const record = await slot.read();
  if (record?.notes.uuid === uuid) await slot.erase(record);
}
