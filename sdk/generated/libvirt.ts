// Generated from the definitions in provider/ by `npm run generate`. Do not edit.
import * as pulumi from "@pulumi/pulumi";
import { invoke, invokeOutput } from "../invoke";
import { requirePlugin } from "../plugin";
import { properties } from "../properties";
import { pauseStackTraces } from "../stack-traces";

export interface CpuArgs {
  /** How the model is chosen. */
  mode?: pulumi.Input<"host-passthrough" | "host-model" | "maximum" | "custom">;
  /** A named model, such as "EPYC". It implies mode "custom". */
  model?: pulumi.Input<string>;
  /** Sockets, cores and threads must multiply to the most vCPUs. */
  sockets?: pulumi.Input<number>;
  /** Cores in a socket. */
  cores?: pulumi.Input<number>;
  /** Threads in a core. */
  threads?: pulumi.Input<number>;
}

export interface DiskArgs {
  /** The id of a volume. */
  volume?: pulumi.Input<string>;
  /** A file or block device on the libvirt host, in place of `volume`. */
  path?: pulumi.Input<string>;
  /** The image format. Defaults to the volume's; for a file in no pool, "qcow2" if its name ends so, else "raw". */
  format?: pulumi.Input<string>;
  /** Defaults to "virtio" for a disk, and for a CD-ROM to a bus that the machine type has. */
  bus?: pulumi.Input<"virtio" | "scsi" | "sata" | "ide" | "usb">;
  /** The serial number that the guest sees. */
  serial?: pulumi.Input<string>;
  /** QEMU's cache mode. */
  cache?: pulumi.Input<"none" | "writethrough" | "writeback" | "directsync" | "unsafe">;
  /** XML to merge into this `<disk>`, such as `<driver io='native'/>`. */
  extraXml?: pulumi.Input<string>;
}

export interface InterfaceArgs {
  /** The name or UUID of a libvirt network. */
  network?: pulumi.Input<string>;
  /** A bridge of the host, in place of `network`. */
  bridge?: pulumi.Input<string>;
  /**
   * A network device of the host to share through macvtap, in place of `network`. The host cannot reach the guest
   * through it.
   */
  direct?: pulumi.Input<string | DirectArgs>;
  /** QEMU's own NAT, which needs no privileges, in place of `network`. Defaults to `false`. */
  user?: pulumi.Input<boolean>;
  /** Whether `bridge` is an Open vSwitch bridge. Defaults to `false`. */
  openvswitch?: pulumi.Input<boolean>;
  /**
   * The VLAN that the host puts it on, or a trunk of several. A Linux bridge needs libvirt 11 for this; Open
   * vSwitch does not.
   */
  vlan?: pulumi.Input<number | VlanTrunkArgs>;
  /** Its MAC address. One is chosen otherwise, and kept through edits. */
  mac?: pulumi.Input<string>;
  /** The device that the guest sees. Defaults to "virtio". */
  model?: pulumi.Input<string>;
  /** An IPv4 address to reserve for it in the network's DHCP server. */
  ip?: pulumi.Input<string>;
  /** A name for it in the network's DHCP and DNS. Without `ip`, a free address is reserved. */
  hostname?: pulumi.Input<string>;
  /**
   * Waits until a running guest has an address here, as told by a DHCP "lease", the guest "agent" or the host's
   * "arp" table; `true` takes whichever knows first.
   */
  waitForIp?: pulumi.Input<boolean | "lease" | "agent" | "arp">;
  /** XML to merge into this `<interface>`, such as `<mtu size='9000'/>`. */
  extraXml?: pulumi.Input<string>;
}

export interface DirectArgs {
  /** The host's network device. */
  device: pulumi.Input<string>;
  /** The macvtap mode. Defaults to "bridge". */
  mode?: pulumi.Input<"bridge" | "vepa" | "private" | "passthrough">;
}

export interface VlanTrunkArgs {
  /** The VLANs that the guest sees, tagged. */
  trunk: pulumi.Input<pulumi.Input<number>[]>;
  /** The VLAN of the trunk that the guest sees untagged. */
  native?: pulumi.Input<number>;
}

export interface FilesystemArgs {
  /** A folder on the libvirt host. */
  source: pulumi.Input<string>;
  /** The tag by which the guest mounts it, as in `mount -t virtiofs TAG /mnt`. */
  target: pulumi.Input<string>;
  /** How it is shared. Defaults to "virtiofs". */
  driver?: pulumi.Input<"virtiofs" | "9p">;
  /** Whether the guest may only read it. With virtiofs this needs libvirt 11. Defaults to `false`. */
  readOnly?: pulumi.Input<boolean>;
  /**
   * For 9p, how the guest's owners and modes are kept: in extended attributes ("mapped", the default), on the
   * files themselves ("passthrough"), or there as far as QEMU may ("squash").
   */
  accessMode?: pulumi.Input<"mapped" | "passthrough" | "squash">;
}

export interface HostDeviceArgs {
  /** A PCI address, as `lspci -D` prints it. The host's driver loses the device while the guest runs. */
  pci?: pulumi.Input<string>;
  /** A USB device, as `lsusb` prints it: by vendor and product ("046d:c52b"), or by bus and device number ("1.4"). */
  usb?: pulumi.Input<string>;
  /** The UUID of a mediated PCI device, such as a vGPU. */
  mdev?: pulumi.Input<string>;
}

export interface ConsoleArgs {
  /** A file on the libvirt host that gets all output. */
  logFile: pulumi.Input<string>;
}

export interface GraphicsArgs {
  /** The protocol. */
  type: pulumi.Input<"vnc" | "spice" | "none">;
  /** The host address to listen on. Defaults to loopback. */
  listen?: pulumi.Input<string>;
  /** A fixed port. Otherwise libvirt picks one. */
  port?: pulumi.Input<number>;
}

export interface ReadyWhenArgs {
  /** Whether to wait until cloud-init is done, and to fail with its error. The guest needs `qemu-guest-agent`. */
  cloudInit?: pulumi.Input<boolean>;
  /** A port that accepts connections once the machine is ready. */
  tcpPort?: pulumi.Input<number>;
  /** The host for `tcpPort`. Defaults to the guest's first address. */
  host?: pulumi.Input<string>;
  /** A URL that answers with a status below 400 once the machine is ready. */
  url?: pulumi.Input<string>;
  /** Whether to accept any certificate at `url`. */
  insecure?: pulumi.Input<boolean>;
  /** How long to wait after the guest has started and has its `waitForIp` addresses. Defaults to `"15m"`. */
  timeout?: pulumi.Input<string | number>;
}

export interface VolumePermissionsArgs {
  /** The user's numeric id. */
  owner?: pulumi.Input<number>;
  /** The group's numeric id. */
  group?: pulumi.Input<number>;
  /** Such as "0640". */
  mode?: pulumi.Input<string>;
}

export interface PoolSourceArgs {
  /** The LVM volume group, the ZFS pool or dataset, or the Ceph pool. */
  name?: pulumi.Input<string>;
  /** The NFS server, or Ceph's monitors. */
  hosts?: pulumi.Input<pulumi.Input<PoolHostArgs>[]>;
  /** The path that the NFS server exports. */
  dir?: pulumi.Input<string>;
  /** The device to mount, for an "fs" pool. */
  devices?: pulumi.Input<pulumi.Input<string>[]>;
  /** Such as "nfs", "cifs" or "xfs". */
  format?: pulumi.Input<string>;
  /** The login to Ceph or iSCSI. */
  auth?: pulumi.Input<PoolAuthArgs>;
}

export interface PoolHostArgs {
  /** A host name or address. */
  name: pulumi.Input<string>;
  /** The port, where it is not the protocol's own. */
  port?: pulumi.Input<number>;
}

export interface PoolAuthArgs {
  /** The Ceph user, without "client.", or the CHAP user. */
  username: pulumi.Input<string>;
  /** The UUID or the usage name of the libvirt secret that holds the key. The key itself stays on the host. */
  secret: pulumi.Input<string>;
}

export interface DhcpRangeArgs {
  /** The first address. */
  start: pulumi.Input<string>;
  /** The last address. */
  end: pulumi.Input<string>;
}

export interface DhcpHostArgs {
  /** The address to hand out. */
  ip: pulumi.Input<string>;
  /** The guest's MAC address. IPv4 only. */
  mac?: pulumi.Input<string>;
  /** The guest's host name. Without a MAC, the guest is known by this. */
  hostname?: pulumi.Input<string>;
}

export interface DnsHostArgs {
  /** The address that the names resolve to. */
  ip: pulumi.Input<string>;
  /** The names. */
  hostnames?: pulumi.Input<pulumi.Input<string>[]>;
  /** One name, in place of `hostnames`. */
  hostname?: pulumi.Input<string>;
}

export interface HostNetworkArgs {
  /** Ethernet interfaces, including the members of bonds. */
  interfaces: pulumi.Input<pulumi.Input<HostInterfaceArgs>[]>;
  /** Bonds of interfaces. */
  bonds?: pulumi.Input<pulumi.Input<HostBondArgs>[]>;
  /** Tagged VLANs. */
  vlans?: pulumi.Input<pulumi.Input<HostVlanArgs>[]>;
  /** Name resolution. */
  dns?: pulumi.Input<HostDnsArgs>;
}

