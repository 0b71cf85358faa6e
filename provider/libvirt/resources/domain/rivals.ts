// A new domain must not take what another has. A rename in code looks like this, and its old half is deleted only at the end.
import { Refusal } from "../../../core/runtime/errors";
import { parseFragment } from "../../client/extra-xml";
import type { Host } from "../../client/host";
import { readMetadata } from "../../client/metadata";
import type { Xml } from "../../client/xml";
import { allDomains } from "./all";
import { referenceOf } from "./device-inputs";
import { type DomainChange, domainNotes, type Resolved } from "./found";
import { definitionOf } from "./leases";
import { bootDeviceOf } from "./xml/boot";
import { isExclusive, sourceOf } from "./xml/disks";
import { macOf } from "./xml/interfaces";

/** The MACs for which the declared addresses are reserved, each with its address. */
async function reservedFor(host: Host, { inputs }: DomainChange, resolved: Resolved): Promise<Map<string, string>> {
  const holders = new Map<string, string>();
  for (const { network, ip } of inputs.interfaces ?? []) {
    const entries = network && ip ? (await definitionOf(host, resolved.networkName(network)))?.dhcpHosts : [];
    for (const entry of entries ?? []) if (entry.mac && entry.ip === ip) holders.set(entry.mac, entry.ip);
  }
  return holders;
}

/** For a domain that does not exist yet. `starts` says whether the run is going to start it. */
export async function assertNoRival(host: Host, change: DomainChange, resolved: Resolved, starts: boolean) {
  const { inputs, mark } = change;
  const exclusive = inputs.disks?.filter(({ extraXml }) => !extraXml || isExclusive(parseFragment("disk", extraXml)));
  const paths = (exclusive ?? []).map((disk) => resolved.image(referenceOf(disk)).path);
  const reserved = await reservedFor(host, change, resolved);
  if (paths.length === 0 && reserved.size === 0) return;
  const isWanted = (disk: Xml | undefined) => disk && isExclusive(disk) && paths.includes(sourceOf(disk) ?? "");

  for (const { domain, live, xml } of await allDomains(host, ...paths, ...reserved.keys())) {
    const theirs = readMetadata(xml, domainNotes).mark;
    const ours = theirs?.owner === mark.owner;
    // The old half of this resource's own replacement may be deleted first.
    if (domain.name === inputs.name || (ours && host.operation.preview && theirs.resource === mark.resource)) continue;
    const boots = bootDeviceOf(xml, "hd");
    const address = xml.all("devices/interface").flatMap((one) => reserved.get(macOf(one)) ?? [])[0];
    const shared = boots && isWanted(boots) && sourceOf(boots) === paths[0] ? `boots from ${paths[0]}` : undefined;
    if (ours && !live && (shared || address)) {
      throw new Refusal(
        `Will not make domain ${inputs.name}: this stack's domain ${domain.name} ${shared ?? `has the address ${address}`}. ` +
          `To rename the resource and keep that guest, set name: ${JSON.stringify(domain.name)}. ` +
          `To rename the guest too, shut it down and give the resource the option aliases: [{ name: ${JSON.stringify(theirs.resource)} }]. ` +
          "Otherwise remove that domain, or take this from it, in a run of its own first.",
      );
    }
    // In a preview, the stack's own guest may yet give the disk up.
    const held = live && starts && !(ours && host.operation.preview) && xml.all("devices/disk").find(isWanted);
    if (held && !(ours && shared)) {
      throw new Refusal(
        `Will not make domain ${inputs.name}: the running domain ${domain.name} writes to ${sourceOf(held)}. Detach the disk there first, or mark it <shareable/> in both.`,
      );
    }
  }
}
