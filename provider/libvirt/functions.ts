import { z } from "zod";
import { defineFunction } from "../core/resource/contract";
import { ProviderError } from "../core/runtime/errors";
import { object, optional, required } from "../core/schema/fields";
import { capabilitiesOf } from "./client/capabilities";
import { objectName } from "./client/fields";
import { onHost } from "./client/host";
import { deviceInfo, devicesOf, FIRMWARE, firmwareOf } from "./host-hardware";
import { firstAddresses, readAddresses } from "./resources/domain/addresses";
import { ADDRESS_SOURCES } from "./resources/domain/interface-inputs";
import { loadDomain, lookUpDomain } from "./resources/domain/load";
import { macOf } from "./resources/domain/xml/interfaces";

/** libvirt packs "9.0.1" as 9000001. */
const version = (packed: number) => [1e6, 1e3, 1].map((unit) => Math.floor(packed / unit) % 1000).join(".");

export const getHostInfo = defineFunction({
  token: "baremetal:libvirt:getHostInfo",
  description: "What the libvirt host is and has.",
  inputs: {},
  outputs: {
    hostname: required(z.string(), "Its host name."),
    arch: required(z.string(), "Its architecture."),
    cpus: required(z.int(), "Its logical CPUs."),
    memory: required(z.number(), "Its memory, in bytes."),
    freeMemory: required(z.number(), "Its free memory, in bytes."),
    kvm: required(z.boolean(), "Whether it can run guests under KVM."),
    machines: required(z.array(z.string()), "The machine types for its own architecture."),
    firmware: required(
      z.array(z.enum(FIRMWARE)),
      'The firmware that it has for guests of its own architecture. "uefi-secure" is UEFI that can do `secureBoot`.',
    ),
    devices: required(
      z.array(deviceInfo),
      "Its PCI, USB and mediated devices. Empty if libvirt's node device driver is not installed or not running.",
    ),
    libvirtVersion: required(z.string(), 'Such as "9.0.0".'),
    qemuVersion: required(z.string(), 'Such as "7.2.0".'),
  },
  invoke: (_, operation) =>
    onHost(operation, async (host) => {
      const [{ arch, guests }, hostname, { cpus, memoryKiB }, freeMemory, libvirt, qemu] = await Promise.all([
        capabilitiesOf(host),
        host.call("hostname"),
        host.call("nodeInfo"),
        host.call("freeMemory"),
        host.call("libraryVersion"),
        host.call("hypervisorVersion"),
      ]);
      const { kvm = false, machines = [] } = guests.find((guest) => guest.arch === arch) ?? {};
      const versions = { libvirtVersion: version(libvirt), qemuVersion: version(qemu) };
      const [firmware, devices] = await Promise.all([firmwareOf(host, arch, machines), devicesOf(host)]);
      const memory = memoryKiB * 1024;
      return { hostname, arch, cpus, memory, freeMemory, kvm, machines, firmware, devices, ...versions };
    }),
});

export const getDomainAddresses = defineFunction({
  token: "baremetal:libvirt:getDomainAddresses",
  description: "The addresses that a domain has now. It does not wait for any.",
  inputs: {
    domain: optional(objectName, "The domain's name or UUID."),
    name: optional(objectName, "Another spelling of `domain`."),
    source: optional(z.enum(ADDRESS_SOURCES), "Where to look. By default, in each of these until one knows."),
  },
  outputs: {
    ipv4: optional(z.string(), "The first IPv4 address."),
    ipv6: optional(z.string(), "The first IPv6 address that is not link-local."),
    interfaces: required(
      z.array(
        object("InterfaceAddresses", {
          mac: required(z.string(), "The interface's MAC address."),
          addresses: required(z.array(z.string()), "Its addresses. A domain that is shut off has none."),
        }),
      ),
      "Every interface.",
    ),
  },
  invoke: ({ name, domain = name, source = "any" as const }, operation) =>
    onHost(operation, async (host) => {
      if (!domain) throw new ProviderError("getDomainAddresses needs `domain`: a name or UUID.");
      const found = await loadDomain(host, await lookUpDomain(host, domain));
      if (!found)
        throw new ProviderError(
          `There is no domain ${domain}. \`virsh list --all\` shows the domains of the libvirt host.`,
        );
      const macs = (found.live ?? found.xml).all("devices/interface").map(macOf);
      const sources = Object.fromEntries(macs.map((mac) => [mac, source]));
      const fail = (error: Error) => {
        throw error;
      };
      const addresses = found.live ? await readAddresses(host, found, found.live, sources, fail) : {};
      const interfaces = macs.map((mac) => ({ mac, addresses: addresses[mac] ?? [] }));
      return { ...firstAddresses(interfaces.flatMap((one) => one.addresses)), interfaces };
    }),
});