export interface HostInterfaceArgs {
  /** The MAC address by which the interface is found. */
  mac?: pulumi.Input<string>;
  /** On metal, finds the interface in the node's inventory, in place of `mac`. */
  match?: pulumi.Input<NicRuleArgs>;
  /** The name to give the interface. Without `mac`, the name that the operating system gives it. */
  name?: pulumi.Input<string>;
  /** Whether to get an IPv4 address by DHCP. */
  dhcp4?: pulumi.Input<boolean>;
  /** Whether to get an IPv6 address by DHCPv6. */
  dhcp6?: pulumi.Input<boolean>;
  /** Whether to make an IPv6 address from router advertisements. */
  slaac?: pulumi.Input<boolean>;
  /** Static IPv4 and IPv6 addresses, such as "192.0.2.10/24". */
  addresses?: pulumi.Input<pulumi.Input<string>[]>;
  /** The default IPv4 router. */
  gateway4?: pulumi.Input<string>;
  /** The default IPv6 router. */
  gateway6?: pulumi.Input<string>;
  /** Further routes. */
  routes?: pulumi.Input<pulumi.Input<HostRouteArgs>[]>;
  /** The largest packet, in bytes. A bond, its members and its VLANs share one unless each gives its own. */
  mtu?: pulumi.Input<number>;
}

export interface NicRuleArgs {
  /** If true, matches a NIC that has a link. */
  carrier?: pulumi.Input<boolean>;
  /** If true, matches the fastest NIC that has a link. */
  fastest?: pulumi.Input<boolean>;
  /** Matches a NIC that is wired to this switch, according to LLDP. */
  switchName?: pulumi.Input<string>;
  /** Matches a NIC that is wired to this switch port, such as "Ethernet7", according to LLDP. */
  switchPort?: pulumi.Input<string>;
}

export interface HostRouteArgs {
  /** The network to reach, such as "10.0.0.0/8". */
  to: pulumi.Input<string>;
  /** The router. */
  via: pulumi.Input<string>;
  /** Of two routes to one network, the lower metric is used. */
  metric?: pulumi.Input<number>;
}

export interface HostBondArgs {
  /** The bond's name. On metal, cloud-init calls bonds bond0, bond1 and so on, in their order. */
  name: pulumi.Input<string>;
  /** The names or MACs of some of `interfaces`. */
  members: pulumi.Input<pulumi.Input<string>[]>;
  /** How the members share the traffic. Defaults to `"active-backup"`. */
  mode?: pulumi.Input<
    "balance-rr" | "active-backup" | "balance-xor" | "broadcast" | "802.3ad" | "balance-tlb" | "balance-alb"
  >;
  /** How often the members' links are checked, in milliseconds. Defaults to `100`. */
  miimon?: pulumi.Input<number>;
  /** How often the switch is asked for LACP packets, in mode 802.3ad. */
  lacpRate?: pulumi.Input<"slow" | "fast">;
  /** What picks the member that sends a packet. */
  hashPolicy?: pulumi.Input<"layer2" | "layer2+3" | "layer3+4" | "encap2+3" | "encap3+4">;
  /** Whether to get an IPv4 address by DHCP. */
  dhcp4?: pulumi.Input<boolean>;
  /** Whether to get an IPv6 address by DHCPv6. */
  dhcp6?: pulumi.Input<boolean>;
  /** Whether to make an IPv6 address from router advertisements. */
  slaac?: pulumi.Input<boolean>;
  /** Static IPv4 and IPv6 addresses, such as "192.0.2.10/24". */
  addresses?: pulumi.Input<pulumi.Input<string>[]>;
  /** The default IPv4 router. */
  gateway4?: pulumi.Input<string>;
  /** The default IPv6 router. */
  gateway6?: pulumi.Input<string>;
  /** Further routes. */
  routes?: pulumi.Input<pulumi.Input<HostRouteArgs>[]>;
  /** The largest packet, in bytes. A bond, its members and its VLANs share one unless each gives its own. */
  mtu?: pulumi.Input<number>;
}

export interface HostVlanArgs {
  /** The VLAN's tag. */
  id: pulumi.Input<number>;
  /** The name or MAC of the interface or bond that carries the VLAN. */
  link: pulumi.Input<string>;
  /** Whether to get an IPv4 address by DHCP. */
  dhcp4?: pulumi.Input<boolean>;
  /** Whether to get an IPv6 address by DHCPv6. */
  dhcp6?: pulumi.Input<boolean>;
  /** Whether to make an IPv6 address from router advertisements. */
  slaac?: pulumi.Input<boolean>;
  /** Static IPv4 and IPv6 addresses, such as "192.0.2.10/24". */
  addresses?: pulumi.Input<pulumi.Input<string>[]>;
  /** The default IPv4 router. */
  gateway4?: pulumi.Input<string>;
  /** The default IPv6 router. */
  gateway6?: pulumi.Input<string>;
  /** Further routes. */
  routes?: pulumi.Input<pulumi.Input<HostRouteArgs>[]>;
  /** The largest packet, in bytes. A bond, its members and its VLANs share one unless each gives its own. */
  mtu?: pulumi.Input<number>;
}

export interface HostDnsArgs {
  /** Name servers. */
  servers?: pulumi.Input<pulumi.Input<string>[]>;
  /** Domains to search. */
  search?: pulumi.Input<pulumi.Input<string>[]>;
}

export interface HostDeviceInfo {
  /** Its kind. The field of that name is what a Domain's `hostDevices` takes. */
  type: "pci" | "usb" | "mdev";
  /** Its PCI address, such as "0000:01:00.0". */
  pci?: string;
  /** Its USB bus and device number, such as "1.4". */
  usb?: string;
  /** The UUID of a mediated device. */
  mdev?: string;
  /** Such as "10de". */
  vendorId?: string;
  /** Such as "2204". */
  productId?: string;
  /** The vendor's name, if the host knows it. */
  vendor?: string;
  /** The product's name, if the host knows it, or a mediated device's type. */
  product?: string;
  /** Its PCI class, subclass and interface, such as "030000" for a display adapter. */
  pciClass?: string;
  /** The host's driver that has it now, such as "vfio-pci". */
  driver?: string;
  /** Its IOMMU group. A PCI device that has none cannot be passed through. */
  iommuGroup?: number;
  /** The NUMA node that it is attached to. */
  numaNode?: number;
}

export interface InterfaceAddresses {
  /** The interface's MAC address. */
  mac: string;
  /** Its addresses. A domain that is shut off has none. */
  addresses: string[];
}

export interface Cpu {
  /** How the model is chosen. */
  mode?: "host-passthrough" | "host-model" | "maximum" | "custom";
  /** A named model, such as "EPYC". It implies mode "custom". */
  model?: string;
  /** Sockets, cores and threads must multiply to the most vCPUs. */
  sockets?: number;
  /** Cores in a socket. */
  cores?: number;
  /** Threads in a core. */
  threads?: number;
}

export interface Disk {
  /** The id of a volume. */
  volume?: string;
  /** A file or block device on the libvirt host, in place of `volume`. */
  path?: string;
  /** The image format. Defaults to the volume's; for a file in no pool, "qcow2" if its name ends so, else "raw". */
  format?: string;
  /** Defaults to "virtio" for a disk, and for a CD-ROM to a bus that the machine type has. */
  bus?: "virtio" | "scsi" | "sata" | "ide" | "usb";
  /** The serial number that the guest sees. */
  serial?: string;
  /** QEMU's cache mode. */
  cache?: "none" | "writethrough" | "writeback" | "directsync" | "unsafe";
  /** XML to merge into this `<disk>`, such as `<driver io='native'/>`. */
  extraXml?: string;
}

export interface Interface {
  /** The name or UUID of a libvirt network. */
  network?: string;
  /** A bridge of the host, in place of `network`. */
  bridge?: string;
  /**
   * A network device of the host to share through macvtap, in place of `network`. The host cannot reach the guest
   * through it.
   */
  direct?: string | Direct;
  /** QEMU's own NAT, which needs no privileges, in place of `network`. Defaults to `false`. */
  user?: boolean;
  /** Whether `bridge` is an Open vSwitch bridge. Defaults to `false`. */
  openvswitch?: boolean;
  /**
   * The VLAN that the host puts it on, or a trunk of several. A Linux bridge needs libvirt 11 for this; Open
   * vSwitch does not.
   */
  vlan?: number | VlanTrunk;
  /** Its MAC address. One is chosen otherwise, and kept through edits. */
  mac?: string;
  /** The device that the guest sees. Defaults to "virtio". */
  model?: string;
  /** An IPv4 address to reserve for it in the network's DHCP server. */
  ip?: string;
  /** A name for it in the network's DHCP and DNS. Without `ip`, a free address is reserved. */
  hostname?: string;
  /**
   * Waits until a running guest has an address here, as told by a DHCP "lease", the guest "agent" or the host's
   * "arp" table; `true` takes whichever knows first.
   */
  waitForIp?: boolean | "lease" | "agent" | "arp";
  /** XML to merge into this `<interface>`, such as `<mtu size='9000'/>`. */
  extraXml?: string;
}

