// What cannot be done to a domain.
import { Refusal } from "../../../core/runtime/errors";
import type { Capabilities } from "../../client/capabilities";
import type { DomainChange, FoundDomain } from "./found";
import type { DomainInputs } from "./inputs";
import { readSettings } from "./xml/settings";

export function assertRunnable({ arch: wanted, type }: DomainInputs, { guests, arch: native }: Capabilities): void {
  const arch = wanted ?? native;
  const guest = guests.find((one) => one.arch === arch);
  if (!guest) {
    throw new Refusal(
      `The libvirt host has no QEMU for ${arch}; it can run ${guests.map((one) => one.arch).join(", ") || "nothing"}.`,
    );
  }
  if (type === "kvm" && !guest.types.includes(type)) {
    throw new Refusal(`The libvirt host has no KVM for ${arch}. Leave \`type\` unset to fall back to emulation.`);
  }
}

export function assertEditable(found: FoundDomain, inputs: DomainInputs, transient: boolean): void {
  const { name, live } = found;
  if (transient) {
    throw new Refusal(
      `The domain ${name} is transient, so it has no definition to manage. Give it one with \`virsh define\`.`,
    );
  }
  const { arch, firmware } = readSettings(found);
  if (inputs.arch && inputs.arch !== arch) {
    throw new Refusal(`The domain ${name} is ${arch}, and that cannot change. Declare another domain.`);
  }
  if (inputs.name !== name && (live || (firmware === "uefi" && !found.xml.get("os/nvram")))) {
    const why = live ? "while it runs. Set running: false first" : "without losing its UEFI variables";
    throw new Refusal(
      `The domain ${name} cannot be renamed to ${inputs.name} ${why}. To keep its name, set name: ${JSON.stringify(name)}.`,
    );
  }
}

export function assertResettable(found: FoundDomain, { inputs, mark, causes }: DomainChange, mayStop: boolean): void {
  const refuse = (remedy: string) =>
    new Refusal(
      `The domain ${found.name} enforces secure boot only as its UEFI variables say, so a change of secureBoot must make those anew, without its boot entries. ${remedy}.`,
    );
  if (mark.origin === "adopted") throw refuse("That is never done to a domain that was adopted: import it first");
  if (!inputs.resetNvram) throw refuse("Set resetNvram: true to allow that");
  if (causes.for("reset the firmware of").length === 0) {
    throw refuse(
      "Only an edit of the program does that: run once with the value that the domain has, and then change it",
    );
  }
  if (found.saved) throw refuse("It has a saved state: start it first");
  if (found.live && !mayStop) throw refuse("Shut it down first, or set restartOnChange");
}
