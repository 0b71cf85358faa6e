import { defineResource } from "../../../core/resource/contract";
import { changeHost, libvirtHost, onHost } from "../../client/host";
import { applyDomain } from "./apply";
import { describeDomain, domainOutputs, equivalentInputs, unreachedInputs } from "./describe";
import { assertNotElsewhere } from "./elsewhere";
import type { FoundDomain } from "./found";
import { checkDomain, type DomainInputs, domainInputs } from "./inputs";
import { domainNamed, loadDomain, lookUpDomain } from "./load";
import { writeMark } from "./mark";
import { observeDomain } from "./observe";
import { planDomain, worstCase } from "./plan";
import { removal } from "./remove";

function namesIn({ name, interfaces }: Partial<DomainInputs>): string[] {
  // In a preview, `interfaces` may be the placeholder for an unknown value.
  const fixed = Array.isArray(interfaces) ? interfaces.filter(({ network, ip }) => network && ip) : [];
  return [
    ...(name ? [`domain ${name}`] : []),
    ...fixed.map(({ network, ip }) => `address ${ip} on network ${network}`),
  ];
}

export const domain = defineResource(
  {
    token: "baremetal:libvirt:Domain",
    noun: "domain",
    description:
      "A virtual machine. Edits are made in place, live where libvirt can, and never restart the guest unasked.",
    importId: "name or UUID",
    named: true,
    inputs: domainInputs,
    check: checkDomain,
    outputs: domainOutputs,
    timeouts: { create: 10, update: 10, delete: 5 },
  },
  {
    names: namesIn,
    server: libvirtHost,
    find: ({ name }, operation) => onHost(operation, async (host) => loadDomain(host, await domainNamed(host, name))),
    lookup: (id, operation) => onHost(operation, async (host) => loadDomain(host, await lookUpDomain(host, id))),
    async get(uuid, operation, { name = uuid }) {
      const found = await onHost(operation, (host) => loadDomain(host, { name: "", uuid }));
      if (!found) await assertNotElsewhere(operation, { name, uuid }, true);
      return found;
    },
    identify: ({ uuid, name, mark, notes, gone }: FoundDomain) => ({
      id: uuid,
      label: name,
      mark,
      unfinished: notes.creating,
      removing: gone,
    }),
    describe: describeDomain,
    diff: (inputs, state) => ({ equivalent: equivalentInputs(inputs, state), drift: unreachedInputs(inputs, state) }),
    observe: (change, operation) => onHost(operation, (host) => observeDomain(host, change)),
    plan: planDomain,
    worstCase,
    apply: applyDomain,
    writeMark: (found, mark, operation) => changeHost(operation, (host) => writeMark(host, found, mark)),
    removal,
  },
);