export interface Direct {
  /** The host's network device. */
  device: string;
  /** The macvtap mode. Defaults to "bridge". */
  mode?: "bridge" | "vepa" | "private" | "passthrough";
}

export interface VlanTrunk {
  /** The VLANs that the guest sees, tagged. */
  trunk: number[];
  /** The VLAN of the trunk that the guest sees untagged. */
  native?: number;
}

export interface Filesystem {
  /** A folder on the libvirt host. */
  source: string;
  /** The tag by which the guest mounts it, as in `mount -t virtiofs TAG /mnt`. */
  target: string;
  /** How it is shared. Defaults to "virtiofs". */
  driver?: "virtiofs" | "9p";
  /** Whether the guest may only read it. With virtiofs this needs libvirt 11. Defaults to `false`. */
  readOnly?: boolean;
  /**
   * For 9p, how the guest's owners and modes are kept: in extended attributes ("mapped", the default), on the
   * files themselves ("passthrough"), or there as far as QEMU may ("squash").
   */
  accessMode?: "mapped" | "passthrough" | "squash";
}

export interface HostDevice {
  /** A PCI address, as `lspci -D` prints it. The host's driver loses the device while the guest runs. */
  pci?: string;
  /** A USB device, as `lsusb` prints it: by vendor and product ("046d:c52b"), or by bus and device number ("1.4"). */
  usb?: string;
  /** The UUID of a mediated PCI device, such as a vGPU. */
  mdev?: string;
}

export interface Console {
  /** A file on the libvirt host that gets all output. */
  logFile: string;
}

export interface Graphics {
  /** The protocol. */
  type: "vnc" | "spice" | "none";
  /** The host address to listen on. Defaults to loopback. */
  listen?: string;
  /** A fixed port. Otherwise libvirt picks one. */
  port?: number;
}

export interface ReadyWhen {
  /** Whether to wait until cloud-init is done, and to fail with its error. The guest needs `qemu-guest-agent`. */
  cloudInit?: boolean;
  /** A port that accepts connections once the machine is ready. */
  tcpPort?: number;
  /** The host for `tcpPort`. Defaults to the guest's first address. */
  host?: string;
  /** A URL that answers with a status below 400 once the machine is ready. */
  url?: string;
  /** Whether to accept any certificate at `url`. */
  insecure?: boolean;
  /** How long to wait after the guest has started and has its `waitForIp` addresses. Defaults to `"15m"`. */
  timeout?: string | number;
}

export interface VolumePermissions {
  /** The user's numeric id. */
  owner?: number;
  /** The group's numeric id. */
  group?: number;
  /** Such as "0640". */
  mode?: string;
}

export interface PoolSource {
  /** The LVM volume group, the ZFS pool or dataset, or the Ceph pool. */
  name?: string;
  /** The NFS server, or Ceph's monitors. */
  hosts?: PoolHost[];
  /** The path that the NFS server exports. */
  dir?: string;
  /** The device to mount, for an "fs" pool. */
  devices?: string[];
  /** Such as "nfs", "cifs" or "xfs". */
  format?: string;
  /** The login to Ceph or iSCSI. */
  auth?: PoolAuth;
}

export interface PoolHost {
  /** A host name or address. */
  name: string;
  /** The port, where it is not the protocol's own. */
  port?: number;
}

export interface PoolAuth {
  /** The Ceph user, without "client.", or the CHAP user. */
  username: string;
  /** The UUID or the usage name of the libvirt secret that holds the key. The key itself stays on the host. */
  secret: string;
}

export interface DhcpRange {
  /** The first address. */
  start: string;
  /** The last address. */
  end: string;
}

export interface DhcpHost {
  /** The address to hand out. */
  ip: string;
  /** The guest's MAC address. IPv4 only. */
  mac?: string;
  /** The guest's host name. Without a MAC, the guest is known by this. */
  hostname?: string;
}

export interface DnsHost {
  /** The address that the names resolve to. */
  ip: string;
  /** The names. */
  hostnames?: string[];
  /** One name, in place of `hostnames`. */
  hostname?: string;
}

export interface HostNetwork {
  /** Ethernet interfaces, including the members of bonds. */
  interfaces: HostInterface[];
  /** Bonds of interfaces. */
  bonds?: HostBond[];
  /** Tagged VLANs. */
  vlans?: HostVlan[];
  /** Name resolution. */
  dns?: HostDns;
}

export interface HostInterface {
  /** The MAC address by which the interface is found. */
  mac?: string;
  /** On metal, finds the interface in the node's inventory, in place of `mac`. */
  match?: NicRule;
  /** The name to give the interface. Without `mac`, the name that the operating system gives it. */
  name?: string;
  /** Whether to get an IPv4 address by DHCP. */
  dhcp4?: boolean;
  /** Whether to get an IPv6 address by DHCPv6. */
  dhcp6?: boolean;
  /** Whether to make an IPv6 address from router advertisements. */
  slaac?: boolean;
  /** Static IPv4 and IPv6 addresses, such as "192.0.2.10/24". */
  addresses?: string[];
  /** The default IPv4 router. */
  gateway4?: string;
  /** The default IPv6 router. */
  gateway6?: string;
  /** Further routes. */
  routes?: HostRoute[];
  /** The largest packet, in bytes. A bond, its members and its VLANs share one unless each gives its own. */
  mtu?: number;
}

export interface NicRule {
  /** If true, matches a NIC that has a link. */
  carrier?: boolean;
  /** If true, matches the fastest NIC that has a link. */
  fastest?: boolean;
  /** Matches a NIC that is wired to this switch, according to LLDP. */
  switchName?: string;
  /** Matches a NIC that is wired to this switch port, such as "Ethernet7", according to LLDP. */
  switchPort?: string;
}

export interface HostRoute {
  /** The network to reach, such as "10.0.0.0/8". */
  to: string;
  /** The router. */
  via: string;
  /** Of two routes to one network, the lower metric is used. */
  metric?: number;
}

export interface HostBond {
  /** The bond's name. On metal, cloud-init calls bonds bond0, bond1 and so on, in their order. */
  name: string;
  /** The names or MACs of some of `interfaces`. */
  members: string[];
  /** How the members share the traffic. Defaults to `"active-backup"`. */
  mode?: "balance-rr" | "active-backup" | "balance-xor" | "broadcast" | "802.3ad" | "balance-tlb" | "balance-alb";
  /** How often the members' links are checked, in milliseconds. Defaults to `100`. */
  miimon?: number;
  /** How often the switch is asked for LACP packets, in mode 802.3ad. */
  lacpRate?: "slow" | "fast";
  /** What picks the member that sends a packet. */
  hashPolicy?: "layer2" | "layer2+3" | "layer3+4" | "encap2+3" | "encap3+4";
  /** Whether to get an IPv4 address by DHCP. */
  dhcp4?: boolean;
  /** Whether to get an IPv6 address by DHCPv6. */
  dhcp6?: boolean;
  /** Whether to make an IPv6 address from router advertisements. */
  slaac?: boolean;
  /** Static IPv4 and IPv6 addresses, such as "192.0.2.10/24". */
  addresses?: string[];
  /** The default IPv4 router. */
  gateway4?: string;
  /** The default IPv6 router. */
  gateway6?: string;
  /** Further routes. */
  routes?: HostRoute[];
  /** The largest packet, in bytes. A bond, its members and its VLANs share one unless each gives its own. */
  mtu?: number;
}

export interface HostVlan {
  /** The VLAN's tag. */
  id: number;
  /** The name or MAC of the interface or bond that carries the VLAN. */
  link: string;
  /** Whether to get an IPv4 address by DHCP. */
  dhcp4?: boolean;
  /** Whether to get an IPv6 address by DHCPv6. */
  dhcp6?: boolean;
  /** Whether to make an IPv6 address from router advertisements. */
  slaac?: boolean;
  /** Static IPv4 and IPv6 addresses, such as "192.0.2.10/24". */
  addresses?: string[];
  /** The default IPv4 router. */
  gateway4?: string;
  /** The default IPv6 router. */
  gateway6?: string;
  /** Further routes. */
  routes?: HostRoute[];
  /** The largest packet, in bytes. A bond, its members and its VLANs share one unless each gives its own. */
  mtu?: number;
}

export interface HostDns {
  /** Name servers. */
  servers?: string[];
  /** Domains to search. */
  search?: string[];
}

