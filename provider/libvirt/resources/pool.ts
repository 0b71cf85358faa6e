import { z } from "zod";
import type { Change, Values } from "../../core/resource/contract";
import { defineLegacyResource } from "../../core/resource/legacy";
import { LookAgain, ProviderError, Refusal } from "../../core/runtime/errors";
import type { Operation } from "../../core/runtime/operation";
import { optional, required } from "../../core/schema/fields";
import { fragmentOf, holdsFragment, mergeFragment, withdrawFragment } from "../client/extra-xml";
import { autostartGoal, hostPath, line, objectName, origin } from "../client/fields";
import { type Host, onHost, serverOf } from "../client/host";
import { CODE, hasCode, ignore } from "../client/rpc/errors";
import { Xml } from "../client/xml";
import { type FoundPool, loadPool, lookUpPool, poolSlot, rescan, startPool } from "./storage/pools";
import { eraseRecords } from "./storage/records";

const inputs = {
  name: required(objectName, "The pool's name."),
  path: optional(
    hostPath,
    "The folder on the libvirt host, which is made if it is missing. Required for a new directory pool.",
  ),
  type: optional(
    line,
    'libvirt\'s pool type. Any other than "dir", such as "logical" or "netfs", takes its source from `extraXml` and is never formatted.',
    {
      default: "dir",
    },
  ),
  autostart: optional(z.boolean(), "Whether the pool starts with the host. True for a new pool."),
  extraXml: optional(
    fragmentOf("pool"),
    "XML to merge into the definition, such as `<source>` or `<target><permissions>`.",
  ),
};

type Inputs = Values<typeof inputs>;
type PoolChange = Change<Inputs, FoundPool>;

export const pool = defineLegacyResource(
  {
    token: "baremetal:libvirt:Pool",
    noun: "pool",
    description: "A libvirt storage pool, kept running. Deleting it never deletes a file that is still in it.",
    importId: "name or UUID",
    named: true,
    inputs,
    check({ path, type = "dir", extraXml }, complain) {
      if (type !== "dir" && !extraXml && !path) complain("extraXml", `must give the source of a "${type}" pool`);
    },
    outputs: {
      name: inputs.name,
      uuid: required(z.string(), "The pool's UUID, which is also its id."),
      active: required(z.boolean(), "Whether the pool is running."),
      origin,
    },
    timeouts: { create: 5, update: 5, delete: 5 },
  },
  {
    names: ({ name }) => (name ? [`pool ${name}`] : []),
    server: serverOf,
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
      autostart,
      active,
      extraXml: extraXml && holdsFragment(xml, extraXml) ? extraXml : undefined,
      origin: record?.mark?.origin,
    }),
    shortfall: (_, state) => (state.active === false && state.origin ? ["name"] : []),
    plan,
    converge: (change, operation) =>
      onHost(operation, async (host, again) =>
        converge(host, change, again ? await load(host, change.inputs.name) : change.found),
      ),
    setMark: (found, mark, operation) =>
      onHost(operation, async (host) => {
        const slot = poolSlot(host, found.name);
        if (!mark) return slot.erase(found.record);
        const stale = found.record ? undefined : await slot.read();
        if (stale?.notes.uuid !== found.uuid) await slot.erase(stale);
        await slot.write(mark, found.record?.notes ?? { uuid: found.uuid }, found.record?.secret);
      }),
    remove: (found, _, operation) =>
      onHost(operation, async (host, again) => {
        const current = again ? await loadPool(host, found) : found;
        if (current) await remove(host, current);
        await poolSlot(host, found.name).erase(found.record);
      }),
  },
);

const load = async (host: Host, reference: string) => loadPool(host, await lookUpPool(host, reference));

/** Erases the record of a pool that is gone. */
async function forget(host: Host, { name, uuid }: { name: string; uuid: string }): Promise<void> {
  const slot = poolSlot(host, name);
  const record = await slot.read();
  if (record?.notes.uuid === uuid) await slot.erase(record);
}

async function volumesIn(host: Host, found: FoundPool): Promise<string[]> {
  await rescan(host, found);
  return (await host.call("poolVolumes", found, true, 0)).map(({ name }) => name).sort();
}

const moves = ({ path }: Inputs, found: FoundPool) => path !== undefined && path !== found.xml.get("target/path");

