// All that can be done to a guest, in the words of a plan.

import type { Effect } from "../../../core/resource/effect";
import type { Ref } from "../../client/rpc/procedures";
import type { Xml } from "../../client/xml";
import { SIZE_INPUTS } from "./inputs";
import type { DeviceChange } from "./xml/differences";
import { slotOf } from "./xml/differences";
import { isCdrom, sourceOf } from "./xml/disks";

function effect(harm: Effect["harm"], action: Effect["action"], { name, uuid }: Ref, because: string[]): Effect {
  return { harm, action, object: { noun: "domain", name, id: uuid }, because, fingerprint: uuid };
}

export const starting = (domain: Ref, action: "start" | "resume") => effect("none", action, domain, []);

export type Stop = "shut down" | "reboot" | "power off";

export const stopping = (domain: Ref, action: Stop, because: string[] = []) =>
  effect("interrupt", action, domain, because);

export const deleting = (domain: Ref, because: string[], erases: string): Effect => ({
  ...effect("erase", "delete", domain, because),
  erases,
  keeps: "its disks",
});

export const resettingNvram = (domain: Ref, because: string[] = []): Effect => ({
  ...effect("erase", "reset the firmware of", domain, because),
  erases: "its UEFI variables",
  keeps: "its disks and TPM state",
});

/** Filling an empty slot or drive takes nothing away from the guest, and has no effect. */
export function changingDevice(
  domain: Ref,
  live: Xml,
  { verb, slot }: Omit<DeviceChange, "element">,
): Effect | undefined {
  const present = [...live.all("devices/disk"), ...live.all("devices/interface")].find((one) => slotOf(one) === slot);
  if (verb === "attach" || !present || (isCdrom(present) && !sourceOf(present))) return undefined;
  const taking = (action: Effect["action"], ...because: string[]) => ({
    ...effect("interrupt", action, domain, because),
    part: slot,
  });
  if (isCdrom(present)) return taking("eject the CD-ROM {} of", "cdroms", "cloudInit");
  if (present.name === "disk") return { ...taking("detach the disk {} from", "disks"), keeps: "the disk's data" };
  return taking("disconnect the interface {} of", "interfaces");
}

const TAKING = { memory: "take memory from", vcpus: "take vCPUs from" } as const;

export type Size = keyof typeof TAKING;

/** The guest's kernel may have to kill processes to give memory back, and work that is pinned to a vCPU loses it. */
export const shrinking = (domain: Ref, size: Size) => effect("interrupt", TAKING[size], domain, SIZE_INPUTS[size]);

/** For a preview that cannot see which devices the guest has. */
export const unplugging = (domain: Ref, because: string[]) =>
  effect("interrupt", "unplug a device from", domain, because);
