// Generated from the definitions in provider/ by `npm run generate`. Do not edit.
import * as pulumi from "@pulumi/pulumi";
import { invoke, invokeOutput } from "../invoke";
import { requirePlugin } from "../plugin";
import type { Json } from "../properties";
import { properties } from "../properties";
import { pauseStackTraces } from "../stack-traces";

export interface BmcArgs {
  /**
   * The BMC's URL, whose scheme picks the driver: "ipmi://10.0.0.5",
   * "redfish-virtualmedia://bmc.example/redfish/v1/Systems/1".
   */
  address: pulumi.Input<string>;
  /** The BMC's user. Leave it out if the BMC asks for none. */
  username?: pulumi.Input<string>;
  /** The user's password. */
  password?: pulumi.Input<string>;
  /** Whether Ironic accepts any certificate from the BMC. */
  disableCertificateVerification?: pulumi.Input<boolean>;
  /** The file or folder, on Ironic's conductor, with the CA that signed the BMC's certificate. */
  caPath?: pulumi.Input<string>;
  /**
   * Whether to have Ironic log in to the BMC after its address or credentials change, so that a wrong one fails
   * the update.
   */
  verify?: pulumi.Input<boolean>;
}

export interface NodePortArgs {
  /** The MAC address, in any common spelling. */
  address: pulumi.Input<string>;
  /** A name, unique among all ports. */
  name?: pulumi.Input<string>;
  /** A description. */
  description?: pulumi.Input<string>;
  /** Whether the node may boot from the network through this port. Defaults to `true`. */
  pxeEnabled?: pulumi.Input<boolean>;
  /** The switch port that it is cabled to, in Ironic's keys: `switch_id`, `port_id`, `switch_info`. */
  localLinkConnection?: pulumi.Input<Record<string, Json>>;
  /** The physical network that the port or bond is cabled to. */
  physicalNetwork?: pulumi.Input<string>;
  /** Whether the port is a smart NIC. Defaults to `false`. */
  isSmartnic?: pulumi.Input<boolean>;
  /** The NIC's vendor. */
  vendor?: pulumi.Input<string>;
  /** A free-form class, which traits can select by. */
  category?: pulumi.Input<string>;
  /** Free-form data. Only the keys given here are managed. */
  extra?: pulumi.Input<Record<string, Json>>;
  /** The name of one of the node's `portGroups`. */
  portGroup?: pulumi.Input<string>;
}

export interface NodePortGroupArgs {
  /** Its name, unique among all port groups. */
  name: pulumi.Input<string>;
  /** The bond's MAC address. */
  address?: pulumi.Input<string>;
  /** The bonding mode, such as "802.3ad". Ironic's default is "active-backup". */
  mode?: pulumi.Input<string>;
  /** Bonding options, such as `miimon`. Only the keys given here are managed. */
  properties?: pulumi.Input<Record<string, Json>>;
  /** Whether its ports also work on their own. Defaults to `true`. */
  standalonePortsSupported?: pulumi.Input<boolean>;
  /** The physical network that the port or bond is cabled to. */
  physicalNetwork?: pulumi.Input<string>;
  /** A free-form class, which traits can select by. */
  category?: pulumi.Input<string>;
  /** Free-form data. Only the keys given here are managed. */
  extra?: pulumi.Input<Record<string, Json>>;
}

export interface RootDeviceArgs {
  /** The device's name, such as "/dev/sda". May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  name?: pulumi.Input<string>;
  /** Its path under /dev/disk/by-path. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  byPath?: pulumi.Input<string>;
  /**
   * Its SCSI address: host, channel, target and LUN. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in>
   * or <or>.
   */
  hctl?: pulumi.Input<string>;
  /** Its model. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  model?: pulumi.Input<string>;
  /** Its vendor. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  vendor?: pulumi.Input<string>;
  /** Its serial number. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  serial?: pulumi.Input<string>;
  /** Its WWN. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  wwn?: pulumi.Input<string>;
  /** Its WWN with the vendor's extension. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  wwnWithExtension?: pulumi.Input<string>;
  /** The vendor's extension of its WWN. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  wwnVendorExtension?: pulumi.Input<string>;
  /** Its size in GiB, or a comparison such as ">= 100". */
  size?: pulumi.Input<number | string>;
  /** Whether it is a spinning disk. */
  rotational?: pulumi.Input<boolean>;
}

export interface RaidArgs {
  /** The volumes to build. An empty list removes all RAID volumes. */
  logicalDisks: pulumi.Input<pulumi.Input<LogicalDiskArgs>[]>;
}

export interface LogicalDiskArgs {
  /** The RAID level. */
  raidLevel: pulumi.Input<"0" | "1" | "2" | "5" | "6" | "JBOD" | "1+0" | "5+0" | "6+0">;
  /** The size in GiB, or "MAX". */
  sizeGb: pulumi.Input<number | "MAX">;
  /** The volume's name. */
  volumeName?: pulumi.Input<string>;
  /** Whether the image goes on this volume. */
  isRootVolume?: pulumi.Input<boolean>;
  /** The controller, or "software" for software RAID. */
  controller?: pulumi.Input<string>;
  /** The disks to use: their ids, or root device hints for software RAID. */
  physicalDisks?: pulumi.Input<Json[]>;
  /** How many disks to use. */
  numberOfPhysicalDisks?: pulumi.Input<number>;
  /** The kind of disks to use. */
  diskType?: pulumi.Input<"hdd" | "ssd">;
  /** The interface of the disks to use. */
  interfaceType?: pulumi.Input<"sata" | "scsi" | "sas">;
  /** Whether other volumes may use the same disks. */
  sharePhysicalDisks?: pulumi.Input<boolean>;
}

export interface FirmwareArgs {
  /** What to flash: "bios", "bmc" or "nic:<id>". */
  component: pulumi.Input<string>;
  /** Where the BMC fetches the file. */
  url: pulumi.Input<string>;
  /** The version that the component reports once it has the file. If it does, nothing is flashed. */
  version: pulumi.Input<string>;
  /** The file's SHA-256 or SHA-512 digest. The provider downloads the file and checks it before flashing. */
  checksum?: pulumi.Input<string>;
}

export interface CleanStepArgs {
  /** The interface that has the step. */
  interface: pulumi.Input<"bios" | "deploy" | "firmware" | "management" | "power" | "raid" | "vendor">;
  /** The step's name. */
  step: pulumi.Input<string>;
  /** The step's arguments. */
  args?: pulumi.Input<Record<string, Json>>;
}

export interface RolloutArgs {
  /** The group's name. Its members are this stack's machines whose Node or Deployment gives the same one. */
  group: pulumi.Input<string>;
  /** The most members that may be down at once. Defaults to `1`. */
  maxUnavailable?: pulumi.Input<number>;
  /** After this many members fail in one run, the rest are left untouched. Defaults to `1`. */
  maxFailures?: pulumi.Input<number>;
  /**
   * Whether a member counts as back as soon as Ironic has finished, which is before its operating system is up.
   * Without this or `readyWhen`, no member is taken down. Defaults to `false`.
   */
  skipReadyCheck?: pulumi.Input<boolean>;
  /** Runs just before a member is taken down, for example to drain it. If this fails, the machine is not touched. */
  before?: pulumi.Input<RolloutHookArgs>;
  /**
   * Runs when the member is up again, before another member goes down in its place. If `pulumi up` is interrupted
   * first, the next `pulumi up` runs it.
   */
  after?: pulumi.Input<RolloutHookArgs>;
}

export interface RolloutHookArgs {
  /**
   * A program and its arguments, run without a shell. `BAREMETAL_NODE` and `BAREMETAL_NODE_UUID` in its
   * environment name the machine.
   */
  command?: pulumi.Input<pulumi.Input<string>[]>;
  /** A URL that is sent a POST which names the machine, and must answer with a 2xx status. */
  url?: pulumi.Input<string>;
  /** How long the hook may take. Defaults to `"30m"`. */
  timeout?: pulumi.Input<string | number>;
}

export interface ReadyWhenArgs {
  /** A port that accepts connections once the machine is ready. */
  tcpPort?: pulumi.Input<number>;
  /**
   * The host for `tcpPort`. Defaults to the first address in a Deployment's `network` or `networkData`, or else
   * the node's name.
   */
  host?: pulumi.Input<string>;
  /** A URL that answers with a status below 400 once the machine is ready. */
  url?: pulumi.Input<string>;
  /** Whether to accept any certificate at `url`. */
  insecure?: pulumi.Input<boolean>;
  /** How long to wait after Ironic has finished. Defaults to `"15m"`. */
  timeout?: pulumi.Input<string | number>;
}