async function plan({ inputs, found, kind, unknown, unfinished }: PoolChange, operation: Operation): Promise<string[]> {
  if (!found) {
    const pathless = !inputs.path && !inputs.extraXml && unknown.length === 0;
    if (pathless) throw new Refusal(`The new pool ${inputs.name} needs a \`path\`: its folder on the libvirt host.`);
    return [];
  }
  const keep = (what: string, value: string | undefined, why: string) =>
    new Refusal(`The pool ${found.name} has the ${what} ${value}, and ${why}. Keep that, or declare another pool.`);
  const type = found.xml.get("@type");
  if (inputs.name !== found.name) throw keep("name", found.name, "libvirt cannot rename a pool");
  if (inputs.type && inputs.type !== type) throw keep("type", type, "that cannot change");
  if (moves(inputs, found)) {
    const path = found.xml.get("target/path");
    if (kind === "adopt") throw keep("path", path, "adopting never moves a pool");
    if (!found.active && kind === "update" && !unfinished && found.record?.notes.leaving !== path) {
      throw keep("path", path, "while it is stopped nothing shows whether it is empty");
    }
    const volumes = found.active ? await onHost(operation, (host) => volumesIn(host, found)) : [];
    if (volumes.length > 0) throw keep("path", path, `its volumes would be left behind (${sample(volumes)})`);
  }
  return found.active ? [] : [`will start pool ${found.name}`];
}

async function converge(host: Host, change: PoolChange, seen: FoundPool | undefined): Promise<FoundPool> {
  const { inputs, written, mark } = change;
  if (seen && seen.record?.mark?.claim !== mark.claim) {
    throw new LookAgain(`Somebody else has just made a pool ${seen.name}.`);
  }
  if (!seen && change.found) throw new ProviderError(`The pool ${inputs.name} was deleted while it was being changed.`);
  let found = seen ?? (await define(host, change));
  change.saw(found);

  const xml = found.xml.clone();
  withdrawFragment(xml, written.extraXml, inputs.extraXml);
  if (inputs.path) xml.put("target/path", inputs.path);
  if (inputs.extraXml && !holdsFragment(xml, inputs.extraXml)) mergeFragment(xml, inputs.extraXml);
  const { name, record } = found;
  const noteLeaving = (leaving?: string) =>
    poolSlot(host, name).write(mark, { ...record?.notes, leaving }, record?.secret);
  const moving = moves(inputs, found);
  if (moving) {
    await noteLeaving(found.xml.get("target/path"));
    await stop(host, found);
    found = { ...found, active: false };
  }
  if (String(xml) !== String(found.xml)) {
    await host.call("poolDefine", String(xml), 0);
    if (found.active) {
      host.operation.warn(`The new definition of pool ${found.name} applies when the pool next starts.`);
    }
  }
  if (moving || record?.notes.leaving) await noteLeaving();

  const autostart = autostartGoal(change, true);
  if (autostart !== undefined && autostart !== found.autostart) await host.call("poolSetAutostart", found, autostart);
  if (!found.active) await startPool(host, { ...found, xml });
  return (await loadPool(host, found)) ?? found;
}

async function define(host: Host, { inputs, mark }: PoolChange): Promise<FoundPool> {
  const { name } = inputs;
  const slot = poolSlot(host, name);
  // The same on every try, in case the reply to an earlier one was lost.
  const uuid = mark.claim;
  const xml = Xml.of("pool", { type: inputs.type ?? "dir" })
    .put("name", name)
    .put("uuid", uuid)
    .put("target/path", inputs.path);
  if (inputs.extraXml) mergeFragment(xml, inputs.extraXml);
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

/** Stops the pool, and removes its folder if the stack made it and it is empty. */
async function stop(host: Host, found: FoundPool): Promise<void> {
  if (found.active) await host.call("poolDestroy", found).catch(ignore(CODE.invalidOperation));
  const made = found.record?.notes.madeFolder;
  // libvirt uses rmdir, which fails on a folder that holds anything.
  if (made && made === found.xml.get("target/path")) await host.call("poolDelete", found, 0).catch(ignore());
}

async function remove(host: Host, found: FoundPool): Promise<void> {
  // A rescan fails, and stops the pool, if its folder is gone.
  const left = found.active ? await volumesIn(host, found).catch(ignore()) : undefined;
  if (left) await eraseRecords(host, `volume/${found.name}/`, left);
  await stop(host, found);
  await host.call("poolUndefine", found).catch(ignore(CODE.noPool));
  if (left?.length) {
    host.operation.warn(
      `The pool ${found.name} is gone, but what it still held stays in ${found.xml.get("target/path")}: ${sample(left)}.`,
    );
  }
}

const sample = (names: string[]) =>
  names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");
