import type { Capabilities } from "../../../client/capabilities";
import { Xml } from "../../../client/xml";
import { DEFAULTS, type Definition, domainNotes } from "../found";
import type { DomainInputs } from "../inputs";
import { isX86 } from "./firmware";

// A PCI Express machine can take a device live only into a port that it had when it started.
const SPARE_PORTS = 4;
const BUILT_IN_PORTS = 5;

/** What every new domain has before its inputs are applied. */
export function skeleton(inputs: DomainInputs, uuid: string, host: Capabilities): Definition {
  const arch = inputs.arch ?? host.arch;
  const guest = host.guests.find((one) => one.arch === arch);
  const machine = inputs.machine ?? (isX86(arch) ? "q35" : guest?.machines.find((name) => name === "virt"));
  const xml = Xml.of("domain", { type: inputs.type ?? (guest?.kvm ? "kvm" : "qemu") })
    .put("name", inputs.name)
    .put("uuid", uuid);
  xml.put("os/type", "hvm").ensure("os/type").set({ arch, machine });
  const devices = xml
    .ensure("devices")
    .add(
      Xml.of("channel", { type: "unix" }, Xml.of("target", { type: "virtio", name: "org.qemu.guest_agent.0" })),
      Xml.of("rng", { model: "virtio" }, Xml.of("backend", { model: "random" }, "/dev/urandom")),
    );
  if (isX86(arch)) {
    xml.ensure("features").add(Xml.of("acpi"), Xml.of("apic"));
    // The boot loader of some cloud images fails without a display adapter.
    devices.ensure("video/model").set({ type: "vga" });
  }
  if (machine?.includes("q35") || (arch === "aarch64" && machine?.startsWith("virt"))) {
    const { disks = [], interfaces = [], filesystems = [], hostDevices = [] } = inputs;
    const index = BUILT_IN_PORTS + [...disks, ...interfaces, ...filesystems, ...hostDevices].length + SPARE_PORTS;
    // libvirt fills in the ports below this one.
    devices.add(
      Xml.of("controller", { type: "pci", index: 0, model: "pcie-root" }),
      Xml.of("controller", { type: "pci", index, model: "pcie-root-port" }),
    );
  }
  return {
    xml,
    notes: domainNotes.parse({ defaults: DEFAULTS, creating: true }),
    volumeIds: {},
    backing: {},
    networkIds: {},
  };
}