export interface ImageArgs {
  /** The image's URL, or anything else that Ironic takes as `image_source`. */
  source: pulumi.Input<string>;
  /** Its SHA-256, SHA-512 or MD5 digest, or the URL of a file that lists it. */
  checksum?: pulumi.Input<string>;
  /** Its disk format, such as "qcow2" or "raw". */
  format?: pulumi.Input<string>;
  /** The kernel's URL, for a partition image. */
  kernel?: pulumi.Input<string>;
  /** The ramdisk's URL, for a partition image. */
  ramdisk?: pulumi.Input<string>;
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

export interface DeployStepArgs {
  /** The interface that has the step. */
  interface: pulumi.Input<"bios" | "deploy" | "firmware" | "management" | "power" | "raid" | "vendor">;
  /** The step's name. */
  step: pulumi.Input<string>;
  /** The step's arguments. */
  args?: pulumi.Input<Record<string, Json>>;
  /** Higher runs earlier, and 0 turns the step off. */
  priority: pulumi.Input<number>;
}

export interface RescueArgs {
  /** The password of the ramdisk's `rescue` user. A new one boots the ramdisk again. */
  password: pulumi.Input<string>;
}

export interface RunbookStepArgs {
  /** The interface that has the step. */
  interface: pulumi.Input<"bios" | "deploy" | "firmware" | "management" | "power" | "raid" | "vendor">;
  /** The step's name. */
  step: pulumi.Input<string>;
  /** The step's arguments. */
  args?: pulumi.Input<Record<string, Json>>;
  /** Lower runs earlier. Defaults to its place in the list, from 1. */
  order?: pulumi.Input<number>;
}

export interface HardwareFilterArgs {
  /** At least this much memory, such as "64GiB". */
  minMemory?: pulumi.Input<string | number>;
  /** At least this many logical CPUs. */
  minCpus?: pulumi.Input<number>;
  /** This CPU architecture, such as "x86_64" or "aarch64". */
  architecture?: pulumi.Input<string>;
  /** A manufacturer whose name contains this, in any case, such as "dell". */
  manufacturer?: pulumi.Input<string>;
  /** Rules like a Node's `rootDevice`. Each must match a disk of its own. */
  disks?: pulumi.Input<pulumi.Input<RootDeviceArgs>[]>;
}

export interface Disk {
  /** Its name at the inspection, such as "/dev/sda". Another boot may give it another. */
  name: string;
  /** Its size in bytes. */
  size: number;
  /** Its model. */
  model?: string;
  /** Its vendor. */
  vendor?: string;
  /** Its serial number. */
  serial?: string;
  /** Its WWN. */
  wwn?: string;
  /** Its WWN with the vendor's extension. */
  wwnWithExtension?: string;
  /** The vendor's extension of its WWN. */
  wwnVendorExtension?: string;
  /** Its SCSI address: host, channel, target and LUN. */
  hctl?: string;
  /** Its path under /dev/disk/by-path. */
  byPath?: string;
  /** Whether it is a spinning disk. */
  rotational?: boolean;
}

export interface Nic {
  /** Its MAC address. */
  mac: string;
  /** Its name at the inspection. */
  name?: string;
  /** Whether it had a link. */
  carrier?: boolean;
  /** Its speed in Mbit/s. */
  speed?: number;
  /** The IP addresses that the agent had on it. */
  addresses?: string[];
  /** The switch at its other end, by LLDP. */
  switchName?: string;
  /** The port of that switch, by LLDP. */
  switchPort?: string;
}

export interface NodeSummary {
  /** The node's UUID. */
  uuid: string;
  /** Its name. */
  name?: string;
  /** Its hardware type. */
  driver: string;
  /** Its provision state. */
  provisionState: string;
  /** "power on" or "power off", if known. */
  powerState?: string;
  /** Whether the node is in maintenance. */
  maintenance: boolean;
  /** Why the node is in maintenance. */
  maintenanceReason?: string;
  /** Why Ironic itself put the node in maintenance. */
  fault?: string;
  /** The node's last error in Ironic. */
  lastError?: string;
  /** Its resource class. */
  resourceClass?: string;
  /** Its conductor group. */
  conductorGroup?: string;
  /** The project that owns the node in Ironic. */
  owner?: string;
  /** Its traits. */
  traits: string[];
  /** Its hardware properties. */
  properties: Record<string, Json>;
  /** Its free-form data. */
  extra: Record<string, Json>;
  /** The stack whose ownership mark the node carries. */
  managedBy?: string;
}

export interface Bmc {
  /**
   * The BMC's URL, whose scheme picks the driver: "ipmi://10.0.0.5",
   * "redfish-virtualmedia://bmc.example/redfish/v1/Systems/1".
   */
  address: string;
  /** The BMC's user. Leave it out if the BMC asks for none. */
  username?: string;
  /** The user's password. */
  password?: string;
  /** Whether Ironic accepts any certificate from the BMC. */
  disableCertificateVerification?: boolean;
  /** The file or folder, on Ironic's conductor, with the CA that signed the BMC's certificate. */
  caPath?: string;
  /**
   * Whether to have Ironic log in to the BMC after its address or credentials change, so that a wrong one fails
   * the update.
   */
  verify?: boolean;
}

export interface NodePort {
  /** The MAC address, in any common spelling. */
  address: string;
  /** A name, unique among all ports. */
  name?: string;
  /** A description. */
  description?: string;
  /** Whether the node may boot from the network through this port. Defaults to `true`. */
  pxeEnabled?: boolean;
  /** The switch port that it is cabled to, in Ironic's keys: `switch_id`, `port_id`, `switch_info`. */
  localLinkConnection?: Record<string, Json>;
  /** The physical network that the port or bond is cabled to. */
  physicalNetwork?: string;
  /** Whether the port is a smart NIC. Defaults to `false`. */
  isSmartnic?: boolean;
  /** The NIC's vendor. */
  vendor?: string;
  /** A free-form class, which traits can select by. */
  category?: string;
  /** Free-form data. Only the keys given here are managed. */
  extra?: Record<string, Json>;
  /** The name of one of the node's `portGroups`. */
  portGroup?: string;
}

export interface NodePortGroup {
  /** Its name, unique among all port groups. */
  name: string;
  /** The bond's MAC address. */
  address?: string;
  /** The bonding mode, such as "802.3ad". Ironic's default is "active-backup". */
  mode?: string;
  /** Bonding options, such as `miimon`. Only the keys given here are managed. */
  properties?: Record<string, Json>;
  /** Whether its ports also work on their own. Defaults to `true`. */
  standalonePortsSupported?: boolean;
  /** The physical network that the port or bond is cabled to. */
  physicalNetwork?: string;
  /** A free-form class, which traits can select by. */
  category?: string;
  /** Free-form data. Only the keys given here are managed. */
  extra?: Record<string, Json>;
}

export interface RootDevice {
  /** The device's name, such as "/dev/sda". May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  name?: string;
  /** Its path under /dev/disk/by-path. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  byPath?: string;
  /**
   * Its SCSI address: host, channel, target and LUN. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in>
   * or <or>.
   */
  hctl?: string;
  /** Its model. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  model?: string;
  /** Its vendor. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  vendor?: string;
  /** Its serial number. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  serial?: string;
  /** Its WWN. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  wwn?: string;
  /** Its WWN with the vendor's extension. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  wwnWithExtension?: string;
  /** The vendor's extension of its WWN. May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>. */
  wwnVendorExtension?: string;
  /** Its size in GiB, or a comparison such as ">= 100". */
  size?: number | string;
  /** Whether it is a spinning disk. */
  rotational?: boolean;
}

export interface Raid {
  /** The volumes to build. An empty list removes all RAID volumes. */
  logicalDisks: LogicalDisk[];
}

export interface LogicalDisk {
  /** The RAID level. */
  raidLevel: "0" | "1" | "2" | "5" | "6" | "JBOD" | "1+0" | "5+0" | "6+0";
  /** The size in GiB, or "MAX". */
  sizeGb: number | "MAX";
  /** The volume's name. */
  volumeName?: string;
  /** Whether the image goes on this volume. */
  isRootVolume?: boolean;
  /** The controller, or "software" for software RAID. */
  controller?: string;
  /** The disks to use: their ids, or root device hints for software RAID. */
  physicalDisks?: Json[];
  /** How many disks to use. */
  numberOfPhysicalDisks?: number;
  /** The kind of disks to use. */
  diskType?: "hdd" | "ssd";
  /** The interface of the disks to use. */
  interfaceType?: "sata" | "scsi" | "sas";
  /** Whether other volumes may use the same disks. */
  sharePhysicalDisks?: boolean;
}

export interface Firmware {
  /** What to flash: "bios", "bmc" or "nic:<id>". */
  component: string;
  /** Where the BMC fetches the file. */
  url: string;
  /** The version that the component reports once it has the file. If it does, nothing is flashed. */
  version: string;
  /** The file's SHA-256 or SHA-512 digest. The provider downloads the file and checks it before flashing. */
  checksum?: string;
}

export interface CleanStep {
  /** The interface that has the step. */
  interface: "bios" | "deploy" | "firmware" | "management" | "power" | "raid" | "vendor";
  /** The step's name. */
  step: string;
  /** The step's arguments. */
  args?: Record<string, Json>;
}

export interface Rollout {
  /** The group's name. Its members are this stack's machines whose Node or Deployment gives the same one. */
  group: string;
  /** The most members that may be down at once. Defaults to `1`. */
  maxUnavailable?: number;
  /** After this many members fail in one run, the rest are left untouched. Defaults to `1`. */
  maxFailures?: number;
  /**
   * Whether a member counts as back as soon as Ironic has finished, which is before its operating system is up.
   * Without this or `readyWhen`, no member is taken down. Defaults to `false`.
   */
  skipReadyCheck?: boolean;
  /** Runs just before a member is taken down, for example to drain it. If this fails, the machine is not touched. */
  before?: RolloutHook;
  /**
   * Runs when the member is up again, before another member goes down in its place. If `pulumi up` is interrupted
   * first, the next `pulumi up` runs it.
   */
  after?: RolloutHook;
}

export interface RolloutHook {
  /**
   * A program and its arguments, run without a shell. `BAREMETAL_NODE` and `BAREMETAL_NODE_UUID` in its
   * environment name the machine.
   */
  command?: string[];
  /** A URL that is sent a POST which names the machine, and must answer with a 2xx status. */
  url?: string;
  /** How long the hook may take. Defaults to `"30m"`. */
  timeout?: string | number;
}

export interface ReadyWhen {
  /** A port that accepts connections once the machine is ready. */
  tcpPort?: number;
  /**
   * The host for `tcpPort`. Defaults to the first address in a Deployment's `network` or `networkData`, or else
   * the node's name.
   */
  host?: string;
  /** A URL that answers with a status below 400 once the machine is ready. */
  url?: string;
  /** Whether to accept any certificate at `url`. */
  insecure?: boolean;
  /** How long to wait after Ironic has finished. Defaults to `"15m"`. */
  timeout?: string | number;
}

export interface Image {
  /** The image's URL, or anything else that Ironic takes as `image_source`. */
  source: string;
  /** Its SHA-256, SHA-512 or MD5 digest, or the URL of a file that lists it. */
  checksum?: string;
  /** Its disk format, such as "qcow2" or "raw". */
  format?: string;
  /** The kernel's URL, for a partition image. */
  kernel?: string;
  /** The ramdisk's URL, for a partition image. */
  ramdisk?: string;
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

export interface DeployStep {
  /** The interface that has the step. */
  interface: "bios" | "deploy" | "firmware" | "management" | "power" | "raid" | "vendor";
  /** The step's name. */
  step: string;
  /** The step's arguments. */
  args?: Record<string, Json>;
  /** Higher runs earlier, and 0 turns the step off. */
  priority: number;
}

export interface Rescue {
  /** The password of the ramdisk's `rescue` user. A new one boots the ramdisk again. */
  password: string;
}

export interface RunbookStep {
  /** The interface that has the step. */
  interface: "bios" | "deploy" | "firmware" | "management" | "power" | "raid" | "vendor";
  /** The step's name. */
  step: string;
  /** The step's arguments. */
  args?: Record<string, Json>;
  /** Lower runs earlier. Defaults to its place in the list, from 1. */
  order?: number;
}

export interface HardwareFilter {
  /** At least this much memory, such as "64GiB". */
  minMemory?: string | number;
  /** At least this many logical CPUs. */
  minCpus?: number;
  /** This CPU architecture, such as "x86_64" or "aarch64". */
  architecture?: string;
  /** A manufacturer whose name contains this, in any case, such as "dell". */
  manufacturer?: string;
  /** Rules like a Node's `rootDevice`. Each must match a disk of its own. */
  disks?: RootDevice[];
}

export interface NodeArgs {
  /** The node's name, by which it is found. Defaults to the Pulumi name. */
  name?: pulumi.Input<string>;
  /** A description. */
  description?: pulumi.Input<string>;
  /** The hardware type, such as "ipmi" or "redfish". Overrides the one that `bmc` implies. */
  driver?: pulumi.Input<string>;
  /** The driver's settings, in Ironic's keys. They override those that `bmc` implies. */
  driverInfo?: pulumi.Input<Record<string, Json>>;
  /** The BIOS interface. If unset, Ironic picks one. */
  biosInterface?: pulumi.Input<string>;
  /** The boot interface. If unset, Ironic picks one. */
  bootInterface?: pulumi.Input<string>;
  /** The console interface. If unset, Ironic picks one. */
  consoleInterface?: pulumi.Input<string>;
  /** The deploy interface. If unset, Ironic picks one. */
  deployInterface?: pulumi.Input<string>;
  /** The firmware interface. If unset, Ironic picks one. */
  firmwareInterface?: pulumi.Input<string>;
  /** The inspect interface. If unset, Ironic picks one. */
  inspectInterface?: pulumi.Input<string>;
  /** The management interface. If unset, Ironic picks one. */
  managementInterface?: pulumi.Input<string>;
  /** The network interface. If unset, Ironic picks one. */
  networkInterface?: pulumi.Input<string>;
  /** The power interface. If unset, Ironic picks one. */
  powerInterface?: pulumi.Input<string>;
  /** The RAID interface. If unset, Ironic picks one. */
  raidInterface?: pulumi.Input<string>;
  /** The rescue interface. If unset, Ironic picks one. */
  rescueInterface?: pulumi.Input<string>;
  /** The storage interface. If unset, Ironic picks one. */
  storageInterface?: pulumi.Input<string>;
  /** The vendor interface. If unset, Ironic picks one. */
  vendorInterface?: pulumi.Input<string>;
  /** Hardware properties. Only the keys given here are managed, so what inspection adds stays. */
  properties?: pulumi.Input<Record<string, Json>>;
  /** Free-form data. Only the keys given here are managed. */
  extra?: pulumi.Input<Record<string, Json>>;
  /** The class that allocations select by. */
  resourceClass?: pulumi.Input<string>;
  /** The group of conductors that serves the node. */
  conductorGroup?: pulumi.Input<string>;
  /** The project that owns the node in Ironic. This is not the provider's `owner`. */
  owner?: pulumi.Input<string>;
  /** The project that leases the node. */
  lessee?: pulumi.Input<string>;
  /** The shard that the node belongs to. */
  shard?: pulumi.Input<string>;
  /** The name of the instance that runs on the node. */
  instanceName?: pulumi.Input<string>;
  /** The UUID of the parent node, for a device such as a DPU. */
  parentNode?: pulumi.Input<string>;
  /** The chassis that holds the node. */
  chassisUuid?: pulumi.Input<string>;
  /** Whether Ironic must never power the machine off, and reboots it instead. Defaults to `false`. */
  disablePowerOff?: pulumi.Input<boolean>;
  /** Static network settings for the agent, in OpenStack's network_data format. */
  networkData?: pulumi.Input<Record<string, Json>>;
  /** Whether Ironic erases the disks before each deployment. If unset, the site decides. */
  automatedClean?: pulumi.Input<boolean>;
  /** Whether the node is retired, which keeps it from becoming available again. Not managed if unset. */
  retired?: pulumi.Input<boolean>;
  /** Why the node is retired. */
  retiredReason?: pulumi.Input<string>;
  /** The UUID to create the node with, or to find it by. */
  uuid?: pulumi.Input<string>;
  /**
   * The name or UUID of an idle node that replaces this machine. Setting or changing it deletes the old machine's
   * Deployment and Node, and then gives the spare this Node's name. If Ironic has no such node, the spare is
   * enrolled from `bmc`. Taking it out changes nothing.
   */
  spare?: pulumi.Input<string>;
  /** The BMC. It implies `driver` and `driverInfo`, and at create the interfaces. */
  bmc?: pulumi.Input<BmcArgs>;
  /** The URL of the agent's kernel. */
  deployKernel?: pulumi.Input<string>;
  /** The URL of the agent's ramdisk. */
  deployRamdisk?: pulumi.Input<string>;
  /** The URL of the agent's ISO, for virtual media. */
  deployIso?: pulumi.Input<string>;
  /** The agent's kernel parameters. */
  kernelAppendParams?: pulumi.Input<string>;
  /** The URL at which this node's BMC reaches Ironic's image server. */
  externalHttpUrl?: pulumi.Input<string>;
  /**
   * Whether the agent keeps running between inspection, cleaning and the deploy, so that the machine boots it
   * once. An available node then stays powered on. If unset, the site decides.
   */
  fastTrack?: pulumi.Input<boolean>;
  /** Network ports, matched by MAC. Ports that are not listed are left alone. */
  ports?: pulumi.Input<pulumi.Input<NodePortArgs>[]>;
  /** Bonds, matched by name. Those that are not listed are left alone. */
  portGroups?: pulumi.Input<pulumi.Input<NodePortGroupArgs>[]>;
  /** Traits. Those that are not listed are left alone. */
  traits?: pulumi.Input<pulumi.Input<string>[]>;
  /**
   * The machine's boot mode. Kept in `properties.capabilities`, which on a running machine are changed only with
   * its next re-image.
   */
  bootMode?: pulumi.Input<"uefi" | "uefi-secure" | "bios">;
  /**
   * Which disk gets the image. If the node has an inventory and no `raid`, the rule is resolved to one disk, and
   * later images go to that same disk.
   */
  rootDevice?: pulumi.Input<RootDeviceArgs>;
  /**
   * Rules like `rootDevice`, for the disks that cleaning, re-imaging and destroy leave as they are. The node must
   * have been inspected by the agent.
   */
  keepDisks?: pulumi.Input<pulumi.Input<RootDeviceArgs>[]>;
  /** The RAID layout. Applying it is a manual cleaning, which erases the disks. */
  raid?: pulumi.Input<RaidArgs>;
  /** BIOS settings by name. They are applied by a manual cleaning, or as `serviceOnChange` says. */
  bios?: pulumi.Input<Record<string, Json>>;
  /**
   * The firmware that the machine must run. A component that differs is flashed by a manual cleaning, or as
   * `serviceOnChange` says.
   */
  firmware?: pulumi.Input<pulumi.Input<FirmwareArgs>[]>;
  /** Steps of a manual cleaning, run once and again when they change, after `raid`, `bios` and `firmware`. */
  cleanSteps?: pulumi.Input<pulumi.Input<CleanStepArgs>[]>;
  /**
   * What a change to `bios` or `firmware` does on a deployed node: "fail" the preview, "defer" it until the node
   * is idle, or "service" the machine, which reboots it and keeps its disks. Defaults to `"fail"`.
   */
  serviceOnChange?: pulumi.Input<"fail" | "defer" | "service">;
  /**
   * Limits how many machines of a group are rebooted, powered off or serviced at once. Defaults to its
   * Deployment's.
   */
  rollout?: pulumi.Input<RolloutArgs>;
  /** When the machine counts as back after a reboot or a servicing. Defaults to its Deployment's. */
  readyWhen?: pulumi.Input<ReadyWhenArgs>;
  /**
   * The provision state that the node is kept in while it is not deployed. Becoming "available" cleans the disks.
   * If unset, a node that this stack created, or a nameless discovered one, is made "available", and any other
   * node stays in its state.
   */
  provisionState?: pulumi.Input<"enroll" | "manageable" | "available">;
  /**
   * Whether the machine already runs something. If true, this Node never cleans or inspects the machine, even
   * after you remove this input. Only an explicit `false` allows cleaning again. `false` also allows erasing a new
   * machine that is found powered on.
   */
  alreadyDeployed?: pulumi.Input<boolean>;
  /** Whether to inspect the node, once, if it has never been inspected. */
  inspect?: pulumi.Input<boolean>;
  /** Changing this value inspects the node again, once. Its first value at create does nothing. */
  inspectTrigger?: pulumi.Input<string | number>;
  /** The machine's power state. Not managed if unset. */
  powerState?: pulumi.Input<"on" | "off" | "power on" | "power off">;
  /** Changing this value power-cycles the node, once. Its first value at create does nothing. */
  rebootTrigger?: pulumi.Input<string | number>;
  /**
   * Whether `powerState` and `rebootTrigger` ask the operating system to shut down, and fail if it does not.
   * Otherwise they cut the power. Defaults to `false`.
   */
  softPower?: pulumi.Input<boolean>;
  /** How long the operating system may take to shut down. If unset, the site decides. */
  softPowerTimeout?: pulumi.Input<string | number>;
  /** Whether the node is in maintenance. Not managed if unset. */
  maintenance?: pulumi.Input<boolean>;
  /** Why the node is in maintenance. */
  maintenanceReason?: pulumi.Input<string>;
  /**
   * Whether Ironic refuses to undeploy, re-image or delete the node, from the moment it is deployed. Not managed
   * if unset.
   */
  protected?: pulumi.Input<boolean>;
  /** Why the node is protected. */
  protectedReason?: pulumi.Input<string>;
  /**
   * Whether the node may be put in maintenance for the length of an edit that Ironic allows only there: an
   * interface of a deployed node, or how a port is connected. A Node's setting also covers its ports.
   */
  maintenanceForUpdates?: pulumi.Input<boolean>;
  /**
   * Whether to take on an existing node: "unowned" unless another stack owns it, "never", or "always". Defaults to
   * the provider's `adopt`.
   */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /**
   * What deleting the resource does: "delete" the node, or "release" it and leave it as it is. "undeploy" also
   * deletes a node that runs something this stack did not deploy, after erasing it. "unregister" takes a deployed
   * node out of Ironic and leaves the machine running. By default, what the stack created or imported is deleted,
   * and what it adopted is released.
   */
  onDelete?: pulumi.Input<"delete" | "release" | "undeploy" | "unregister">;
}

/**
 * A machine enrolled in Ironic, with its BMC and its ports. An existing one is found by name, UUID or MAC
 * address.
 */
export class Node extends pulumi.CustomResource {
  static readonly __pulumiType = "baremetal:ironic:Node";