export interface DomainArgs {
  /** The domain's name. Defaults to the Pulumi name. */
  name?: pulumi.Input<string>;
  /** Its memory, such as "2GiB". A new domain gets 1 GiB. */
  memory?: pulumi.Input<string | number>;
  /** How far `memory` can grow without a restart. Defaults to `memory`. */
  maxMemory?: pulumi.Input<string | number>;
  /** Its virtual CPUs. A new domain gets one. */
  vcpus?: pulumi.Input<number>;
  /** How far `vcpus` can grow without a restart. Defaults to `vcpus`. */
  maxVcpus?: pulumi.Input<number>;
  /**
   * A mode such as "host-model", a model's name, or both with a topology. Under KVM a new domain gets
   * "host-passthrough"; emulated, "maximum" on x86 and "cortex-a57" on aarch64.
   */
  cpu?: pulumi.Input<string | CpuArgs>;
  /** A new domain uses "kvm" where the host has it, and otherwise "qemu", which emulates. */
  type?: pulumi.Input<"kvm" | "qemu">;
  /** The guest's architecture. Defaults to the host's. */
  arch?: pulumi.Input<string>;
  /** The machine type. A new domain gets "q35" on x86 and "virt" on ARM and RISC-V. */
  machine?: pulumi.Input<string>;
  /** How it boots: "bios" or "uefi" (also spelt "efi"). A new aarch64 domain with no `kernel` gets "uefi". */
  firmware?: pulumi.Input<"bios" | "uefi" | "efi">;
  /** Whether UEFI enforces secure boot, with the distribution's keys. It implies UEFI. Defaults to `false`. */
  secureBoot?: pulumi.Input<boolean>;
  /**
   * Lets a change of `secureBoot` discard the guest's UEFI variables, which hold its keys and boot entries.
   * Defaults to `false`.
   */
  resetNvram?: pulumi.Input<boolean>;
  /** Whether it has an emulated TPM 2.0, which needs swtpm on the host. Defaults to `false`. */
  tpm?: pulumi.Input<boolean>;
  /** Its disks; the first boots. Disks that others attach are left alone. */
  disks?: pulumi.Input<pulumi.Input<DiskArgs>[]>;
  /** Its CD-ROMs. */
  cdroms?: pulumi.Input<pulumi.Input<DiskArgs>[]>;
  /** The id of a `CloudInitDisk`, to attach as a CD-ROM. */
  cloudInit?: pulumi.Input<string>;
  /**
   * The id or path of a volume that holds an Ignition config. The JSON itself is accepted only for a domain that
   * has it already, since it would be on QEMU's command line.
   */
  ignition?: pulumi.Input<string>;
  /**
   * What to boot from, in order: "hd" (also spelt "disk"), "cdrom", "network". A new domain tries its disk, then
   * its `cdroms`.
   */
  bootOrder?: pulumi.Input<pulumi.Input<"hd" | "disk" | "cdrom" | "network">[]>;
  /** A kernel to boot directly: a path on the libvirt host, or a volume's id. */
  kernel?: pulumi.Input<string>;
  /** The initial RAM disk for `kernel`. */
  initrd?: pulumi.Input<string>;
  /** The command line for `kernel`. */
  cmdline?: pulumi.Input<string>;
  /** Its network interfaces. Those that others attach are left alone. */
  interfaces?: pulumi.Input<pulumi.Input<InterfaceArgs>[]>;
  /** Folders of the host to share with it. */
  filesystems?: pulumi.Input<pulumi.Input<FilesystemArgs>[]>;
  /** Devices of the host to pass through to it. */
  hostDevices?: pulumi.Input<pulumi.Input<HostDeviceArgs>[]>;
  /** Whether it has a serial console for `virsh console`, and where that is logged. A new domain has one. */
  console?: pulumi.Input<boolean | ConsoleArgs>;
  /** A display: "vnc", "spice" or "none", or one with its address. A new domain has none. */
  graphics?: pulumi.Input<"vnc" | "spice" | "none" | GraphicsArgs>;
  /** XML to merge into the definition, such as `<watchdog model='i6300esb'/>`. */
  extraXml?: pulumi.Input<string>;
  /** Whether it starts with the host. Defaults to `false`. */
  autostart?: pulumi.Input<boolean>;
  /** Whether it runs. If unset, a domain that the stack created is kept running, and any other is left as it is. */
  running?: pulumi.Input<boolean>;
  /**
   * When the guest counts as up. A create, an update and a re-image of a running guest wait for that, and so do
   * dependants.
   */
  readyWhen?: pulumi.Input<ReadyWhenArgs>;
  /** Whether to restart the guest for an edit that cannot be applied live. Defaults to `false`. */
  restartOnChange?: pulumi.Input<boolean>;
  /** How long a guest gets to shut down before it is powered off, also when it is deleted. Defaults to `"60s"`. */
  shutdownTimeout?: pulumi.Input<string | number>;
  /**
   * Leaves power, boot order and CD-ROMs to a virtual BMC. The domain is created shut off; `running`, `bootOrder`
   * and `cdroms` count only then. Defaults to `false`.
   */
  managedByBmc?: pulumi.Input<boolean>;
  /**
   * Whether to take on an existing domain: "unowned" unless another stack owns it, "never", or "always". Defaults
   * to the provider's `adopt`.
   */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /**
   * What deleting the resource does: "delete" the domain, or "release" it and leave it as it is. By default, what
   * the stack created or imported is deleted, and what it adopted is released.
   */
  onDelete?: pulumi.Input<"delete" | "release">;
}

/** A virtual machine. Edits are made in place, live where libvirt can, and never restart the guest unasked. */
export class Domain extends pulumi.CustomResource {
  static readonly __pulumiType = "baremetal:libvirt:Domain";

