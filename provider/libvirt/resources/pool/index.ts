import { z } from "zod";
import { defineResource } from "../../../core/resource/contract";
import { required } from "../../../core/schema/fields";
import { harmfulInputs, origin } from "../../client/fields";
import { isApplied } from "../../client/fragment/applied";
import { changeHost, type Host, libvirtHost, onHost } from "../../client/host";
import { handingOver } from "../creating";
import { notedOr } from "../migrations";
import { stopOf } from "../storage/pool-calls";
import { type FoundPool, loadPool, lookUpPool, poolSlot } from "../storage/pools";
import { applyPool, finishCreating } from "./apply";
import { readSource } from "./definition";
import { checkPool, poolInputs } from "./inputs";
import { moveOf, planPool } from "./plan";
import { listedIn, poolRemoval, poolWithUuid } from "./remove";

const MOVING = harmfulInputs(poolInputs);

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
    server: libvirtHost,
    find: ({ name }, operation) => onHost(operation, (host) => load(host, name)),
    lookup: (reference, operation) => onHost(operation, (host) => load(host, reference)),
    get: (uuid, operation) => onHost(operation, (host) => poolWithUuid(host, uuid)),
    identify: ({ uuid, name, record }: FoundPool) => ({
      id: uuid,
      label: name,
      mark: record?.mark,
      unfinished: record?.notes.creating,
    }),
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
    diff: (_, state) => ({ drift: state.active === false && state.origin ? ["name"] : [] }),
    async observe(change, operation) {
      const { found } = change;
      return found?.active && moveOf(change, found) ? onHost(operation, (host) => listedIn(host, found)) : [];
    },
    plan: planPool,
    worstCase({ old, unknown, causes }) {
      const moves = [...new Set([...causes.inputsFor("stop"), ...unknown.filter((key) => MOVING.includes(key))])];
      const { name = "", type } = old?.state ?? {};
      const effect = old && moves.length > 0 && stopOf({ name, uuid: old.id }, type, moves);
      return effect ? [effect] : [];
    },
    apply: (change, steps, operation) =>
      changeHost(operation, async (host, again) =>
        applyPool(host, change, steps, again ? await load(host, change.inputs.name) : change.found),
      ).catch(
        handingOver(operation, change.kind !== "update", async (host) => {
          const found = await load(host, change.inputs.name);
          if (found?.record?.mark?.claim === change.mark.claim) await finishCreating(host, found);
        }),
      ),
    writeMark: (found, mark, operation) =>
      changeHost(operation, async (host) => {
        const slot = poolSlot(host, found.name);
        if (!mark) return slot.erase(found.record);
        const stale = found.record ? undefined : await slot.read();
        if (stale?.notes.uuid !== found.uuid) await slot.erase(stale);
        const { record } = found;
        // The extraXml that another owner merged is not removed by this stack.
        const fragment = record?.mark?.owner === mark.owner ? record.notes.fragment : undefined;
        await slot.write(mark, { ...record?.notes, uuid: found.uuid, fragment }, record?.secret);
      }),
    removal: poolRemoval,
  },
);

const load = async (host: Host, reference: string) => loadPool(host, await lookUpPool(host, reference));
