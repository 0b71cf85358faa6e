// All that can be done to a guest, in the words of a plan.
import type { Effect } from "../../../core/resource/effect";
import type { Ref } from "../../client/rpc/procedures";
import type { Xml } from "../../client/xml";
import type { DeviceChange } from "./xml/differences";
import { slotOf } from "./xml/differences";
import { isCdrom, sourceOf } from "./xml/disks";

function effect(harm: Effect["harm"], action: string, { name, uuid }: Ref, because: string[]): Effect {
  return { harm, action, object: { noun: "domain", name, id: uuid }, because, fingerprint: uuid };
}

export const starting = (domain: Ref, action: "start" | "resume") => effect("none", action, domain, []);

export type Stop = "shut down" | "reboot" | "power off";

export const stopping = (domain: Ref, action: Stop, because: string[] = []) =>
  effect("interrupt", action, domain, because);

export const deleting = (domain: Ref, because: string[], erases: string): Effect => ({
  ...effect("erase", "delete", domain, because),
  erases,
});

export const resettingNvram = (domain: Ref): Effect => ({
  ...effect("erase", "reset the firmware of", domain, ["secureBoot"]),
  erases: "its UEFI variables",
});

/** Filling an empty slot or drive takes nothing away from the guest, and is harmless. */
export function changingDevice(domain: Ref, live: Xml, { verb, slot }: Omit<DeviceChange, "element">): Effect {
  const present = [...live.all("devices/disk"), ...live.all("devices/interface")].find((one) => slotOf(one) === slot);
  if (verb === "attach" || !present || (isCdrom(present) && !sourceOf(present)))
    return effect("none", `plug ${slot} into`, domain, []);
  if (isCdrom(present)) return effect("interrupt", `eject the CD-ROM ${slot} of`, domain, ["cdroms"]);
  if (present.name === "disk") return effect("interrupt", `detach the disk ${slot} from`, domain, ["disks"]);
  return effect("interrupt", `disconnect the interface ${slot} of`, domain, ["interfaces"]);
}

/** For a preview that cannot see which devices the guest has. */
export const unplugging = (domain: Ref, because: string[]) =>
  effect("interrupt", "unplug a device from", domain, because);