  /** Reads an existing node without managing it. The id is: name, UUID, or the MAC address of one of its ports. */
  static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): Node {
    return new Node(name, {} as NodeArgs, { ...opts, id });
  }

  static override isInstance(value: unknown): value is Node {
    return (value as { __pulumiType?: string } | undefined)?.__pulumiType === Node.__pulumiType;
  }

  /** The node's name, by which it is found. Defaults to the Pulumi name. */
  declare readonly name: pulumi.Output<string>;
  /** A description. */
  declare readonly description: pulumi.Output<string | undefined>;
  /** The hardware type, such as "ipmi" or "redfish". Overrides the one that `bmc` implies. */
  declare readonly driver: pulumi.Output<string | undefined>;
  /** The driver's settings, in Ironic's keys. They override those that `bmc` implies. */
  declare readonly driverInfo: pulumi.Output<Record<string, Json> | undefined>;
  /** The BIOS interface. If unset, Ironic picks one. */
  declare readonly biosInterface: pulumi.Output<string | undefined>;
  /** The boot interface. If unset, Ironic picks one. */
  declare readonly bootInterface: pulumi.Output<string | undefined>;
  /** The console interface. If unset, Ironic picks one. */
  declare readonly consoleInterface: pulumi.Output<string | undefined>;
  /** The deploy interface. If unset, Ironic picks one. */
  declare readonly deployInterface: pulumi.Output<string | undefined>;
  /** The firmware interface. If unset, Ironic picks one. */
  declare readonly firmwareInterface: pulumi.Output<string | undefined>;
  /** The inspect interface. If unset, Ironic picks one. */
  declare readonly inspectInterface: pulumi.Output<string | undefined>;
  /** The management interface. If unset, Ironic picks one. */
  declare readonly managementInterface: pulumi.Output<string | undefined>;
  /** The network interface. If unset, Ironic picks one. */
  declare readonly networkInterface: pulumi.Output<string | undefined>;
  /** The power interface. If unset, Ironic picks one. */
  declare readonly powerInterface: pulumi.Output<string | undefined>;
  /** The RAID interface. If unset, Ironic picks one. */
  declare readonly raidInterface: pulumi.Output<string | undefined>;
  /** The rescue interface. If unset, Ironic picks one. */
  declare readonly rescueInterface: pulumi.Output<string | undefined>;
  /** The storage interface. If unset, Ironic picks one. */
  declare readonly storageInterface: pulumi.Output<string | undefined>;
  /** The vendor interface. If unset, Ironic picks one. */
  declare readonly vendorInterface: pulumi.Output<string | undefined>;
  /** Hardware properties. Only the keys given here are managed, so what inspection adds stays. */
  declare readonly properties: pulumi.Output<Record<string, Json> | undefined>;
  /** Free-form data. Only the keys given here are managed. */
  declare readonly extra: pulumi.Output<Record<string, Json> | undefined>;
  /** The class that allocations select by. */
  declare readonly resourceClass: pulumi.Output<string | undefined>;
  /** The group of conductors that serves the node. */
  declare readonly conductorGroup: pulumi.Output<string | undefined>;
  /** The project that owns the node in Ironic. This is not the provider's `owner`. */
  declare readonly owner: pulumi.Output<string | undefined>;
  /** The project that leases the node. */
  declare readonly lessee: pulumi.Output<string | undefined>;
  /** The shard that the node belongs to. */
  declare readonly shard: pulumi.Output<string | undefined>;
  /** The name of the instance that runs on the node. */
  declare readonly instanceName: pulumi.Output<string | undefined>;
  /** The UUID of the parent node, for a device such as a DPU. */
  declare readonly parentNode: pulumi.Output<string | undefined>;
  /** The chassis that holds the node. */
  declare readonly chassisUuid: pulumi.Output<string | undefined>;
  /** Whether Ironic must never power the machine off, and reboots it instead. Defaults to `false`. */
  declare readonly disablePowerOff: pulumi.Output<boolean | undefined>;
  /** Static network settings for the agent, in OpenStack's network_data format. */
  declare readonly networkData: pulumi.Output<Record<string, Json> | undefined>;
  /** Whether Ironic erases the disks before each deployment. If unset, the site decides. */
  declare readonly automatedClean: pulumi.Output<boolean | undefined>;
  /** Whether the node is retired, which keeps it from becoming available again. Not managed if unset. */
  declare readonly retired: pulumi.Output<boolean | undefined>;
  /** Why the node is retired. */
  declare readonly retiredReason: pulumi.Output<string | undefined>;
  /** The node's UUID. */
  declare readonly uuid: pulumi.Output<string>;
  /**
   * The name or UUID of an idle node that replaces this machine. Setting or changing it deletes the old machine's
   * Deployment and Node, and then gives the spare this Node's name. If Ironic has no such node, the spare is
   * enrolled from `bmc`. Taking it out changes nothing.
   */
  declare readonly spare: pulumi.Output<string | undefined>;
  /** The BMC. It implies `driver` and `driverInfo`, and at create the interfaces. */
  declare readonly bmc: pulumi.Output<Bmc | undefined>;
  /** The URL of the agent's kernel. */
  declare readonly deployKernel: pulumi.Output<string | undefined>;
  /** The URL of the agent's ramdisk. */
  declare readonly deployRamdisk: pulumi.Output<string | undefined>;
  /** The URL of the agent's ISO, for virtual media. */
  declare readonly deployIso: pulumi.Output<string | undefined>;
  /** The agent's kernel parameters. */
  declare readonly kernelAppendParams: pulumi.Output<string | undefined>;
  /** The URL at which this node's BMC reaches Ironic's image server. */
  declare readonly externalHttpUrl: pulumi.Output<string | undefined>;
  /**
   * Whether the agent keeps running between inspection, cleaning and the deploy, so that the machine boots it
   * once. An available node then stays powered on. If unset, the site decides.
   */
  declare readonly fastTrack: pulumi.Output<boolean | undefined>;
  /** Network ports, matched by MAC. Ports that are not listed are left alone. */
  declare readonly ports: pulumi.Output<NodePort[] | undefined>;
  /** Bonds, matched by name. Those that are not listed are left alone. */
  declare readonly portGroups: pulumi.Output<NodePortGroup[] | undefined>;
  /** Traits. Those that are not listed are left alone. */
  declare readonly traits: pulumi.Output<string[] | undefined>;
  /**
   * The machine's boot mode. Kept in `properties.capabilities`, which on a running machine are changed only with
   * its next re-image.
   */
  declare readonly bootMode: pulumi.Output<"uefi" | "uefi-secure" | "bios" | undefined>;
  /**
   * Which disk gets the image. If the node has an inventory and no `raid`, the rule is resolved to one disk, and
   * later images go to that same disk.
   */
  declare readonly rootDevice: pulumi.Output<RootDevice | undefined>;
  /**
   * Rules like `rootDevice`, for the disks that cleaning, re-imaging and destroy leave as they are. The node must
   * have been inspected by the agent.
   */
  declare readonly keepDisks: pulumi.Output<RootDevice[] | undefined>;
  /** The RAID layout. Applying it is a manual cleaning, which erases the disks. */
  declare readonly raid: pulumi.Output<Raid | undefined>;
  /** BIOS settings by name. They are applied by a manual cleaning, or as `serviceOnChange` says. */
  declare readonly bios: pulumi.Output<Record<string, Json> | undefined>;
  /**
   * The firmware that the machine must run. A component that differs is flashed by a manual cleaning, or as
   * `serviceOnChange` says.
   */
  declare readonly firmware: pulumi.Output<Firmware[] | undefined>;
  /** Steps of a manual cleaning, run once and again when they change, after `raid`, `bios` and `firmware`. */
  declare readonly cleanSteps: pulumi.Output<CleanStep[] | undefined>;
  /**
   * What a change to `bios` or `firmware` does on a deployed node: "fail" the preview, "defer" it until the node
   * is idle, or "service" the machine, which reboots it and keeps its disks. Defaults to `"fail"`.
   */
  declare readonly serviceOnChange: pulumi.Output<"fail" | "defer" | "service" | undefined>;
  /**
   * Limits how many machines of a group are rebooted, powered off or serviced at once. Defaults to its
   * Deployment's.
   */
  declare readonly rollout: pulumi.Output<Rollout | undefined>;
  /** When the machine counts as back after a reboot or a servicing. Defaults to its Deployment's. */
  declare readonly readyWhen: pulumi.Output<ReadyWhen | undefined>;
  /**
   * The provision state that the node is kept in while it is not deployed. Becoming "available" cleans the disks.
   * If unset, a node that this stack created, or a nameless discovered one, is made "available", and any other
   * node stays in its state.
   */
  declare readonly provisionState: pulumi.Output<"enroll" | "manageable" | "available" | undefined>;
  /**
   * Whether the machine already runs something. If true, this Node never cleans or inspects the machine, even
   * after you remove this input. Only an explicit `false` allows cleaning again. `false` also allows erasing a new
   * machine that is found powered on.
   */
  declare readonly alreadyDeployed: pulumi.Output<boolean | undefined>;
  /** Whether to inspect the node, once, if it has never been inspected. */
  declare readonly inspect: pulumi.Output<boolean | undefined>;
  /** Changing this value inspects the node again, once. Its first value at create does nothing. */
  declare readonly inspectTrigger: pulumi.Output<string | number | undefined>;
  /** The machine's power state. Not managed if unset. */
  declare readonly powerState: pulumi.Output<"on" | "off" | "power on" | "power off" | undefined>;
  /** Changing this value power-cycles the node, once. Its first value at create does nothing. */
  declare readonly rebootTrigger: pulumi.Output<string | number | undefined>;
  /**
   * Whether `powerState` and `rebootTrigger` ask the operating system to shut down, and fail if it does not.
   * Otherwise they cut the power. Defaults to `false`.
   */
  declare readonly softPower: pulumi.Output<boolean | undefined>;
  /** How long the operating system may take to shut down. If unset, the site decides. */
  declare readonly softPowerTimeout: pulumi.Output<string | number | undefined>;
  /** Whether the node is in maintenance. Not managed if unset. */
  declare readonly maintenance: pulumi.Output<boolean | undefined>;
  /** Why the node is in maintenance. */
  declare readonly maintenanceReason: pulumi.Output<string | undefined>;
  /**
   * Whether Ironic refuses to undeploy, re-image or delete the node, from the moment it is deployed. Not managed
   * if unset.
   */
  declare readonly protected: pulumi.Output<boolean | undefined>;
  /** Why the node is protected. */
  declare readonly protectedReason: pulumi.Output<string | undefined>;
  /**
   * Whether the node may be put in maintenance for the length of an edit that Ironic allows only there: an
   * interface of a deployed node, or how a port is connected. A Node's setting also covers its ports.
   */
  declare readonly maintenanceForUpdates: pulumi.Output<boolean | undefined>;
  /**
   * Whether to take on an existing node: "unowned" unless another stack owns it, "never", or "always". Defaults to
   * the provider's `adopt`.
   */
  declare readonly adopt: pulumi.Output<"unowned" | "never" | "always" | undefined>;
  /**
   * What deleting the resource does: "delete" the node, or "release" it and leave it as it is. "undeploy" also
   * deletes a node that runs something this stack did not deploy, after erasing it. "unregister" takes a deployed
   * node out of Ironic and leaves the machine running. By default, what the stack created or imported is deleted,
   * and what it adopted is released.
   */
  declare readonly onDelete: pulumi.Output<"delete" | "release" | "undeploy" | "unregister" | undefined>;
  /** The node's provision state when last seen. */
  declare readonly currentProvisionState: pulumi.Output<string>;
  /** The provision state that this stack keeps the node in while it is not deployed, if any. */
  declare readonly restingState: pulumi.Output<string | undefined>;
  /** Which of `raid`, `bios`, `firmware` and `cleanSteps` are declared and not applied, such as a deferred change. */
  declare readonly pendingSettings: pulumi.Output<string[] | undefined>;
  /**
   * Which of `raid`, `bios` and `firmware` were applied, and have since been changed by somebody else. They are
   * left as they are.
   */
  declare readonly driftedSettings: pulumi.Output<string[] | undefined>;
  /** True if the next `pulumi up` must still finish a servicing, wait for `readyWhen`, or run `rollout.after`. */
  declare readonly rolloutPending: pulumi.Output<boolean | undefined>;
  /** The disks that the agent found at its last inspection. */
  declare readonly disks: pulumi.Output<Disk[] | undefined>;
  /** The network interfaces that its last inspection found. */
  declare readonly nics: pulumi.Output<Nic[] | undefined>;
  /** The health of the hardware, as the BMC last reported it: "OK", "Warning" or "Critical". Redfish only. */
  declare readonly health: pulumi.Output<string | undefined>;
  /** Why Ironic itself put the node in maintenance, such as "power failure". */
  declare readonly fault: pulumi.Output<string | undefined>;
  /** The node's last error in Ironic. */
  declare readonly lastError: pulumi.Output<string | undefined>;

