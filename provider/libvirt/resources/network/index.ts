import { defineResource } from "../../../core/resource/contract";
import { onHost, scopeOf, serverOf } from "../../client/host";
import { applyNetwork, setMark } from "./apply";
import { describeNetwork, equivalentInputs, networkOutputs, unreachedInputs } from "./describe";
import { guestsOn } from "./guests";
import { checkNetwork, networkInputs } from "./inputs";
import { editingNetwork, type FoundNetwork, loadNetwork, lookUpNetwork, networkNamed } from "./load";
import { planBlind, planNetwork } from "./plan";
import { removal } from "./remove";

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
    names: ({ name }) => (name ? [`network ${name}`] : []),
    server: serverOf,
    scope: scopeOf,
    find: ({ name }, operation) => onHost(operation, async (host) => loadNetwork(host, await networkNamed(host, name))),
    lookup: (id, operation) => onHost(operation, async (host) => loadNetwork(host, await lookUpNetwork(host, id))),
    get: (uuid, operation) => onHost(operation, (host) => loadNetwork(host, { name: "", uuid })),
    identify: ({ uuid, name, mark }: FoundNetwork) => ({ id: uuid, label: name, mark }),
    describe: describeNetwork,
    equivalent: equivalentInputs,
    shortfall: unreachedInputs,
    observe: ({ found }, operation) => onHost(operation, async (host) => (found ? guestsOn(host, found) : [])),
    plan: planNetwork,
    planBlind,
    apply: (change, steps, operation) =>
      onHost(operation, (host) => editingNetwork(host, change.inputs.name, () => applyNetwork(host, change, steps))),
    setMark: (found, mark, operation) => onHost(operation, (host) => setMark(host, found, mark)),
    removal,
  },
);
