import { defineResource } from "../../../core/resource/contract";
import { changeHost, libvirtHost, onHost } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import { applySnapshot } from "./apply";
import { deleting } from "./effects";
import {
  creationTimeOf,
  type FoundSnapshot,
  findSnapshot,
  hasMemory,
  markSnapshot,
  parseSnapshotId,
  snapshotById,
  snapshotIn,
} from "./found";
import { snapshotInputs, snapshotOutputs } from "./inputs";
import { readSnapshot, snapshotId } from "./list";
import { observeGuest, planSnapshot, worstCase } from "./plan";

export const snapshot = defineResource(
  {
    token: "baremetal:libvirt:Snapshot",
    noun: "snapshot",
    description: "An internal snapshot of a stopped or running guest, to which `revertTrigger` rolls the guest back.",
    importId: "domain/name, with the domain's name or UUID",
    named: true,
    inputs: snapshotInputs,
    outputs: snapshotOutputs,
    timeouts: { create: 30, update: 30, delete: 30 },
  },
  {
    names: ({ domain, name }) => (domain && name ? [`snapshot ${name} of domain ${domain}`] : []),
    server: libvirtHost,
    find: ({ domain, name }, operation) => onHost(operation, (host) => findSnapshot(host, domain, name)),
    lookup: (id, operation) => onHost(operation, (host) => findSnapshot(host, ...parseSnapshotId(id))),
    get: (id, operation) =>
      onHost(operation, (host) => snapshotById(host, id)).then((found) => (found.xml ? found : undefined)),
    identify: (found: FoundSnapshot) => ({
      id: snapshotId(found),
      label: `${found.domain.name}/${found.name}`,
      mark: found.mark,
      unfinished: found.mark && found.notes.creationTime === undefined,
    }),
    describe: (found, known) => ({
      domain: known.domain === found.domain.uuid ? known.domain : found.domain.name,
      name: found.name,
      description: found.xml?.get("description") || undefined,
      memory: hasMemory(found),
      domainName: found.domain.name,
      domainUuid: found.domain.uuid,
      createdAt: new Date((creationTimeOf(found) ?? 0) * 1000).toISOString(),
      origin: found.mark?.origin,
    }),
    diff: ({ domain }, { domainName, domainUuid }) => ({
      equivalent: domain === domainName || domain === domainUuid ? ["domain"] : [],
    }),
    observe: (change, operation) => onHost(operation, (host) => observeGuest(host, change)),
    plan: planSnapshot,
    worstCase,
    apply: applySnapshot,
    writeMark: (found, mark, operation) => changeHost(operation, (host) => markSnapshot(host, found, mark)),
    removal: {
      // A snapshot that went with its domain or its disk leaves its record behind.
      get: (id, operation) =>
        onHost(operation, (host) => snapshotById(host, id)).then((found) =>
          found.xml || found.mark ? found : undefined,
        ),
      plan: ({ found, because }) => ({ steps: found.xml ? [{ effect: deleting(found, because) }] : [] }),
      worstCase: (id, state, { because }) => [deleting(snapshotIn(id, state), because)],
      apply: ({ found }, steps, operation) =>
        changeHost(operation, async (host) => {
          const assess = async () => (await readSnapshot(host, found)) && deleting(found, []);
          const gone = ignore(CODE.noSnapshot, CODE.noDomain);
          if (steps.length > 0) await host.harm({ name: "snapshotDelete", args: [found, 0], assess }).catch(gone);
          await markSnapshot(host, found, undefined);
        }),
    },
  },
);