  constructor(name: string, args: NodeArgs = {}, opts?: pulumi.CustomResourceOptions) {
    const outputs = [
      "name",
      "description",
      "driver",
      "driverInfo",
      "biosInterface",
      "bootInterface",
      "consoleInterface",
      "deployInterface",
      "firmwareInterface",
      "inspectInterface",
      "managementInterface",
      "networkInterface",
      "powerInterface",
      "raidInterface",
      "rescueInterface",
      "storageInterface",
      "vendorInterface",
      "properties",
      "extra",
      "resourceClass",
      "conductorGroup",
      "owner",
      "lessee",
      "shard",
      "instanceName",
      "parentNode",
      "chassisUuid",
      "disablePowerOff",
      "networkData",
      "automatedClean",
      "retired",
      "retiredReason",
      "uuid",
      "spare",
      "bmc",
      "deployKernel",
      "deployRamdisk",
      "deployIso",
      "kernelAppendParams",
      "externalHttpUrl",
      "fastTrack",
      "ports",
      "portGroups",
      "traits",
      "bootMode",
      "rootDevice",
      "keepDisks",
      "raid",
      "bios",
      "firmware",
      "cleanSteps",
      "serviceOnChange",
      "rollout",
      "readyWhen",
      "provisionState",
      "alreadyDeployed",
      "inspect",
      "inspectTrigger",
      "powerState",
      "rebootTrigger",
      "softPower",
      "softPowerTimeout",
      "maintenance",
      "maintenanceReason",
      "protected",
      "protectedReason",
      "maintenanceForUpdates",
      "adopt",
      "onDelete",
      "currentProvisionState",
      "restingState",
      "pendingSettings",
      "driftedSettings",
      "rolloutPending",
      "disks",
      "nics",
      "health",
      "fault",
      "lastError",
    ];
    requirePlugin();
    const resume = pauseStackTraces();
    try {
      super(
        Node.__pulumiType,
        name,
        properties(args, outputs, {
          driverInfo: "by key",
          properties: "by key",
          extra: "by key",
          networkData: "by key",
          bmc: { password: true },
          ports: { localLinkConnection: "by key", extra: "by key" },
          portGroups: { properties: "by key", extra: "by key" },
          raid: { logicalDisks: { physicalDisks: "by key" } },
          bios: "by key",
          cleanSteps: { args: "by key" },
        }),
        opts,
      );
    } catch (error) {
      throw resume(error);
    }
    resume();
  }
}

export interface PortArgs {
  /** The node's UUID or name. */
  node: pulumi.Input<string>;
  /** The MAC address, in any common spelling. */
  address: pulumi.Input<string>;
  /** A name, unique among all ports. */
  name?: pulumi.Input<string>;
  /** A description. */
  description?: pulumi.Input<string>;
  /** Whether the node may boot from the network through this port. Defaults to `true`. */
  pxeEnabled?: pulumi.Input<boolean>;
  /** The switch port that it is cabled to, in Ironic's keys: `switch_id`, `port_id`, `switch_info`. */
  localLinkConnection?: pulumi.Input<Record<string, Json>>;
  /** The physical network that the port or bond is cabled to. */
  physicalNetwork?: pulumi.Input<string>;
  /** Whether the port is a smart NIC. Defaults to `false`. */
  isSmartnic?: pulumi.Input<boolean>;
  /** The NIC's vendor. */
  vendor?: pulumi.Input<string>;
  /** A free-form class, which traits can select by. */
  category?: pulumi.Input<string>;
  /** Free-form data. Only the keys given here are managed. */
  extra?: pulumi.Input<Record<string, Json>>;
  /** The UUID or name of the port group that the port is bonded into. */
  portGroup?: pulumi.Input<string>;
  /**
   * Whether the node may be put in maintenance for the length of an edit that Ironic allows only there: an
   * interface of a deployed node, or how a port is connected. A Node's setting also covers its ports.
   */
  maintenanceForUpdates?: pulumi.Input<boolean>;
  /**
   * Whether to take on an existing port: "unowned" unless another stack owns it, "never", or "always". Defaults to
   * the provider's `adopt`.
   */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /**
   * What deleting the resource does: "delete" the port, or "release" it and leave it as it is. By default, what
   * the stack created or imported is deleted, and what it adopted is released.
   */
  onDelete?: pulumi.Input<"delete" | "release">;
}

/** A network interface of a node. Ports that inspection or cleaning needs belong in the node's own `ports`. */
export class Port extends pulumi.CustomResource {
  static readonly __pulumiType = "baremetal:ironic:Port";

