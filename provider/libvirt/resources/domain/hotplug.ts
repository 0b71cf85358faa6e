// Brings a running guest into line with its stored definition, as far as libvirt can without a restart.
import { permit } from "../../../core/safety/permit";
import type { Host } from "../../client/host";
import { hasCode, ignore } from "../../client/rpc/errors";
import { Xml } from "../../client/xml";
import { changingDevice } from "./effects";
import type { FoundDomain } from "./found";
import { type DeviceChange, deviceChanges, slotOf } from "./xml/differences";
import { memoryOf, vcpusOf } from "./xml/settings";

const LIVE = 1;
const EJECT_BY_FORCE = 4;

/** Returns libvirt's reason for each edit that it could not apply. */
export async function applyLive(
  host: Host,
  found: FoundDomain,
  leftToBmc: boolean,
  resized: boolean,
): Promise<string[]> {
  const { xml, live } = found;
  if (!live) return [];
  const reasons: string[] = [];
  const attempt = (call: Promise<unknown>) =>
    call.catch((error) => {
      if (!hasCode(error)) throw error;
      reasons.push(error.reason);
    });

  const [[memory], [liveMemory, mostMemory]] = [memoryOf(xml), memoryOf(live)];
  // The balloon moves in its own time, and others may move it, so it is set only when the program has changed.
  if (resized && memory !== liveMemory && memory <= mostMemory) {
    await attempt(host.call("domainSetMemory", found, memory / 1024, LIVE));
  }
  const [[vcpus], [liveVcpus, mostVcpus]] = [vcpusOf(xml), vcpusOf(live)];
  if (vcpus !== liveVcpus && vcpus <= mostVcpus) await attempt(host.call("domainSetVcpus", found, vcpus, LIVE));
  for (const change of deviceChanges(found, live, leftToBmc)) await attempt(changeDevice(host, found, live, change));
  return reasons;
}

async function changeDevice(host: Host, found: FoundDomain, live: Xml, change: DeviceChange): Promise<void> {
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
  const allowed = await permit(host.operation, async () => {
    const now = Xml.parse(await host.call("domainXml", found, 0));
    return changingDevice(found, now, change);
  });
  if (verb === "detach") return host.harm(allowed, "domainDetach", found, String(device), LIVE);
  if (verb === "eject") device.drop("source", "backingStore");
  await host.harm(allowed, "domainUpdateDevice", found, String(device), LIVE | EJECT_BY_FORCE);
}