  /** Reads an existing domain without managing it. The id is: name or UUID. */
  static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): Domain {
    return new Domain(name, {} as DomainArgs, { ...opts, id });
  }

  static override isInstance(value: unknown): value is Domain {
    return (value as { __pulumiType?: string } | undefined)?.__pulumiType === Domain.__pulumiType;
  }

  /** The domain's name. */
  declare readonly name: pulumi.Output<string>;
  /** Its memory, such as "2GiB". A new domain gets 1 GiB. */
  declare readonly memory: pulumi.Output<string | number | undefined>;
  /** How far `memory` can grow without a restart. Defaults to `memory`. */
  declare readonly maxMemory: pulumi.Output<string | number | undefined>;
  /** Its virtual CPUs. A new domain gets one. */
  declare readonly vcpus: pulumi.Output<number | undefined>;
  /** How far `vcpus` can grow without a restart. Defaults to `vcpus`. */
  declare readonly maxVcpus: pulumi.Output<number | undefined>;
  /**
   * A mode such as "host-model", a model's name, or both with a topology. Under KVM a new domain gets
   * "host-passthrough"; emulated, "maximum" on x86 and "cortex-a57" on aarch64.
   */
  declare readonly cpu: pulumi.Output<string | Cpu | undefined>;
  /** A new domain uses "kvm" where the host has it, and otherwise "qemu", which emulates. */
  declare readonly type: pulumi.Output<"kvm" | "qemu" | undefined>;
  /** The guest's architecture. Defaults to the host's. */
  declare readonly arch: pulumi.Output<string | undefined>;
  /** The machine type. A new domain gets "q35" on x86 and "virt" on ARM and RISC-V. */
  declare readonly machine: pulumi.Output<string | undefined>;
  /** How it boots: "bios" or "uefi" (also spelt "efi"). A new aarch64 domain with no `kernel` gets "uefi". */
  declare readonly firmware: pulumi.Output<"bios" | "uefi" | "efi" | undefined>;
  /** Whether UEFI enforces secure boot, with the distribution's keys. It implies UEFI. Defaults to `false`. */
  declare readonly secureBoot: pulumi.Output<boolean | undefined>;
  /**
   * Lets a change of `secureBoot` discard the guest's UEFI variables, which hold its keys and boot entries.
   * Defaults to `false`.
   */
  declare readonly resetNvram: pulumi.Output<boolean | undefined>;
  /** Whether it has an emulated TPM 2.0, which needs swtpm on the host. Defaults to `false`. */
  declare readonly tpm: pulumi.Output<boolean | undefined>;
  /** Its disks; the first boots. Disks that others attach are left alone. */
  declare readonly disks: pulumi.Output<Disk[] | undefined>;
  /** Its CD-ROMs. */
  declare readonly cdroms: pulumi.Output<Disk[] | undefined>;
  /** The id of a `CloudInitDisk`, to attach as a CD-ROM. */
  declare readonly cloudInit: pulumi.Output<string | undefined>;
  /**
   * The id or path of a volume that holds an Ignition config. The JSON itself is accepted only for a domain that
   * has it already, since it would be on QEMU's command line.
   */
  declare readonly ignition: pulumi.Output<string | undefined>;
  /**
   * What to boot from, in order: "hd" (also spelt "disk"), "cdrom", "network". A new domain tries its disk, then
   * its `cdroms`.
   */
  declare readonly bootOrder: pulumi.Output<("hd" | "disk" | "cdrom" | "network")[] | undefined>;
  /** A kernel to boot directly: a path on the libvirt host, or a volume's id. */
  declare readonly kernel: pulumi.Output<string | undefined>;
  /** The initial RAM disk for `kernel`. */
  declare readonly initrd: pulumi.Output<string | undefined>;
  /** The command line for `kernel`. */
  declare readonly cmdline: pulumi.Output<string | undefined>;
  /** Its network interfaces. Those that others attach are left alone. */
  declare readonly interfaces: pulumi.Output<Interface[] | undefined>;
  /** Folders of the host to share with it. */
  declare readonly filesystems: pulumi.Output<Filesystem[] | undefined>;
  /** Devices of the host to pass through to it. */
  declare readonly hostDevices: pulumi.Output<HostDevice[] | undefined>;
  /** Whether it has a serial console for `virsh console`, and where that is logged. A new domain has one. */
  declare readonly console: pulumi.Output<boolean | Console | undefined>;
  /** A display: "vnc", "spice" or "none", or one with its address. A new domain has none. */
  declare readonly graphics: pulumi.Output<"vnc" | "spice" | "none" | Graphics | undefined>;
  /** XML to merge into the definition, such as `<watchdog model='i6300esb'/>`. */
  declare readonly extraXml: pulumi.Output<string | undefined>;
  /** Whether it starts with the host. Defaults to `false`. */
  declare readonly autostart: pulumi.Output<boolean | undefined>;
  /** Whether it runs. If unset, a domain that the stack created is kept running, and any other is left as it is. */
  declare readonly running: pulumi.Output<boolean | undefined>;
  /**
   * When the guest counts as up. A create, an update and a re-image of a running guest wait for that, and so do
   * dependants.
   */
  declare readonly readyWhen: pulumi.Output<ReadyWhen | undefined>;
  /** Whether to restart the guest for an edit that cannot be applied live. Defaults to `false`. */
  declare readonly restartOnChange: pulumi.Output<boolean | undefined>;
  /** How long a guest gets to shut down before it is powered off, also when it is deleted. Defaults to `"60s"`. */
  declare readonly shutdownTimeout: pulumi.Output<string | number | undefined>;
  /**
   * Leaves power, boot order and CD-ROMs to a virtual BMC. The domain is created shut off; `running`, `bootOrder`
   * and `cdroms` count only then. Defaults to `false`.
   */
  declare readonly managedByBmc: pulumi.Output<boolean | undefined>;
  /**
   * Whether to take on an existing domain: "unowned" unless another stack owns it, "never", or "always". Defaults
   * to the provider's `adopt`.
   */
  declare readonly adopt: pulumi.Output<"unowned" | "never" | "always" | undefined>;
  /**
   * What deleting the resource does: "delete" the domain, or "release" it and leave it as it is. By default, what
   * the stack created or imported is deleted, and what it adopted is released.
   */
  declare readonly onDelete: pulumi.Output<"delete" | "release" | undefined>;
  /** The domain's UUID, which is also its id. */
  declare readonly uuid: pulumi.Output<string>;
  /** Its power state. It is "restarting" if a run ended between the stop and the start of a restart. */
  declare readonly state: pulumi.Output<
    "unknown" | "running" | "blocked" | "paused" | "shutting down" | "shut off" | "crashed" | "suspended" | "restarting"
  >;
  /** The MAC of each interface, the declared ones first and in their order. */
  declare readonly macs: pulumi.Output<string[]>;
  /** The first IPv4 address, in the order of `macs`. Only `waitForIp` makes sure of one. */
  declare readonly ipv4: pulumi.Output<string | undefined>;
  /** The first IPv6 address that is not link-local. */
  declare readonly ipv6: pulumi.Output<string | undefined>;
  /** Every known address, by MAC. */
  declare readonly addresses: pulumi.Output<Record<string, string[]>>;
  /** The id of each attached volume, by its path. */
  declare readonly volumes: pulumi.Output<Record<string, string>>;
  /** The disk that the guest boots from, if the provider chose it from `disks`. */
  declare readonly bootDisk: pulumi.Output<string | undefined>;
  /** Whether an edit is stored, but waits for the guest to restart. */
  declare readonly pendingRestart: pulumi.Output<boolean>;
  /** Whether a stack created, adopted or imported it, according to its ownership mark. Absent while it has no mark. */
  declare readonly origin: pulumi.Output<"created" | "adopted" | "imported" | undefined>;

  constructor(name: string, args: DomainArgs = {}, opts?: pulumi.CustomResourceOptions) {
    const outputs = [
      "name",
      "memory",
      "maxMemory",
      "vcpus",
      "maxVcpus",
      "cpu",
      "type",
      "arch",
      "machine",
      "firmware",
      "secureBoot",
      "resetNvram",
      "tpm",
      "disks",
      "cdroms",
      "cloudInit",
      "ignition",
      "bootOrder",
      "kernel",
      "initrd",
      "cmdline",
      "interfaces",
      "filesystems",
      "hostDevices",
      "console",
      "graphics",
      "extraXml",
      "autostart",
      "running",
      "readyWhen",
      "restartOnChange",
      "shutdownTimeout",
      "managedByBmc",
      "adopt",
      "onDelete",
      "uuid",
      "state",
      "macs",
      "ipv4",
      "ipv6",
      "addresses",
      "volumes",
      "bootDisk",
      "pendingRestart",
      "origin",
    ];
    requirePlugin();
    const resume = pauseStackTraces();
    try {
      super(Domain.__pulumiType, name, properties(args, outputs, { ignition: true }), opts);
    } catch (error) {
      throw resume(error);
    }
    resume();
  }
}

export interface VolumeArgs {
  /** The volume's name, which in a directory pool is its file's name. Defaults to the Pulumi name. */
  name?: pulumi.Input<string>;
  /** The name or UUID of its pool. */
  pool: pulumi.Input<string>;
  /**
   * The size that a guest sees, such as "20GiB". It grows in place, under a running guest too, and never shrinks.
   * Defaults to that of the source or the base.
   */
  size?: pulumi.Input<string | number>;
  /**
   * The image format. A new empty volume is "qcow2", or "raw" if its name ends in .raw or .img. A source is never
   * converted.
   */
  format?: pulumi.Input<"qcow2" | "raw" | "iso" | "qcow" | "qed" | "vdi" | "vmdk" | "vpc">;
  /**
   * An image to upload: a file on the machine that runs Pulumi, or an http or https URL. One that is packed with
   * gzip, xz, bzip2 or zstd is unpacked.
   */
  source?: pulumi.Input<string>;
  /**
   * The SHA-256, SHA-512 or MD5 digest that the source has as it is published, or the URL of a list such as
   * SHA256SUMS that names the source's file.
   */
  checksum?: pulumi.Input<string>;
  /**
   * Whether a packed source is unpacked. Turn it off for a file that is read packed, such as an initrd. Defaults
   * to `true`.
   */
  unpack?: pulumi.Input<boolean>;
  /** The text of a small file, such as an Ignition config. At most 1 MiB. */
  content?: pulumi.Input<string>;
  /** The id or path of a volume of which this one is a full, independent copy. */
  cloneOf?: pulumi.Input<string>;
  /** The id or path of a volume on which this one is a copy-on-write overlay. */
  backingVolume?: pulumi.Input<string>;
  /**
   * What a changed `source`, `checksum`, `content`, `cloneOf` or `backingVolume` does: "fail", "defer" (keep the
   * data as it is), or "rebuild" (discard the data and make the volume anew). A rebuild restarts a running guest
   * whose `Domain` has `restartOnChange`, and is refused while any other guest uses the volume. Defaults to
   * `"fail"`.
   */
  onChange?: pulumi.Input<"fail" | "defer" | "rebuild">;
  /**
   * Changing this value discards the data and makes the volume anew, once, whatever `onChange` says. Adding or
   * removing it does not.
   */
  rebuildTrigger?: pulumi.Input<string | number>;
  /** The file's owner, group and mode. libvirt sets them only when it makes the volume. */
  permissions?: pulumi.Input<VolumePermissionsArgs>;
  /**
   * Whether to take on an existing volume: "unowned" unless another stack owns it, "never", or "always". Defaults
   * to the provider's `adopt`.
   */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /**
   * What deleting the resource does: "delete" the volume, or "release" it and leave it as it is. By default, what
   * the stack created or imported is deleted, and what it adopted is released.
   */
  onDelete?: pulumi.Input<"delete" | "release">;
}

/**
 * A disk image in a pool: empty, uploaded from a file or URL, given inline, or a copy of or an overlay on
 * another volume.
 */
export class Volume extends pulumi.CustomResource {
  static readonly __pulumiType = "baremetal:libvirt:Volume";