  /** Reads an existing port without managing it. The id is: MAC address, name or UUID. */
  static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): Port {
    return new Port(name, {} as PortArgs, { ...opts, id });
  }

  static override isInstance(value: unknown): value is Port {
    return (value as { __pulumiType?: string } | undefined)?.__pulumiType === Port.__pulumiType;
  }

  /** The node's UUID or name. */
  declare readonly node: pulumi.Output<string>;
  /** The MAC address, in any common spelling. */
  declare readonly address: pulumi.Output<string>;
  /** A name, unique among all ports. */
  declare readonly name: pulumi.Output<string | undefined>;
  /** A description. */
  declare readonly description: pulumi.Output<string | undefined>;
  /** Whether the node may boot from the network through this port. Defaults to `true`. */
  declare readonly pxeEnabled: pulumi.Output<boolean | undefined>;
  /** The switch port that it is cabled to, in Ironic's keys: `switch_id`, `port_id`, `switch_info`. */
  declare readonly localLinkConnection: pulumi.Output<Record<string, Json> | undefined>;
  /** The physical network that the port or bond is cabled to. */
  declare readonly physicalNetwork: pulumi.Output<string | undefined>;
  /** Whether the port is a smart NIC. Defaults to `false`. */
  declare readonly isSmartnic: pulumi.Output<boolean | undefined>;
  /** The NIC's vendor. */
  declare readonly vendor: pulumi.Output<string | undefined>;
  /** A free-form class, which traits can select by. */
  declare readonly category: pulumi.Output<string | undefined>;
  /** Free-form data. Only the keys given here are managed. */
  declare readonly extra: pulumi.Output<Record<string, Json> | undefined>;
  /** The UUID or name of the port group that the port is bonded into. */
  declare readonly portGroup: pulumi.Output<string | undefined>;
  /**
   * Whether the node may be put in maintenance for the length of an edit that Ironic allows only there: an
   * interface of a deployed node, or how a port is connected. A Node's setting also covers its ports.
   */
  declare readonly maintenanceForUpdates: pulumi.Output<boolean | undefined>;
  /**
   * Whether to take on an existing port: "unowned" unless another stack owns it, "never", or "always". Defaults to
   * the provider's `adopt`.
   */
  declare readonly adopt: pulumi.Output<"unowned" | "never" | "always" | undefined>;
  /**
   * What deleting the resource does: "delete" the port, or "release" it and leave it as it is. By default, what
   * the stack created or imported is deleted, and what it adopted is released.
   */
  declare readonly onDelete: pulumi.Output<"delete" | "release" | undefined>;
  /** The port's UUID. */
  declare readonly uuid: pulumi.Output<string>;
  /** The node's name. */
  declare readonly nodeName: pulumi.Output<string | undefined>;

  constructor(name: string, args: PortArgs, opts?: pulumi.CustomResourceOptions) {
    const outputs = [
      "node",
      "address",
      "name",
      "description",
      "pxeEnabled",
      "localLinkConnection",
      "physicalNetwork",
      "isSmartnic",
      "vendor",
      "category",
      "extra",
      "portGroup",
      "maintenanceForUpdates",
      "adopt",
      "onDelete",
      "uuid",
      "nodeName",
    ];
    requirePlugin();
    const resume = pauseStackTraces();
    try {
      super(
        Port.__pulumiType,
        name,
        properties(args, outputs, { localLinkConnection: "by key", extra: "by key" }),
        opts,
      );
    } catch (error) {
      throw resume(error);
    }
    resume();
  }
}

