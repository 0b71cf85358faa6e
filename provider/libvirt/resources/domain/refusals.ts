// What cannot be done to a domain.
import { Refusal } from "../../../core/runtime/errors";
import type { Capabilities } from "../../client/capabilities";
import { agentChannelOf } from "./cloud-init";
import type { Definition, DomainChange, FoundDomain } from "./found";
import type { DomainInputs } from "./inputs";
import { readSettings } from "./xml/settings";

export function assertRunnable({ arch: wanted, type }: DomainInputs, { guests, arch: native }: Capabilities): void {
  const arch = wanted ?? native;
  const guest = guests.find((one) => one.arch === arch);
  if (!guest) {
    throw new Refusal(
      `The libvirt host has no QEMU for ${arch}; it can run ${guests.map((one) => one.arch).join(", ") || "nothing"}. Install QEMU for ${arch} on the host, or change \`arch\`.`,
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
  const why =
    (live && "while it runs. Set running: false first") ||
    (found.saved && "while its memory is saved. Start it and shut it down first") ||
    (firmware === "uefi" && !found.xml.get("os/nvram") && "without losing its UEFI variables");
  if (inputs.name !== name && why) {
    throw new Refusal(
      `The domain ${name} cannot be renamed to ${inputs.name} ${why}. To keep its name, set name: ${JSON.stringify(name)}.`,
    );
  }
}

export function assertResettable(found: FoundDomain, { inputs, mark, causes }: DomainChange, mayStop: boolean): void {
  const refuse = (remedy: string) =>
    new Refusal(
      `The domain ${found.name} keeps its secure boot setting in its UEFI variables, so a change of secureBoot must reset those variables, which loses its boot entries. ${remedy}.`,
    );
  if (mark.origin === "adopted")
    throw refuse("The variables are never reset for a domain that was adopted: import it first");
  if (!inputs.resetNvram) throw refuse("Set resetNvram: true to allow that");
  if (causes.for("reset the firmware of").length === 0) {
    throw refuse(
      "Only an edit of the program resets them: run once with the secureBoot that the domain has, and then change it",
    );
  }
  if (found.saved) throw refuse("The domain has a saved state: start it first");
  if (found.live && !mayStop) throw refuse("Shut it down first, or set restartOnChange");
}

function whyEndless({ inputs, found }: DomainChange, { xml }: Definition, starts: boolean): string | undefined {
  const { readyWhen, interfaces = [] } = inputs;
  if (!starts)
    return readyWhen && "readyWhen waits for a running guest, and it has running: false. Take one of them out";
  const asker = readyWhen?.cloudInit
    ? "readyWhen.cloudInit"
    : interfaces.some((one) => one.waitForIp === "agent") && 'waitForIp: "agent"';
  if (asker && !agentChannelOf(xml)) {
    return `${asker} asks the guest agent, and the domain has no channel to one. Add <channel type="unix"><target type="virtio" name="org.qemu.guest_agent.0"/></channel> to extraXml`;
  }
  // cloud-init also reads a seed from any other drive, the kernel's command line and SMBIOS.
  const hasSeed = xml.all("devices/disk").length > 1 || inputs.cloudInit || inputs.cmdline || inputs.extraXml;
  if (readyWhen?.cloudInit && !found && !hasSeed) {
    return "readyWhen.cloudInit waits for cloud-init, which does not run without a seed. Give the domain `cloudInit`";
  }
  const isReachable = xml.all("devices/interface").some((one) => one.get("@type") !== "user");
  if (readyWhen?.tcpPort && !readyWhen.host && !isReachable) {
    return "readyWhen.tcpPort needs the guest's address, and it has no interface that can be reached. Add one, or set readyWhen.host";
  }
  return undefined;
}

export function assertWaitsCanEnd(change: DomainChange, wanted: Definition, starts = false): void {
  const why = whyEndless(change, wanted, starts);
  if (why) throw endlessWait(change.inputs.name, why);
}

export const endlessWait = (name: string, why: string) =>
  new Refusal(`The wait for domain ${name} could never end: ${why}.`);