  /** Reads an existing volume without managing it. The id is: pool/name, or the volume's path; a file that was put there by hand needs `virsh pool-refresh` first. */
  static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): Volume {
    return new Volume(name, {} as VolumeArgs, { ...opts, id });
  }

  static override isInstance(value: unknown): value is Volume {
    return (value as { __pulumiType?: string } | undefined)?.__pulumiType === Volume.__pulumiType;
  }

  /** The volume's name, which in a directory pool is its file's name. */
  declare readonly name: pulumi.Output<string>;
  /** The name or UUID of its pool. */
  declare readonly pool: pulumi.Output<string>;
  /**
   * The size that a guest sees, such as "20GiB". It grows in place, under a running guest too, and never shrinks.
   * Defaults to that of the source or the base.
   */
  declare readonly size: pulumi.Output<string | number | undefined>;
  /**
   * The image format. A new empty volume is "qcow2", or "raw" if its name ends in .raw or .img. A source is never
   * converted.
   */
  declare readonly format: pulumi.Output<"qcow2" | "raw" | "iso" | "qcow" | "qed" | "vdi" | "vmdk" | "vpc" | undefined>;
  /**
   * An image to upload: a file on the machine that runs Pulumi, or an http or https URL. One that is packed with
   * gzip, xz, bzip2 or zstd is unpacked.
   */
  declare readonly source: pulumi.Output<string | undefined>;
  /**
   * The SHA-256, SHA-512 or MD5 digest that the source has as it is published, or the URL of a list such as
   * SHA256SUMS that names the source's file.
   */
  declare readonly checksum: pulumi.Output<string | undefined>;
  /**
   * Whether a packed source is unpacked. Turn it off for a file that is read packed, such as an initrd. Defaults
   * to `true`.
   */
  declare readonly unpack: pulumi.Output<boolean | undefined>;
  /** The text of a small file, such as an Ignition config. At most 1 MiB. */
  declare readonly content: pulumi.Output<string | undefined>;
  /** The id or path of a volume of which this one is a full, independent copy. */
  declare readonly cloneOf: pulumi.Output<string | undefined>;
  /** The id or path of a volume on which this one is a copy-on-write overlay. */
  declare readonly backingVolume: pulumi.Output<string | undefined>;
  /**
   * What a changed `source`, `checksum`, `content`, `cloneOf` or `backingVolume` does: "fail", "defer" (keep the
   * data as it is), or "rebuild" (discard the data and make the volume anew). A rebuild restarts a running guest
   * whose `Domain` has `restartOnChange`, and is refused while any other guest uses the volume. Defaults to
   * `"fail"`.
   */
  declare readonly onChange: pulumi.Output<"fail" | "defer" | "rebuild" | undefined>;
  /**
   * Changing this value discards the data and makes the volume anew, once, whatever `onChange` says. Adding or
   * removing it does not.
   */
  declare readonly rebuildTrigger: pulumi.Output<string | number | undefined>;
  /** The file's owner, group and mode. libvirt sets them only when it makes the volume. */
  declare readonly permissions: pulumi.Output<VolumePermissions | undefined>;
  /**
   * Whether to take on an existing volume: "unowned" unless another stack owns it, "never", or "always". Defaults
   * to the provider's `adopt`.
   */
  declare readonly adopt: pulumi.Output<"unowned" | "never" | "always" | undefined>;
  /**
   * What deleting the resource does: "delete" the volume, or "release" it and leave it as it is. By default, what
   * the stack created or imported is deleted, and what it adopted is released.
   */
  declare readonly onDelete: pulumi.Output<"delete" | "release" | undefined>;
  /** The volume's path on the libvirt host. */
  declare readonly path: pulumi.Output<string>;
  /** The size that a guest sees, in bytes. */
  declare readonly capacity: pulumi.Output<number>;
  /** The path of the file that it is an overlay on. */
  declare readonly backingPath: pulumi.Output<string | undefined>;
  /** False while an upload has not finished. */
  declare readonly complete: pulumi.Output<boolean>;
  /** Whether a deferred change waits for the next rebuild. */
  declare readonly rebuildPending: pulumi.Output<boolean>;

  constructor(name: string, args: VolumeArgs, opts?: pulumi.CustomResourceOptions) {
    const outputs = [
      "name",
      "pool",
      "size",
      "format",
      "source",
      "checksum",
      "unpack",
      "content",
      "cloneOf",
      "backingVolume",
      "onChange",
      "rebuildTrigger",
      "permissions",
      "adopt",
      "onDelete",
      "path",
      "capacity",
      "backingPath",
      "complete",
      "rebuildPending",
    ];
    requirePlugin();
    const resume = pauseStackTraces();
    try {
      super(Volume.__pulumiType, name, properties(args, outputs, { content: true }), opts);
    } catch (error) {
      throw resume(error);
    }
    resume();
  }
}

export interface PoolArgs {
  /** The pool's name. Defaults to the Pulumi name. */
  name?: pulumi.Input<string>;
  /**
   * The folder on the libvirt host, which is made if it is missing. Required for a new directory pool, and as the
   * mount point of an NFS pool.
   */
  path?: pulumi.Input<string>;
  /**
   * libvirt's pool type, such as "logical" (LVM), "zfs", "netfs" (NFS) or "rbd" (Ceph). Storage other than a
   * folder must exist already, and is never formatted or wiped. Defaults to `"dir"`.
   */
  type?: pulumi.Input<string>;
  /** Where a pool that is not a directory has its storage. */
  source?: pulumi.Input<PoolSourceArgs>;
  /** Whether the pool starts with the host. True for a new pool. */
  autostart?: pulumi.Input<boolean>;
  /** XML to merge into the definition, such as `<source>` or `<target><permissions>`. */
  extraXml?: pulumi.Input<string>;
  /**
   * Whether to take on an existing pool: "unowned" unless another stack owns it, "never", or "always". Defaults to
   * the provider's `adopt`.
   */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /**
   * What deleting the resource does: "delete" the pool, or "release" it and leave it as it is. By default, what
   * the stack created or imported is deleted, and what it adopted is released.
   */
  onDelete?: pulumi.Input<"delete" | "release">;
}

/** A libvirt storage pool, kept running. Deleting it never deletes a file that is still in it. */
export class Pool extends pulumi.CustomResource {
  static readonly __pulumiType = "baremetal:libvirt:Pool";

  /** Reads an existing pool without managing it. The id is: name or UUID. */
  static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): Pool {
    return new Pool(name, {} as PoolArgs, { ...opts, id });
  }

  static override isInstance(value: unknown): value is Pool {
    return (value as { __pulumiType?: string } | undefined)?.__pulumiType === Pool.__pulumiType;
  }

  /** The pool's name. */
  declare readonly name: pulumi.Output<string>;
  /**
   * The folder on the libvirt host, which is made if it is missing. Required for a new directory pool, and as the
   * mount point of an NFS pool.
   */
  declare readonly path: pulumi.Output<string | undefined>;
  /**
   * libvirt's pool type, such as "logical" (LVM), "zfs", "netfs" (NFS) or "rbd" (Ceph). Storage other than a
   * folder must exist already, and is never formatted or wiped. Defaults to `"dir"`.
   */
  declare readonly type: pulumi.Output<string | undefined>;
  /** Where a pool that is not a directory has its storage. */
  declare readonly source: pulumi.Output<PoolSource | undefined>;
  /** Whether the pool starts with the host. True for a new pool. */
  declare readonly autostart: pulumi.Output<boolean | undefined>;
  /** XML to merge into the definition, such as `<source>` or `<target><permissions>`. */
  declare readonly extraXml: pulumi.Output<string | undefined>;
  /**
   * Whether to take on an existing pool: "unowned" unless another stack owns it, "never", or "always". Defaults to
   * the provider's `adopt`.
   */
  declare readonly adopt: pulumi.Output<"unowned" | "never" | "always" | undefined>;
  /**
   * What deleting the resource does: "delete" the pool, or "release" it and leave it as it is. By default, what
   * the stack created or imported is deleted, and what it adopted is released.
   */
  declare readonly onDelete: pulumi.Output<"delete" | "release" | undefined>;
  /** The pool's UUID, which is also its id. */
  declare readonly uuid: pulumi.Output<string>;
  /** Whether the pool is running. */
  declare readonly active: pulumi.Output<boolean>;
  /** Whether a stack created, adopted or imported it, according to its ownership mark. Absent while it has no mark. */
  declare readonly origin: pulumi.Output<"created" | "adopted" | "imported" | undefined>;

  constructor(name: string, args: PoolArgs = {}, opts?: pulumi.CustomResourceOptions) {
    const outputs = [
      "name",
      "path",
      "type",
      "source",
      "autostart",
      "extraXml",
      "adopt",
      "onDelete",
      "uuid",
      "active",
      "origin",
    ];
    requirePlugin();
    const resume = pauseStackTraces();
    try {
      super(Pool.__pulumiType, name, properties(args, outputs, {}), opts);
    } catch (error) {
      throw resume(error);
    }
    resume();
  }
}

