// Brings a running guest into line with its stored definition, as far as libvirt can without a restart.
import type { WriteHost } from "../../client/host";
import { hasCode, ignore } from "../../client/rpc/errors";
import { Xml } from "../../client/xml";
import { changingDevice, type Size, shrinking } from "./effects";
import type { FoundDomain } from "./found";
import type { LiveStep } from "./plan";
import { type DeviceChange, deviceChanges, slotOf } from "./xml/differences";
import { SIZE_OF } from "./xml/settings";

const LIVE = 1;
const EJECT_BY_FORCE = 4;

const liveXml = async (host: WriteHost, found: FoundDomain) => Xml.parse(await host.call("domainXml", found, 0));

/** Makes those of the planned changes that the guest still lacks. Returns libvirt's reason for each that it refused. */
export async function applyLive(
  host: WriteHost,
  found: FoundDomain,
  leftToBmc: boolean,
  steps: LiveStep[],
): Promise<string[]> {
  const { live } = found;
  if (!live) return [];
  const reasons: string[] = [];
  const attempt = (call: Promise<unknown>) =>
    call.catch((error) => {
      if (!hasCode(error)) throw error;
      reasons.push(error.reason);
    });
  const planned = steps.map(({ part }) => part);
  for (const size of ["memory", "vcpus"] as const)
    if (planned.includes(size)) await attempt(resize(host, found, live, size));
  // The stored definition has the devices as libvirt completed them, with their addresses.
  for (const change of deviceChanges(found, live, leftToBmc)) {
    if (planned.includes(change.slot)) await attempt(changeDevice(host, found, live, change));
  }
  return reasons;
}

async function resize(host: WriteHost, found: FoundDomain, live: Xml, size: Size): Promise<void> {
  const [[wanted], [has, most]] = [SIZE_OF[size](found.xml), SIZE_OF[size](live)];
  if (wanted === has || wanted > most) return;
  const assess = async () =>
    wanted < SIZE_OF[size](await liveXml(host, found))[0] ? shrinking(found, size) : undefined;
  if (size === "memory") await host.harm({ name: "domainSetMemory", args: [found, wanted / 1024, LIVE], assess });
  else await host.harm({ name: "domainSetVcpus", args: [found, wanted, LIVE], assess });
}

async function changeDevice(host: WriteHost, found: FoundDomain, live: Xml, change: DeviceChange): Promise<void> {
  const { verb, slot, element } = change;
  // The guest keeps the boot order that it started with.
  const boot = live
    .find("devices")
    ?.children.find((one) => slotOf(one) === slot)
    ?.find("boot");
  const device = element.clone().drop("boot").add(boot?.clone());
  if (verb === "attach") {
    // At its stored address if the running guest has that free, so that its name in the guest survives a restart.
    const send = () => host.call("domainAttach", found, String(device), LIVE).then(() => true);
    if (await send().catch(ignore())) return;
    device.drop("address");
    return void (await send());
  }
  const assess = async () => changingDevice(found, await liveXml(host, found), change);
  if (verb === "detach") return host.harm({ name: "domainDetach", args: [found, String(device), LIVE], assess });
  if (verb === "eject") device.drop("source", "backingStore");
  await host.harm({ name: "domainUpdateDevice", args: [found, String(device), LIVE | EJECT_BY_FORCE], assess });
}
