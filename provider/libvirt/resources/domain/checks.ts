// What the rest of the host, and the stack's other hosts, forbid for a domain. All of it is known before the first write.
import { Refusal } from "../../../core/runtime/errors";
import type { Host } from "../../client/host";
import { assertNotMigrated } from "./elsewhere";
import type { DomainChange, FoundDomain, Resolved } from "./found";
import { definitionOf } from "./leases";
import { domainNamed } from "./load";
import { nvramSharer } from "./nvram";
import { wantsRunning } from "./plan";
import { endlessWait } from "./refusals";
import { assertNoRival } from "./rivals";

async function assertLeased(host: Host, { inputs }: DomainChange, resolved: Resolved): Promise<void> {
  for (const { network, waitForIp, ip, hostname } of inputs.interfaces ?? []) {
    if (!network || waitForIp !== "lease" || ip || hostname) continue;
    const definition = await definitionOf(host, resolved.networkName(network));
    if (!definition || definition.dhcp || definition.dhcpHosts.length > 0) continue;
    throw endlessWait(inputs.name, `the network ${network} has no DHCP server to give a lease. Use waitForIp: "agent"`);
  }
}

async function assertOwn(host: Host, { inputs, causes }: DomainChange, found: FoundDomain): Promise<void> {
  if (inputs.name !== found.name && (await domainNamed(host, inputs.name))) {
    throw new Refusal(
      `The domain ${found.name} cannot be renamed to ${inputs.name}: another domain has that name. Choose another \`name\`.`,
    );
  }
  const sharer = causes.for("reset the firmware of").length > 0 && (await nvramSharer(host, found));
  if (!sharer) return;
  throw new Refusal(
    `Will not reset the firmware of domain ${found.name}: domain ${sharer.name} keeps its UEFI variables in the same file. Give one of them another <nvram> with \`virsh edit\`.`,
  );
}

export async function checkAgainstHosts(host: Host, change: DomainChange, resolved: Resolved): Promise<void> {
  const { found } = change;
  const runs = wantsRunning(change) === true;
  await Promise.all([
    found ? assertOwn(host, change, found) : assertNoRival(host, change, resolved, runs),
    runs && found && !found.live && assertNotMigrated(host, found),
    runs && assertLeased(host, change, resolved),
  ]);
}