export interface PortGroupArgs {
  /** The node's UUID or name. */
  node: pulumi.Input<string>;
  /** Its name, unique among all port groups. Defaults to the Pulumi name. */
  name?: pulumi.Input<string>;
  /** The bond's MAC address. */
  address?: pulumi.Input<string>;
  /** The bonding mode, such as "802.3ad". Ironic's default is "active-backup". */
  mode?: pulumi.Input<string>;
  /** Bonding options, such as `miimon`. Only the keys given here are managed. */
  properties?: pulumi.Input<Record<string, Json>>;
  /** Whether its ports also work on their own. Defaults to `true`. */
  standalonePortsSupported?: pulumi.Input<boolean>;
  /** The physical network that the port or bond is cabled to. */
  physicalNetwork?: pulumi.Input<string>;
  /** A free-form class, which traits can select by. */
  category?: pulumi.Input<string>;
  /** Free-form data. Only the keys given here are managed. */
  extra?: pulumi.Input<Record<string, Json>>;
  /**
   * Whether the node may be put in maintenance for the length of an edit that Ironic allows only there: an
   * interface of a deployed node, or how a port is connected. A Node's setting also covers its ports.
   */
  maintenanceForUpdates?: pulumi.Input<boolean>;
  /**
   * Whether to take on an existing port group: "unowned" unless another stack owns it, "never", or "always".
   * Defaults to the provider's `adopt`.
   */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /**
   * What deleting the resource does: "delete" the port group, or "release" it and leave it as it is. By default,
   * what the stack created or imported is deleted, and what it adopted is released.
   */
  onDelete?: pulumi.Input<"delete" | "release">;
}

/** A bond of a node's ports. A port joins it with `portGroup`. */
export class PortGroup extends pulumi.CustomResource {
  static readonly __pulumiType = "baremetal:ironic:PortGroup";

  /** Reads an existing port group without managing it. The id is: name or UUID. */
  static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): PortGroup {
    return new PortGroup(name, {} as PortGroupArgs, { ...opts, id });
  }

  static override isInstance(value: unknown): value is PortGroup {
    return (value as { __pulumiType?: string } | undefined)?.__pulumiType === PortGroup.__pulumiType;
  }

  /** The node's UUID or name. */
  declare readonly node: pulumi.Output<string>;
  /** Its name, unique among all port groups. Defaults to the Pulumi name. */
  declare readonly name: pulumi.Output<string>;
  /** The bond's MAC address. */
  declare readonly address: pulumi.Output<string | undefined>;
  /** The bonding mode, such as "802.3ad". Ironic's default is "active-backup". */
  declare readonly mode: pulumi.Output<string | undefined>;
  /** Bonding options, such as `miimon`. Only the keys given here are managed. */
  declare readonly properties: pulumi.Output<Record<string, Json> | undefined>;
  /** Whether its ports also work on their own. Defaults to `true`. */
  declare readonly standalonePortsSupported: pulumi.Output<boolean | undefined>;
  /** The physical network that the port or bond is cabled to. */
  declare readonly physicalNetwork: pulumi.Output<string | undefined>;
  /** A free-form class, which traits can select by. */
  declare readonly category: pulumi.Output<string | undefined>;
  /** Free-form data. Only the keys given here are managed. */
  declare readonly extra: pulumi.Output<Record<string, Json> | undefined>;
  /**
   * Whether the node may be put in maintenance for the length of an edit that Ironic allows only there: an
   * interface of a deployed node, or how a port is connected. A Node's setting also covers its ports.
   */
  declare readonly maintenanceForUpdates: pulumi.Output<boolean | undefined>;
  /**
   * Whether to take on an existing port group: "unowned" unless another stack owns it, "never", or "always".
   * Defaults to the provider's `adopt`.
   */
  declare readonly adopt: pulumi.Output<"unowned" | "never" | "always" | undefined>;
  /**
   * What deleting the resource does: "delete" the port group, or "release" it and leave it as it is. By default,
   * what the stack created or imported is deleted, and what it adopted is released.
   */
  declare readonly onDelete: pulumi.Output<"delete" | "release" | undefined>;
  /** The port group's UUID. */
  declare readonly uuid: pulumi.Output<string>;
  /** The node's name. */
  declare readonly nodeName: pulumi.Output<string | undefined>;

  constructor(name: string, args: PortGroupArgs, opts?: pulumi.CustomResourceOptions) {
    const outputs = [
      "node",
      "name",
      "address",
      "mode",
      "properties",
      "standalonePortsSupported",
      "physicalNetwork",
      "category",
      "extra",
      "maintenanceForUpdates",
      "adopt",
      "onDelete",
      "uuid",
      "nodeName",
    ];
    requirePlugin();
    const resume = pauseStackTraces();
    try {
      super(PortGroup.__pulumiType, name, properties(args, outputs, { properties: "by key", extra: "by key" }), opts);
    } catch (error) {
      throw resume(error);
    }
    resume();
  }
}

export interface DeploymentArgs {
  /** The node's UUID or name. */
  node: pulumi.Input<string>;
  /** The image to write to the root disk. The same digest at a new URL is no change. */
  image?: pulumi.Input<ImageArgs>;
  /** The URL of an ISO to boot in place of an image. Nothing is written to the disks. */
  liveIso?: pulumi.Input<string>;
  /** The user data, for cloud-init or Ignition: text, which may be gzipped and in base64, or an object. */
  userData?: pulumi.Input<string | Record<string, Json>>;
  /** Network settings, in OpenStack's network_data format. */
  networkData?: pulumi.Input<Record<string, Json>>;
  /** Metadata, such as `hostname` and `public_keys`. */
  metaData?: pulumi.Input<Record<string, Json>>;
  /** The vendor data. */
  vendorData?: pulumi.Input<Record<string, Json>>;
  /** The network settings of the operating system, in place of `networkData`. */
  network?: pulumi.Input<HostNetworkArgs>;
  /**
   * The UUIDs of the Neutron ports to attach. Only those given here are managed. Detaching one from a running
   * machine interrupts it.
   */
  vifs?: pulumi.Input<pulumi.Input<string>[]>;
  /** Steps to add to the deployment. */
  deploySteps?: pulumi.Input<pulumi.Input<DeployStepArgs>[]>;
  /** Further keys of Ironic's `instance_info`, such as `root_gb`. Changing them re-images nothing. */
  instanceInfo?: pulumi.Input<Record<string, Json>>;
  /**
   * What a changed image, config drive or deploy step does to a running machine: "fail" the preview, "defer" it to
   * the next re-image, or "rebuild" now. Defaults to `"fail"`.
   */
  onChange?: pulumi.Input<"fail" | "defer" | "rebuild">;
  /**
   * Whether the machine that runs Pulumi checks that the image exists, before any disk is erased. Before a
   * re-image it also downloads the image, once a run, and compares it with its checksum. Defaults to `true`.
   */
  verifyImage?: pulumi.Input<boolean>;
  /** Changing this value re-images the machine once, whatever `onChange` says. */
  rebuildTrigger?: pulumi.Input<string | number>;
  /** Records a machine that already runs, without touching it. Give a new Node alreadyDeployed too. */
  alreadyDeployed?: pulumi.Input<boolean>;
  /**
   * Boots the machine into Ironic's rescue ramdisk, with its disks untouched. Taking this out boots it from its
   * disk again.
   */
  rescue?: pulumi.Input<RescueArgs>;
  /** Takes the machines of a group down a few at a time. */
  rollout?: pulumi.Input<RolloutArgs>;
  /** When the machine counts as up after it is deployed or re-imaged. */
  readyWhen?: pulumi.Input<ReadyWhenArgs>;
  /**
   * Whether to take on an existing deployment: "unowned" unless another stack owns it, "never", or "always".
   * Defaults to the provider's `adopt`.
   */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /**
   * What deleting the resource does: "delete" the deployment, or "release" it and leave it as it is. By default,
   * what the stack created or imported is deleted, and what it adopted is released.
   */
  onDelete?: pulumi.Input<"delete" | "release">;
}

/**
 * What runs on a node: an image and its config drive. Deleting it undeploys the node and waits until its disks
 * are clean.
 */
export class Deployment extends pulumi.CustomResource {
  static readonly __pulumiType = "baremetal:ironic:Deployment";