export interface NetworkArgs {
  /** The network's name. Defaults to the Pulumi name. */
  name?: pulumi.Input<string>;
  /**
   * How guests reach the outside: "nat" (the default for a new network), "route", "open" (routed, with no firewall
   * rules), "isolated" (not at all; also spelt "none"), or "bridge" (through a bridge that the host already has).
   */
  mode?: pulumi.Input<"nat" | "route" | "isolated" | "open" | "bridge" | "none">;
  /** IPv4 and IPv6 subnets, such as "10.0.0.0/24". The host takes the first address, or the one written. */
  cidrs?: pulumi.Input<pulumi.Input<string>[]>;
  /** The bridge device. libvirt chooses one, except in mode "bridge". */
  bridge?: pulumi.Input<string>;
  /** In mode "bridge", whether `bridge` is an Open vSwitch bridge. Defaults to `false`. */
  openvswitch?: pulumi.Input<boolean>;
  /**
   * In modes "nat" and "route", the only host device through which traffic may leave. In mode "bridge", a device
   * to share through macvtap, in place of `bridge`.
   */
  forwardDevice?: pulumi.Input<string>;
  /**
   * In mode "nat", whether IPv6 is masqueraded too, rather than routed. It is turned on for a network that gains a
   * private IPv6 subnet (fc00::/7).
   */
  natIpv6?: pulumi.Input<boolean>;
  /** The bridge's MTU. */
  mtu?: pulumi.Input<number>;
  /** Whether addresses are handed out from a range, in the first subnet of each family. True for a new network. */
  dhcp?: pulumi.Input<boolean>;
  /** The ranges to hand out. Defaults to the rest of the subnet. */
  dhcpRanges?: pulumi.Input<pulumi.Input<DhcpRangeArgs>[]>;
  /** Fixed addresses. Entries that others add are left alone. */
  dhcpHosts?: pulumi.Input<pulumi.Input<DhcpHostArgs>[]>;
  /** The DNS domain of its guests. */
  dnsDomain?: pulumi.Input<string>;
  /** Names that its DNS server resolves. Entries that others add are left alone. */
  dnsHosts?: pulumi.Input<pulumi.Input<DnsHostArgs>[]>;
  /** Lines for dnsmasq's configuration, such as "address=/apps.lab/10.0.0.5". */
  dnsmasqOptions?: pulumi.Input<pulumi.Input<string>[]>;
  /** Whether the network starts with the host. True for a new network. */
  autostart?: pulumi.Input<boolean>;
  /** XML to merge into the definition, such as `<route>` or `<dns><forwarder>`. */
  extraXml?: pulumi.Input<string>;
  /**
   * Whether to restart the network for an edit that needs it, even though that cuts its running guests off until
   * they restart. Defaults to `false`.
   */
  restartOnChange?: pulumi.Input<boolean>;
  /**
   * Whether to take on an existing network: "unowned" unless another stack owns it, "never", or "always". Defaults
   * to the provider's `adopt`.
   */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /**
   * What deleting the resource does: "delete" the network, or "release" it and leave it as it is. By default, what
   * the stack created or imported is deleted, and what it adopted is released.
   */
  onDelete?: pulumi.Input<"delete" | "release">;
}

/** A libvirt virtual network, kept running. DHCP and DNS entries change without a restart. */
export class Network extends pulumi.CustomResource {
  static readonly __pulumiType = "baremetal:libvirt:Network";

  /** Reads an existing network without managing it. The id is: name or UUID. */
  static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): Network {
    return new Network(name, {} as NetworkArgs, { ...opts, id });
  }

  static override isInstance(value: unknown): value is Network {
    return (value as { __pulumiType?: string } | undefined)?.__pulumiType === Network.__pulumiType;
  }

  /** The network's name. */
  declare readonly name: pulumi.Output<string>;
  /**
   * How guests reach the outside: "nat" (the default for a new network), "route", "open" (routed, with no firewall
   * rules), "isolated" (not at all; also spelt "none"), or "bridge" (through a bridge that the host already has).
   */
  declare readonly mode: pulumi.Output<"nat" | "route" | "isolated" | "open" | "bridge" | "none" | undefined>;
  /** IPv4 and IPv6 subnets, such as "10.0.0.0/24". The host takes the first address, or the one written. */
  declare readonly cidrs: pulumi.Output<string[] | undefined>;
  /** The bridge device. libvirt chooses one, except in mode "bridge". */
  declare readonly bridge: pulumi.Output<string | undefined>;
  /** In mode "bridge", whether `bridge` is an Open vSwitch bridge. Defaults to `false`. */
  declare readonly openvswitch: pulumi.Output<boolean | undefined>;
  /**
   * In modes "nat" and "route", the only host device through which traffic may leave. In mode "bridge", a device
   * to share through macvtap, in place of `bridge`.
   */
  declare readonly forwardDevice: pulumi.Output<string | undefined>;
  /**
   * In mode "nat", whether IPv6 is masqueraded too, rather than routed. It is turned on for a network that gains a
   * private IPv6 subnet (fc00::/7).
   */
  declare readonly natIpv6: pulumi.Output<boolean | undefined>;
  /** The bridge's MTU. */
  declare readonly mtu: pulumi.Output<number | undefined>;
  /** Whether addresses are handed out from a range, in the first subnet of each family. True for a new network. */
  declare readonly dhcp: pulumi.Output<boolean | undefined>;
  /** The ranges to hand out. Defaults to the rest of the subnet. */
  declare readonly dhcpRanges: pulumi.Output<DhcpRange[] | undefined>;
  /** Fixed addresses. Entries that others add are left alone. */
  declare readonly dhcpHosts: pulumi.Output<DhcpHost[] | undefined>;
  /** The DNS domain of its guests. */
  declare readonly dnsDomain: pulumi.Output<string | undefined>;
  /** Names that its DNS server resolves. Entries that others add are left alone. */
  declare readonly dnsHosts: pulumi.Output<DnsHost[] | undefined>;
  /** Lines for dnsmasq's configuration, such as "address=/apps.lab/10.0.0.5". */
  declare readonly dnsmasqOptions: pulumi.Output<string[] | undefined>;
  /** Whether the network starts with the host. True for a new network. */
  declare readonly autostart: pulumi.Output<boolean | undefined>;
  /** XML to merge into the definition, such as `<route>` or `<dns><forwarder>`. */
  declare readonly extraXml: pulumi.Output<string | undefined>;
  /**
   * Whether to restart the network for an edit that needs it, even though that cuts its running guests off until
   * they restart. Defaults to `false`.
   */
  declare readonly restartOnChange: pulumi.Output<boolean | undefined>;
  /**
   * Whether to take on an existing network: "unowned" unless another stack owns it, "never", or "always". Defaults
   * to the provider's `adopt`.
   */
  declare readonly adopt: pulumi.Output<"unowned" | "never" | "always" | undefined>;
  /**
   * What deleting the resource does: "delete" the network, or "release" it and leave it as it is. By default, what
   * the stack created or imported is deleted, and what it adopted is released.
   */
  declare readonly onDelete: pulumi.Output<"delete" | "release" | undefined>;
  /** The network's UUID, which is also its id. */
  declare readonly uuid: pulumi.Output<string>;
  /** Whether the network is running. */
  declare readonly active: pulumi.Output<boolean>;
  /** Whether an edit is stored, but waits for the network to restart. */
  declare readonly pendingRestart: pulumi.Output<boolean>;
  /** Whether a stack created, adopted or imported it, according to its ownership mark. Absent while it has no mark. */
  declare readonly origin: pulumi.Output<"created" | "adopted" | "imported" | undefined>;

  constructor(name: string, args: NetworkArgs = {}, opts?: pulumi.CustomResourceOptions) {
    const outputs = [
      "name",
      "mode",
      "cidrs",
      "bridge",
      "openvswitch",
      "forwardDevice",
      "natIpv6",
      "mtu",
      "dhcp",
      "dhcpRanges",
      "dhcpHosts",
      "dnsDomain",
      "dnsHosts",
      "dnsmasqOptions",
      "autostart",
      "extraXml",
      "restartOnChange",
      "adopt",
      "onDelete",
      "uuid",
      "active",
      "pendingRestart",
      "origin",
    ];
    requirePlugin();
    const resume = pauseStackTraces();
    try {
      super(Network.__pulumiType, name, properties(args, outputs, {}), opts);
    } catch (error) {
      throw resume(error);
    }
    resume();
  }
}

export interface CloudInitDiskArgs {
  /** The name of the seed's volume. Defaults to the Pulumi name. */
  name?: pulumi.Input<string>;
  /** The name or UUID of its pool. */
  pool: pulumi.Input<string>;
  /** The file `user-data`, such as a `#cloud-config` document. Defaults to `""`. */
  userData?: pulumi.Input<string>;
  /**
   * The file `meta-data`, in YAML or JSON. A new seed that has no `instance-id` gets its name as the id. An edit
   * keeps the seed's id unless it gives another, so cloud-init does not run again.
   */
  metaData?: pulumi.Input<string>;
  /** The file `network-config`. */
  networkConfig?: pulumi.Input<string>;
  /** The guest's network settings, in place of `networkConfig`. */
  network?: pulumi.Input<HostNetworkArgs>;
  /** The file `vendor-data`. */
  vendorData?: pulumi.Input<string>;
  /**
   * Whether to take on an existing cloud-init disk: "unowned" unless another stack owns it, "never", or "always".
   * Defaults to the provider's `adopt`.
   */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /**
   * What deleting the resource does: "delete" the cloud-init disk, or "release" it and leave it as it is. By
   * default, what the stack created or imported is deleted, and what it adopted is released.
   */
  onDelete?: pulumi.Input<"delete" | "release">;
}

/** A seed for cloud-init's NoCloud source, kept as a volume. An edit rewrites it under the same id and path. */
export class CloudInitDisk extends pulumi.CustomResource {
  static readonly __pulumiType = "baremetal:libvirt:CloudInitDisk";

