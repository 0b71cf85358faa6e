// A new domain must not take the disk or the address of another. A rename in code would: Pulumi creates the new resource
// first, and deletes the old one at the end of the run.
import { Refusal } from "../../../core/runtime/errors";
import { parseFragment } from "../../client/extra-xml";
import type { Host } from "../../client/host";
import { readMetadata } from "../../client/metadata";
import type { Xml } from "../../client/xml";
import { allDomains } from "./all";
import { referenceOf } from "./device-inputs";
import { assertNoTwin } from "./elsewhere";
import { foreseen } from "./foreseen";
import { type DomainChange, domainNotes, type Resolved } from "./found";
import { definitionOf } from "./leases";
import { bootDeviceOf } from "./xml/boot";
import { isExclusive, sourceOf } from "./xml/disks";
import { macOf } from "./xml/interfaces";

/** Each declared `mac` and `ip`, by the MAC that an interface would have if it held that address. */
async function addressesOf(host: Host, { inputs }: DomainChange, resolved: Resolved): Promise<Map<string, string>> {
  const holders = new Map<string, string>();
  for (const { network, ip, mac } of inputs.interfaces ?? []) {
    if (mac) holders.set(mac, mac);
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
  const [addresses] = await Promise.all([
    addressesOf(host, change, resolved),
    starts && assertNoTwin(host, inputs.name, mark, paths[0]),
  ]);
  if (paths.length === 0 && addresses.size === 0) return;
  const isWanted = (disk: Xml | undefined) => disk && isExclusive(disk) && paths.includes(sourceOf(disk) ?? "");

  for (const { domain, live, xml } of await allDomains(host, ...paths, ...addresses.keys())) {
    const theirs = readMetadata(xml, domainNotes).mark;
    const ours = theirs?.owner === mark.owner;
    // The domain that this resource replaces may be deleted first.
    if (domain.name === inputs.name || (ours && host.operation.preview && theirs.resource === mark.resource)) continue;
    const boots = bootDeviceOf(xml, "hd");
    const address = xml.all("devices/interface").flatMap((one) => addresses.get(macOf(one)) ?? [])[0];
    const shared = boots && isWanted(boots) && sourceOf(boots) === paths[0] ? `boots from ${paths[0]}` : undefined;
    if (ours && !live && (shared || address)) {
      throw new Refusal(
        `Will not make domain ${inputs.name}: this stack's domain ${domain.name} ${shared ?? `has the address ${address}`}. ` +
          `To rename the resource and keep that guest, set name: ${JSON.stringify(domain.name)}. ` +
          `To rename the guest too, shut it down and give the resource the option aliases: [{ name: ${JSON.stringify(theirs.resource)} }]. ` +
          `Otherwise remove that domain, or take the ${shared ? "disk" : "address"} from it, in an earlier run.`,
      );
    }
    const held = live && starts && xml.all("devices/disk").find(isWanted);
    // A preview knows that a guest will give the disk up only if that guest's update comes first, as it must in the run.
    const next = held ? foreseen(host.operation, domain.uuid) : undefined;
    const givesUp = next && (next.uncertain || !next.running || !next.definition().all("devices/disk").some(isWanted));
    if (held && !givesUp && !(ours && shared)) {
      const inOneRun = ours ? " To do that in this run, make the new Domain `dependsOn` that one." : "";
      throw new Refusal(
        `Will not make domain ${inputs.name}: the running domain ${domain.name} writes to ${sourceOf(held)}. Mark the disk <shareable/> in both, or detach it from that domain first.${inOneRun}`,
      );
    }
  }
}