  /** Reads an existing deployment without managing it. The id is: its node's name or UUID. */
  static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): Deployment {
    return new Deployment(name, {} as DeploymentArgs, { ...opts, id });
  }

  static override isInstance(value: unknown): value is Deployment {
    return (value as { __pulumiType?: string } | undefined)?.__pulumiType === Deployment.__pulumiType;
  }

  /** The node's UUID or name. */
  declare readonly node: pulumi.Output<string>;
  /** The image to write to the root disk. The same digest at a new URL is no change. */
  declare readonly image: pulumi.Output<Image | undefined>;
  /** The URL of an ISO to boot in place of an image. Nothing is written to the disks. */
  declare readonly liveIso: pulumi.Output<string | undefined>;
  /** The user data, for cloud-init or Ignition: text, which may be gzipped and in base64, or an object. */
  declare readonly userData: pulumi.Output<string | Record<string, Json> | undefined>;
  /** Network settings, in OpenStack's network_data format. */
  declare readonly networkData: pulumi.Output<Record<string, Json> | undefined>;
  /** Metadata, such as `hostname` and `public_keys`. */
  declare readonly metaData: pulumi.Output<Record<string, Json> | undefined>;
  /** The vendor data. */
  declare readonly vendorData: pulumi.Output<Record<string, Json> | undefined>;
  /** The network settings of the operating system, in place of `networkData`. */
  declare readonly network: pulumi.Output<HostNetwork | undefined>;
  /**
   * The UUIDs of the Neutron ports to attach. Only those given here are managed. Detaching one from a running
   * machine interrupts it.
   */
  declare readonly vifs: pulumi.Output<string[] | undefined>;
  /** Steps to add to the deployment. */
  declare readonly deploySteps: pulumi.Output<DeployStep[] | undefined>;
  /** Further keys of Ironic's `instance_info`, such as `root_gb`. Changing them re-images nothing. */
  declare readonly instanceInfo: pulumi.Output<Record<string, Json> | undefined>;
  /**
   * What a changed image, config drive or deploy step does to a running machine: "fail" the preview, "defer" it to
   * the next re-image, or "rebuild" now. Defaults to `"fail"`.
   */
  declare readonly onChange: pulumi.Output<"fail" | "defer" | "rebuild" | undefined>;
  /**
   * Whether the machine that runs Pulumi checks that the image exists, before any disk is erased. Before a
   * re-image it also downloads the image, once a run, and compares it with its checksum. Defaults to `true`.
   */
  declare readonly verifyImage: pulumi.Output<boolean | undefined>;
  /** Changing this value re-images the machine once, whatever `onChange` says. */
  declare readonly rebuildTrigger: pulumi.Output<string | number | undefined>;
  /** Records a machine that already runs, without touching it. Give a new Node alreadyDeployed too. */
  declare readonly alreadyDeployed: pulumi.Output<boolean | undefined>;
  /**
   * Boots the machine into Ironic's rescue ramdisk, with its disks untouched. Taking this out boots it from its
   * disk again.
   */
  declare readonly rescue: pulumi.Output<Rescue | undefined>;
  /** Takes the machines of a group down a few at a time. */
  declare readonly rollout: pulumi.Output<Rollout | undefined>;
  /** When the machine counts as up after it is deployed or re-imaged. */
  declare readonly readyWhen: pulumi.Output<ReadyWhen | undefined>;
  /**
   * Whether to take on an existing deployment: "unowned" unless another stack owns it, "never", or "always".
   * Defaults to the provider's `adopt`.
   */
  declare readonly adopt: pulumi.Output<"unowned" | "never" | "always" | undefined>;
  /**
   * What deleting the resource does: "delete" the deployment, or "release" it and leave it as it is. By default,
   * what the stack created or imported is deleted, and what it adopted is released.
   */
  declare readonly onDelete: pulumi.Output<"delete" | "release" | undefined>;
  /** The node's name. */
  declare readonly nodeName: pulumi.Output<string | undefined>;
  /** The node's provision state when last seen. */
  declare readonly currentProvisionState: pulumi.Output<string>;
  /** Whether a deferred change waits for the next re-image. */
  declare readonly rebuildPending: pulumi.Output<boolean>;
  /**
   * True if the pending change came from no edit of the program, as when the machine already differed at its
   * adoption. Such a change waits for `rebuildTrigger`, whatever `onChange` says.
   */
  declare readonly rebuildWithheld: pulumi.Output<boolean | undefined>;
  /** True if the next `pulumi up` must still wait for `readyWhen`, or run `rollout.after`. */
  declare readonly rolloutPending: pulumi.Output<boolean | undefined>;
  /** True if a refresh found that somebody else re-imaged the machine, or may have. The next `pulumi up` clears it. */
  declare readonly reimagedOutside: pulumi.Output<boolean | undefined>;
  /**
   * True if a run powered the machine off for a re-image and ended before it. The next `pulumi up` re-images it or
   * powers it on.
   */
  declare readonly leftPoweredOff: pulumi.Output<boolean | undefined>;
  /** When Ironic enrolled the node. */
  declare readonly nodeEnrolledAt: pulumi.Output<string | undefined>;
  /** The last error that Ironic met with the node. */
  declare readonly lastError: pulumi.Output<string | undefined>;

  constructor(name: string, args: DeploymentArgs, opts?: pulumi.CustomResourceOptions) {
    const outputs = [
      "node",
      "image",
      "liveIso",
      "userData",
      "networkData",
      "metaData",
      "vendorData",
      "network",
      "vifs",
      "deploySteps",
      "instanceInfo",
      "onChange",
      "verifyImage",
      "rebuildTrigger",
      "alreadyDeployed",
      "rescue",
      "rollout",
      "readyWhen",
      "adopt",
      "onDelete",
      "nodeName",
      "currentProvisionState",
      "rebuildPending",
      "rebuildWithheld",
      "rolloutPending",
      "reimagedOutside",
      "leftPoweredOff",
      "nodeEnrolledAt",
      "lastError",
    ];
    requirePlugin();
    const resume = pauseStackTraces();
    try {
      super(
        Deployment.__pulumiType,
        name,
        properties(args, outputs, {
          userData: true,
          networkData: "by key",
          metaData: "by key",
          vendorData: true,
          deploySteps: { args: "by key" },
          instanceInfo: "by key",
          rescue: { password: true },
        }),
        opts,
      );
    } catch (error) {
      throw resume(error);
    }
    resume();
  }
}

export interface AllocationArgs {
  /** Its name. Ironic prefers a node of the same name. Defaults to the Pulumi name. */
  name?: pulumi.Input<string>;
  /** Free-form data. Only the keys given here are managed. */
  extra?: pulumi.Input<Record<string, Json>>;
  /** The resource class that the node must have. Needed to allocate. */
  resourceClass?: pulumi.Input<string>;
  /** The traits that the node must have. */
  traits?: pulumi.Input<pulumi.Input<string>[]>;
  /** The UUIDs or names of the nodes to choose from. */
  candidateNodes?: pulumi.Input<pulumi.Input<string>[]>;
  /** The project that must own the node. */
  owner?: pulumi.Input<string>;
  /**
   * Whether to take on an existing allocation: "unowned" unless another stack owns it, "never", or "always".
   * Defaults to the provider's `adopt`.
   */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /**
   * What deleting the resource does: "delete" the allocation, or "release" it and leave it as it is. By default,
   * what the stack created or imported is deleted, and what it adopted is released.
   */
  onDelete?: pulumi.Input<"delete" | "release">;
}

/**
 * Reserves an available node that fits some criteria. Pass its `node` to a Deployment. Ironic ends the
 * allocation when the node is undeployed.
 */
export class Allocation extends pulumi.CustomResource {
  static readonly __pulumiType = "baremetal:ironic:Allocation";

  /** Reads an existing allocation without managing it. The id is: name or UUID. */
  static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): Allocation {
    return new Allocation(name, {} as AllocationArgs, { ...opts, id });
  }

  static override isInstance(value: unknown): value is Allocation {
    return (value as { __pulumiType?: string } | undefined)?.__pulumiType === Allocation.__pulumiType;
  }

  /** Its name. Ironic prefers a node of the same name. Defaults to the Pulumi name. */
  declare readonly name: pulumi.Output<string>;
  /** Free-form data. Only the keys given here are managed. */
  declare readonly extra: pulumi.Output<Record<string, Json> | undefined>;
  /** The resource class that the node must have. Needed to allocate. */
  declare readonly resourceClass: pulumi.Output<string | undefined>;
  /** The traits that the node must have. */
  declare readonly traits: pulumi.Output<string[] | undefined>;
  /** The UUIDs or names of the nodes to choose from. */
  declare readonly candidateNodes: pulumi.Output<string[] | undefined>;
  /** The project that must own the node. */
  declare readonly owner: pulumi.Output<string | undefined>;
  /**
   * Whether to take on an existing allocation: "unowned" unless another stack owns it, "never", or "always".
   * Defaults to the provider's `adopt`.
   */
  declare readonly adopt: pulumi.Output<"unowned" | "never" | "always" | undefined>;
  /**
   * What deleting the resource does: "delete" the allocation, or "release" it and leave it as it is. By default,
   * what the stack created or imported is deleted, and what it adopted is released.
   */
  declare readonly onDelete: pulumi.Output<"delete" | "release" | undefined>;
  /** The allocation's UUID. */
  declare readonly uuid: pulumi.Output<string>;
  /** The UUID of the node that was reserved. */
  declare readonly node: pulumi.Output<string>;
  /** That node's name. */
  declare readonly nodeName: pulumi.Output<string | undefined>;
  /** "allocating", "active" or "error". */
  declare readonly state: pulumi.Output<string>;

  constructor(name: string, args: AllocationArgs = {}, opts?: pulumi.CustomResourceOptions) {
    const outputs = [
      "name",
      "extra",
      "resourceClass",
      "traits",
      "candidateNodes",
      "owner",
      "adopt",
      "onDelete",
      "uuid",
      "node",
      "nodeName",
      "state",
    ];
    requirePlugin();
    const resume = pauseStackTraces();
    try {
      super(Allocation.__pulumiType, name, properties(args, outputs, { extra: "by key" }), opts);
    } catch (error) {
      throw resume(error);
    }
    resume();
  }
}

export interface RunbookArgs {
  /** Its name. Before API 1.112, the trait that a node needs to run it. Defaults to the Pulumi name. */
  name?: pulumi.Input<string>;
  /** A description. */
  description?: pulumi.Input<string>;
  /** Whether the runbook runs without booting the agent. Defaults to `false`. */
  disableRamdisk?: pulumi.Input<boolean>;
  /** Whether every project may read the runbook. Defaults to `false`. */
  public?: pulumi.Input<boolean>;
  /** The project that owns the runbook in Ironic. This is not the provider's `owner`. */
  owner?: pulumi.Input<string>;
  /** Free-form data. Only the keys given here are managed. */
  extra?: pulumi.Input<Record<string, Json>>;
  /** The steps. */
  steps: pulumi.Input<pulumi.Input<RunbookStepArgs>[]>;
  /** A node needs one of these traits to run the runbook. Traits that are not listed are left alone. */
  traits?: pulumi.Input<pulumi.Input<string>[]>;
  /**
   * Whether to take on an existing runbook: "unowned" unless another stack owns it, "never", or "always". Defaults
   * to the provider's `adopt`.
   */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /**
   * What deleting the resource does: "delete" the runbook, or "release" it and leave it as it is. By default, what
   * the stack created or imported is deleted, and what it adopted is released.
   */
  onDelete?: pulumi.Input<"delete" | "release">;
}

/** A named list of clean or service steps, which operators can run on the nodes that have one of its traits. */
export class Runbook extends pulumi.CustomResource {
  static readonly __pulumiType = "baremetal:ironic:Runbook";

