import { isIPv4 } from "node:net";
import { z } from "zod";
import { object, optional, required } from "../../../core/schema/fields";
import { mac, parseMac } from "../../../core/schema/mac";
import { fragmentOf } from "../../client/extra-xml";
import { line, objectName } from "../../client/fields";
import { deviceName } from "../network/inputs";
import { hostname, ipAddress } from "../network/ip";

export const ADDRESS_SOURCES = ["lease", "agent", "arp"] as const;

export const direct = object("Direct", {
  device: required(deviceName, "The host's network device."),
  mode: optional(z.enum(["bridge", "vepa", "private", "passthrough"]), 'The macvtap mode. Defaults to "bridge".'),
});

export type Direct = z.output<typeof direct>;

export const asDirect = (value: string | Direct) => (typeof value === "string" ? { device: value } : value);

const vlanId = z.int().min(1).max(4094);

const trunk = object(
  "VlanTrunk",
  {
    trunk: required(z.array(vlanId).min(1), "The VLANs that the guest sees, tagged."),
    native: optional(vlanId, "The VLAN of the trunk that the guest sees untagged."),
  },
  ({ trunk, native }, complain) => {
    if (new Set(trunk).size < trunk.length) complain("trunk", "lists a VLAN twice");
    if (native && !trunk.includes(native)) complain("native", "must be listed in trunk");
  },
);

export const networkInterface = object(
  "Interface",
  {
    network: optional(objectName, "The name or UUID of a libvirt network."),
    bridge: optional(deviceName, "A bridge of the host, in place of `network`."),
    direct: optional(
      z.union([deviceName, direct]),
      "A network device of the host to share through macvtap, in place of `network`. The host cannot reach the guest through it.",
      { canonical: asDirect },
    ),
    user: optional(z.boolean(), "QEMU's own NAT, which needs no privileges, in place of `network`.", {
      default: false,
    }),
    openvswitch: optional(z.boolean(), "Whether `bridge` is an Open vSwitch bridge.", { default: false }),
    vlan: optional(
      z.union([vlanId, trunk]),
      "The VLAN that the host puts it on, or a trunk of several. A Linux bridge needs libvirt 11 for this; Open vSwitch does not.",
    ),
    mac: optional(mac, "Its MAC address. One is chosen otherwise, and kept through edits."),
    model: optional(line, 'The device that the guest sees. Defaults to "virtio".'),
    ip: optional(ipAddress, "An IPv4 address to reserve for it in the network's DHCP server.", { optIn: true }),
    hostname: optional(
      hostname,
      "A name for it in the network's DHCP and DNS. Without `ip`, a free address is reserved.",
      { optIn: true },
    ),
    waitForIp: optional(
      z.union([z.boolean(), z.enum(ADDRESS_SOURCES)], 'must be true, false, "lease", "agent" or "arp"'),
      'Waits until a running guest has an address here, as told by a DHCP "lease", the guest "agent" or the host\'s "arp" table; `true` takes whichever knows first.',
      { local: true },
    ),
    extraXml: optional(fragmentOf("interface"), "XML to merge into this `<interface>`, such as `<mtu size='9000'/>`."),
  },
  ({ network, bridge, direct, user, openvswitch, vlan, mac, ip, hostname, waitForIp }, complain) => {
    if ([network, bridge, direct, user].filter(Boolean).length !== 1) {
      complain("network", "or bridge is required, or else direct or user, but only one");
    }
    if (mac && Number.parseInt(parseMac(mac), 16) % 2 === 1) {
      complain("mac", "is a multicast address; its first byte must be even");
    }
    if (openvswitch && !bridge) complain("openvswitch", "needs `bridge`; for a network, set it on the Network");
    if (vlan && (user || (direct && asDirect(direct).mode !== "passthrough"))) {
      complain("vlan", 'needs a bridge, a network, or direct in mode "passthrough"');
    }
    if (ip && !isIPv4(ip)) complain("ip", "must be an IPv4 address, since DHCPv6 does not go by MAC");
    if (!network && (ip || hostname))
      complain(ip ? "ip" : "hostname", "needs a libvirt network, not a bridge or device");
    if (bridge && waitForIp === "lease") complain("waitForIp", 'cannot be "lease" on a bridge; use "agent" or "arp"');
    if ((direct || user) && (waitForIp === "lease" || waitForIp === "arp")) {
      complain(
        "waitForIp",
        `cannot be "${waitForIp}" here, where the host sees none of the guest's traffic; use "agent"`,
      );
    }
  },
);

export type Interface = z.output<typeof networkInterface>;