  /** Reads an existing cloud-init disk without managing it. The id is: pool/name, or the volume's path; a file that was put there by hand needs `virsh pool-refresh` first. */
  static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): CloudInitDisk {
    return new CloudInitDisk(name, {} as CloudInitDiskArgs, { ...opts, id });
  }

  static override isInstance(value: unknown): value is CloudInitDisk {
    return (value as { __pulumiType?: string } | undefined)?.__pulumiType === CloudInitDisk.__pulumiType;
  }

  /** The name of the seed's volume. */
  declare readonly name: pulumi.Output<string>;
  /** The name or UUID of its pool. */
  declare readonly pool: pulumi.Output<string>;
  /** The file `user-data`, such as a `#cloud-config` document. Defaults to `""`. */
  declare readonly userData: pulumi.Output<string | undefined>;
  /**
   * The file `meta-data`, in YAML or JSON. A new seed that has no `instance-id` gets its name as the id. An edit
   * keeps the seed's id unless it gives another, so cloud-init does not run again.
   */
  declare readonly metaData: pulumi.Output<string | undefined>;
  /** The file `network-config`. */
  declare readonly networkConfig: pulumi.Output<string | undefined>;
  /** The guest's network settings, in place of `networkConfig`. */
  declare readonly network: pulumi.Output<HostNetwork | undefined>;
  /** The file `vendor-data`. */
  declare readonly vendorData: pulumi.Output<string | undefined>;
  /**
   * Whether to take on an existing cloud-init disk: "unowned" unless another stack owns it, "never", or "always".
   * Defaults to the provider's `adopt`.
   */
  declare readonly adopt: pulumi.Output<"unowned" | "never" | "always" | undefined>;
  /**
   * What deleting the resource does: "delete" the cloud-init disk, or "release" it and leave it as it is. By
   * default, what the stack created or imported is deleted, and what it adopted is released.
   */
  declare readonly onDelete: pulumi.Output<"delete" | "release" | undefined>;
  /** The seed's path on the libvirt host. */
  declare readonly path: pulumi.Output<string>;
  /** Whether the volume holds a whole seed. */
  declare readonly complete: pulumi.Output<boolean>;

  constructor(name: string, args: CloudInitDiskArgs, opts?: pulumi.CustomResourceOptions) {
    const outputs = [
      "name",
      "pool",
      "userData",
      "metaData",
      "networkConfig",
      "network",
      "vendorData",
      "adopt",
      "onDelete",
      "path",
      "complete",
    ];
    requirePlugin();
    const resume = pauseStackTraces();
    try {
      super(
        CloudInitDisk.__pulumiType,
        name,
        properties(args, outputs, { userData: true, networkConfig: true, vendorData: true }),
        opts,
      );
    } catch (error) {
      throw resume(error);
    }
    resume();
  }
}

export interface SnapshotArgs {
  /** The name or UUID of the domain. */
  domain: pulumi.Input<string>;
  /** The snapshot's name. A new name takes a new snapshot, and deletes the old one. Defaults to the Pulumi name. */
  name?: pulumi.Input<string>;
  /** A note on what the snapshot holds. */
  description?: pulumi.Input<string>;
  /**
   * Whether it holds the guest's memory. That of a running guest always does, and that of a stopped guest never;
   * setting this refuses the other kind.
   */
  memory?: pulumi.Input<boolean>;
  /**
   * Changing or adding this value rolls the guest back to the snapshot, once, and erases all that it wrote since.
   * Its value at a create, an adoption or an import does nothing.
   */
  revertTrigger?: pulumi.Input<string | number>;
  /**
   * Whether to take on an existing snapshot: "unowned" unless another stack owns it, "never", or "always".
   * Defaults to the provider's `adopt`.
   */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /**
   * What deleting the resource does: "delete" the snapshot, or "release" it and leave it as it is. By default,
   * what the stack created or imported is deleted, and what it adopted is released.
   */
  onDelete?: pulumi.Input<"delete" | "release">;
}

/** An internal snapshot of a stopped or running guest, to which `revertTrigger` rolls the guest back. */
export class Snapshot extends pulumi.CustomResource {
  static readonly __pulumiType = "baremetal:libvirt:Snapshot";

  /** Reads an existing snapshot without managing it. The id is: domain/name, with the domain's name or UUID. */
  static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): Snapshot {
    return new Snapshot(name, {} as SnapshotArgs, { ...opts, id });
  }

  static override isInstance(value: unknown): value is Snapshot {
    return (value as { __pulumiType?: string } | undefined)?.__pulumiType === Snapshot.__pulumiType;
  }

  /** The name or UUID of the domain. */
  declare readonly domain: pulumi.Output<string>;
  /** The snapshot's name. A new name takes a new snapshot, and deletes the old one. */
  declare readonly name: pulumi.Output<string>;
  /** A note on what the snapshot holds. */
  declare readonly description: pulumi.Output<string | undefined>;
  /** Whether it holds the guest's memory. */
  declare readonly memory: pulumi.Output<boolean>;
  /**
   * Changing or adding this value rolls the guest back to the snapshot, once, and erases all that it wrote since.
   * Its value at a create, an adoption or an import does nothing.
   */
  declare readonly revertTrigger: pulumi.Output<string | number | undefined>;
  /**
   * Whether to take on an existing snapshot: "unowned" unless another stack owns it, "never", or "always".
   * Defaults to the provider's `adopt`.
   */
  declare readonly adopt: pulumi.Output<"unowned" | "never" | "always" | undefined>;
  /**
   * What deleting the resource does: "delete" the snapshot, or "release" it and leave it as it is. By default,
   * what the stack created or imported is deleted, and what it adopted is released.
   */
  declare readonly onDelete: pulumi.Output<"delete" | "release" | undefined>;
  /** The domain's name. */
  declare readonly domainName: pulumi.Output<string>;
  /** The domain's UUID. */
  declare readonly domainUuid: pulumi.Output<string>;
  /** When it was taken, in ISO 8601. */
  declare readonly createdAt: pulumi.Output<string>;
  /** Whether a stack created, adopted or imported it, according to its ownership mark. Absent while it has no mark. */
  declare readonly origin: pulumi.Output<"created" | "adopted" | "imported" | undefined>;

  constructor(name: string, args: SnapshotArgs, opts?: pulumi.CustomResourceOptions) {
    const outputs = [
      "domain",
      "name",
      "description",
      "memory",
      "revertTrigger",
      "adopt",
      "onDelete",
      "domainName",
      "domainUuid",
      "createdAt",
      "origin",
    ];
    requirePlugin();
    const resume = pauseStackTraces();
    try {
      super(Snapshot.__pulumiType, name, properties(args, outputs, {}), opts);
    } catch (error) {
      throw resume(error);
    }
    resume();
  }
}

export type GetHostInfoArgs = Record<string, never>;

export type GetHostInfoOutputArgs = Record<string, never>;

export interface GetHostInfoResult {
  /** Its host name. */
  hostname: string;
  /** Its architecture. */
  arch: string;
  /** Its logical CPUs. */
  cpus: number;
  /** Its memory, in bytes. */
  memory: number;
  /** Its free memory, in bytes. */
  freeMemory: number;
  /** Whether it can run guests under KVM. */
  kvm: boolean;
  /** The machine types for its own architecture. */
  machines: string[];
  /** The firmware that it has for guests of its own architecture. "uefi-secure" is UEFI that can do `secureBoot`. */
  firmware: ("bios" | "uefi" | "uefi-secure")[];
  /** Its PCI, USB and mediated devices. Empty if libvirt's node device driver is not installed or not running. */
  devices: HostDeviceInfo[];
  /** Such as "9.0.0". */
  libvirtVersion: string;
  /** Such as "7.2.0". */
  qemuVersion: string;
}

/** What the libvirt host is and has. */
export function getHostInfo(args: GetHostInfoArgs = {}, opts?: pulumi.InvokeOptions): Promise<GetHostInfoResult> {
  requirePlugin();
  return invoke("baremetal:libvirt:getHostInfo", args, opts);
}

/** Like {@link getHostInfo}, for arguments that other resources supply. */
export function getHostInfoOutput(
  args: GetHostInfoOutputArgs = {},
  opts?: pulumi.InvokeOutputOptions,
): pulumi.Output<GetHostInfoResult> {
  requirePlugin();
  return invokeOutput("baremetal:libvirt:getHostInfo", args, opts);
}

export interface GetDomainAddressesArgs {
  /** The domain's name or UUID. */
  domain?: string;
  /** Another spelling of `domain`. */
  name?: string;
  /** Where to look. By default, in each of these until one knows. */
  source?: "lease" | "agent" | "arp";
}

export interface GetDomainAddressesOutputArgs {
  /** The domain's name or UUID. */
  domain?: pulumi.Input<string>;
  /** Another spelling of `domain`. */
  name?: pulumi.Input<string>;
  /** Where to look. By default, in each of these until one knows. */
  source?: pulumi.Input<"lease" | "agent" | "arp">;
}

export interface GetDomainAddressesResult {
  /** The first IPv4 address. */
  ipv4?: string;
  /** The first IPv6 address that is not link-local. */
  ipv6?: string;
  /** Every interface. */
  interfaces: InterfaceAddresses[];
}

/** The addresses that a domain has now. It does not wait for any. */
export function getDomainAddresses(
  args: GetDomainAddressesArgs = {},
  opts?: pulumi.InvokeOptions,
): Promise<GetDomainAddressesResult> {
  requirePlugin();
  return invoke("baremetal:libvirt:getDomainAddresses", args, opts);
}

/** Like {@link getDomainAddresses}, for arguments that other resources supply. */
export function getDomainAddressesOutput(
  args: GetDomainAddressesOutputArgs = {},
  opts?: pulumi.InvokeOutputOptions,
): pulumi.Output<GetDomainAddressesResult> {
  requirePlugin();
  return invokeOutput("baremetal:libvirt:getDomainAddresses", args, opts);
}