  /** Reads an existing runbook without managing it. The id is: name or UUID. */
  static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): Runbook {
    return new Runbook(name, {} as RunbookArgs, { ...opts, id });
  }

  static override isInstance(value: unknown): value is Runbook {
    return (value as { __pulumiType?: string } | undefined)?.__pulumiType === Runbook.__pulumiType;
  }

  /** Its name. Before API 1.112, the trait that a node needs to run it. Defaults to the Pulumi name. */
  declare readonly name: pulumi.Output<string>;
  /** A description. */
  declare readonly description: pulumi.Output<string | undefined>;
  /** Whether the runbook runs without booting the agent. Defaults to `false`. */
  declare readonly disableRamdisk: pulumi.Output<boolean | undefined>;
  /** Whether every project may read the runbook. Defaults to `false`. */
  declare readonly public: pulumi.Output<boolean | undefined>;
  /** The project that owns the runbook in Ironic. This is not the provider's `owner`. */
  declare readonly owner: pulumi.Output<string | undefined>;
  /** Free-form data. Only the keys given here are managed. */
  declare readonly extra: pulumi.Output<Record<string, Json> | undefined>;
  /** The steps. */
  declare readonly steps: pulumi.Output<RunbookStep[]>;
  /** A node needs one of these traits to run the runbook. Traits that are not listed are left alone. */
  declare readonly traits: pulumi.Output<string[] | undefined>;
  /**
   * Whether to take on an existing runbook: "unowned" unless another stack owns it, "never", or "always". Defaults
   * to the provider's `adopt`.
   */
  declare readonly adopt: pulumi.Output<"unowned" | "never" | "always" | undefined>;
  /**
   * What deleting the resource does: "delete" the runbook, or "release" it and leave it as it is. By default, what
   * the stack created or imported is deleted, and what it adopted is released.
   */
  declare readonly onDelete: pulumi.Output<"delete" | "release" | undefined>;
  /** The runbook's UUID. */
  declare readonly uuid: pulumi.Output<string>;

  constructor(name: string, args: RunbookArgs, opts?: pulumi.CustomResourceOptions) {
    const outputs = [
      "name",
      "description",
      "disableRamdisk",
      "public",
      "owner",
      "extra",
      "steps",
      "traits",
      "adopt",
      "onDelete",
      "uuid",
    ];
    requirePlugin();
    const resume = pauseStackTraces();
    try {
      super(
        Runbook.__pulumiType,
        name,
        properties(args, outputs, { extra: "by key", steps: { args: "by key" } }),
        opts,
      );
    } catch (error) {
      throw resume(error);
    }
    resume();
  }
}

export interface DeployTemplateArgs {
  /** The trait that selects it, such as "CUSTOM_HYPERTHREADING_OFF". Defaults to the Pulumi name. */
  name?: pulumi.Input<string>;
  /** Free-form data. Only the keys given here are managed. */
  extra?: pulumi.Input<Record<string, Json>>;
  /** The steps. */
  steps: pulumi.Input<pulumi.Input<DeployStepArgs>[]>;
  /**
   * Whether to take on an existing deploy template: "unowned" unless another stack owns it, "never", or "always".
   * Defaults to the provider's `adopt`.
   */
  adopt?: pulumi.Input<"unowned" | "never" | "always">;
  /**
   * What deleting the resource does: "delete" the deploy template, or "release" it and leave it as it is. By
   * default, what the stack created or imported is deleted, and what it adopted is released.
   */
  onDelete?: pulumi.Input<"delete" | "release">;
}

/** Deploy steps that Ironic adds to each deployment which lists its name in `instanceInfo.traits`. */
export class DeployTemplate extends pulumi.CustomResource {
  static readonly __pulumiType = "baremetal:ironic:DeployTemplate";

  /** Reads an existing deploy template without managing it. The id is: name or UUID. */
  static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): DeployTemplate {
    return new DeployTemplate(name, {} as DeployTemplateArgs, { ...opts, id });
  }

  static override isInstance(value: unknown): value is DeployTemplate {
    return (value as { __pulumiType?: string } | undefined)?.__pulumiType === DeployTemplate.__pulumiType;
  }

  /** The trait that selects it, such as "CUSTOM_HYPERTHREADING_OFF". Defaults to the Pulumi name. */
  declare readonly name: pulumi.Output<string>;
  /** Free-form data. Only the keys given here are managed. */
  declare readonly extra: pulumi.Output<Record<string, Json> | undefined>;
  /** The steps. */
  declare readonly steps: pulumi.Output<DeployStep[]>;
  /**
   * Whether to take on an existing deploy template: "unowned" unless another stack owns it, "never", or "always".
   * Defaults to the provider's `adopt`.
   */
  declare readonly adopt: pulumi.Output<"unowned" | "never" | "always" | undefined>;
  /**
   * What deleting the resource does: "delete" the deploy template, or "release" it and leave it as it is. By
   * default, what the stack created or imported is deleted, and what it adopted is released.
   */
  declare readonly onDelete: pulumi.Output<"delete" | "release" | undefined>;
  /** The deploy template's UUID. */
  declare readonly uuid: pulumi.Output<string>;

  constructor(name: string, args: DeployTemplateArgs, opts?: pulumi.CustomResourceOptions) {
    const outputs = ["name", "extra", "steps", "adopt", "onDelete", "uuid"];
    requirePlugin();
    const resume = pauseStackTraces();
    try {
      super(
        DeployTemplate.__pulumiType,
        name,
        properties(args, outputs, { extra: "by key", steps: { args: "by key" } }),
        opts,
      );
    } catch (error) {
      throw resume(error);
    }
    resume();
  }
}

export interface GetNodeArgs {
  /** The node's name. */
  name?: string;
  /** The node's UUID. */
  uuid?: string;
  /** The MAC address of one of its ports. */
  mac?: string;
}

export interface GetNodeOutputArgs {
  /** The node's name. */
  name?: pulumi.Input<string>;
  /** The node's UUID. */
  uuid?: pulumi.Input<string>;
  /** The MAC address of one of its ports. */
  mac?: pulumi.Input<string>;
}

export interface GetNodeResult {
  /** The node's UUID. */
  uuid: string;
  /** Its name. */
  name?: string;
  /** Its hardware type. */
  driver: string;
  /** Its provision state. */
  provisionState: string;
  /** "power on" or "power off", if known. */
  powerState?: string;
  /** Whether the node is in maintenance. */
  maintenance: boolean;
  /** Why the node is in maintenance. */
  maintenanceReason?: string;
  /** Why Ironic itself put the node in maintenance. */
  fault?: string;
  /** The node's last error in Ironic. */
  lastError?: string;
  /** Its resource class. */
  resourceClass?: string;
  /** Its conductor group. */
  conductorGroup?: string;
  /** The project that owns the node in Ironic. */
  owner?: string;
  /** Its traits. */
  traits: string[];
  /** Its hardware properties. */
  properties: Record<string, Json>;
  /** Its free-form data. */
  extra: Record<string, Json>;
  /** The stack whose ownership mark the node carries. */
  managedBy?: string;
  /** The MAC addresses of its ports. */
  macs: string[];
}

/** Looks up one node by name, UUID or MAC address. */
export function getNode(args: GetNodeArgs = {}, opts?: pulumi.InvokeOptions): Promise<GetNodeResult> {
  requirePlugin();
  return invoke("baremetal:ironic:getNode", args, opts);
}

/** Like {@link getNode}, for arguments that other resources supply. */
export function getNodeOutput(
  args: GetNodeOutputArgs = {},
  opts?: pulumi.InvokeOutputOptions,
): pulumi.Output<GetNodeResult> {
  requirePlugin();
  return invokeOutput("baremetal:ironic:getNode", args, opts);
}

export interface GetNodesArgs {
  /** Only nodes in this provision state. */
  provisionState?: string;
  /** Only nodes of this hardware type. */
  driver?: string;
  /** Only nodes of this resource class. */
  resourceClass?: string;
  /** Only nodes in this conductor group. */
  conductorGroup?: string;
  /** Only nodes that this project owns. */
  owner?: string;
  /** Only nodes in this shard. */
  shard?: string;
  /** Only nodes that are in maintenance, or only those that are not. */
  maintenance?: boolean;
  /** Only nodes that are retired, or only those that are not. */
  retired?: boolean;
  /** Only nodes with this fault. */
  fault?: string;
  /** Only nodes that have all these traits. */
  traits?: string[];
  /** Only nodes whose name starts with this. */
  namePrefix?: string;
  /** Only nodes that have this hardware, by their last inspection. */
  hardware?: HardwareFilter;
}

export interface GetNodesOutputArgs {
  /** Only nodes in this provision state. */
  provisionState?: pulumi.Input<string>;
  /** Only nodes of this hardware type. */
  driver?: pulumi.Input<string>;
  /** Only nodes of this resource class. */
  resourceClass?: pulumi.Input<string>;
  /** Only nodes in this conductor group. */
  conductorGroup?: pulumi.Input<string>;
  /** Only nodes that this project owns. */
  owner?: pulumi.Input<string>;
  /** Only nodes in this shard. */
  shard?: pulumi.Input<string>;
  /** Only nodes that are in maintenance, or only those that are not. */
  maintenance?: pulumi.Input<boolean>;
  /** Only nodes that are retired, or only those that are not. */
  retired?: pulumi.Input<boolean>;
  /** Only nodes with this fault. */
  fault?: pulumi.Input<string>;
  /** Only nodes that have all these traits. */
  traits?: pulumi.Input<pulumi.Input<string>[]>;
  /** Only nodes whose name starts with this. */
  namePrefix?: pulumi.Input<string>;
  /** Only nodes that have this hardware, by their last inspection. */
  hardware?: pulumi.Input<HardwareFilterArgs>;
}

export interface GetNodesResult {
  /** The nodes. */
  nodes: NodeSummary[];
}

/** Lists the nodes that match all the given filters, however many pages that takes, in order of name. */
export function getNodes(args: GetNodesArgs = {}, opts?: pulumi.InvokeOptions): Promise<GetNodesResult> {
  requirePlugin();
  return invoke("baremetal:ironic:getNodes", args, opts);
}

/** Like {@link getNodes}, for arguments that other resources supply. */
export function getNodesOutput(
  args: GetNodesOutputArgs = {},
  opts?: pulumi.InvokeOutputOptions,
): pulumi.Output<GetNodesResult> {
  requirePlugin();
  return invokeOutput("baremetal:ironic:getNodes", args, opts);
}

export interface GetInventoryArgs {
  /** The node's UUID or name. */
  node: string;
}

export interface GetInventoryOutputArgs {
  /** The node's UUID or name. */
  node: pulumi.Input<string>;
}

export interface GetInventoryResult {
  /** Its CPUs, memory, disks and interfaces, in Ironic's inventory format. */
  inventory: Record<string, Json>;
  /** What the inspection's plugins added. */
  pluginData: Record<string, Json>;
  /**
   * True in a preview whose run will first inspect the node. `inventory` and `pluginData` are then empty, and
   * TypeScript's `getInventoryOutput` is unknown.
   */
  pending?: boolean;
}

/** Returns what inspection found in a node. */
export function getInventory(args: GetInventoryArgs, opts?: pulumi.InvokeOptions): Promise<GetInventoryResult> {
  requirePlugin();
  return invoke("baremetal:ironic:getInventory", args, opts);
}

/** Like {@link getInventory}, for arguments that other resources supply. */
export function getInventoryOutput(
  args: GetInventoryOutputArgs,
  opts?: pulumi.InvokeOutputOptions,
): pulumi.Output<GetInventoryResult> {
  requirePlugin();
  return invokeOutput("baremetal:ironic:getInventory", args, opts);
}
