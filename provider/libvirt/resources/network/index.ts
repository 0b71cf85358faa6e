import { defineResource } from "../../../core/resource/contract";
import type { WriteHost } from "../../client/host";
import { changeHost, libvirtHost, onHost } from "../../client/host";
import { handingOver } from "../creating";
import { applyNetwork, finishCreating, writeMark } from "./apply";
import { describeNetwork, equivalentInputs, networkOutputs, unreachedInputs } from "./describe";
import { guestsOn } from "./guests";
import { checkNetwork, type NetworkInputs, networkInputs } from "./inputs";
import { editingNetwork, type FoundNetwork, loadNetwork, lookUpNetwork, networkNamed } from "./load";
import { planNetwork, worstCase } from "./plan";
import { removal } from "./remove";

/** Two networks cannot run with one IPv4 subnet or one bridge of their own, so a replacement that keeps either deletes first. */
function namesIn({ name, cidrs, bridge, mode }: Partial<NetworkInputs>): string[] {
  // A list that is not known yet is no list.
  const subnets = Array.isArray(cidrs) ? cidrs.filter((cidr) => !cidr.includes(":")) : [];
  return [
    ...(name ? [`network ${name}`] : []),
    ...subnets.map((cidr) => `subnet ${cidr}`),
    ...(bridge && mode !== "bridge" ? [`bridge ${bridge}`] : []),
  ];
}

export const network = defineResource(
  {
    token: "baremetal:libvirt:Network",
    noun: "network",
    description: "A libvirt virtual network, kept running. DHCP and DNS entries change without a restart.",
    importId: "name or UUID",
    named: true,
    inputs: networkInputs,
    check: checkNetwork,
    outputs: networkOutputs,
    timeouts: { create: 5, update: 5, delete: 5 },
  },
  {
    names: namesIn,
    server: libvirtHost,
    find: ({ name }, operation) => onHost(operation, async (host) => loadNetwork(host, await networkNamed(host, name))),
    lookup: (id, operation) => onHost(operation, async (host) => loadNetwork(host, await lookUpNetwork(host, id))),
    get: (uuid, operation) => onHost(operation, (host) => loadNetwork(host, { name: "", uuid })),
    identify: ({ uuid, name, mark, notes }: FoundNetwork) => ({
      id: uuid,
      label: name,
      mark,
      unfinished: notes.creating,
    }),
    describe: describeNetwork,
    diff: (inputs, state) => ({ equivalent: equivalentInputs(inputs, state), drift: unreachedInputs(inputs, state) }),
    observe: ({ found }, operation) => onHost(operation, async (host) => (found ? guestsOn(host, found) : [])),
    plan: planNetwork,
    worstCase,
    apply(change, steps, operation) {
      const { inputs, mark, kind } = change;
      const finish = (host: WriteHost) =>
        editingNetwork(host, inputs.name, async () => {
          const found = await loadNetwork(host, await networkNamed(host, inputs.name));
          if (found?.mark?.claim === mark.claim) await finishCreating(host, found);
        });
      return changeHost(operation, (host) =>
        editingNetwork(host, inputs.name, () => applyNetwork(host, change, steps)),
      ).catch(handingOver(operation, kind !== "update", finish));
    },
    writeMark: (found, mark, operation) => changeHost(operation, (host) => writeMark(host, found, mark)),
    removal,
  },
);
