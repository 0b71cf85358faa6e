// Generated from the definitions in provider/ by `npm run generate`. Do not edit.
import type * as pulumi from "@pulumi/pulumi";
import { DynamicResource } from "../../dynamic-resource";
import { properties } from "../../properties";
import type {
  CloudInitDiskArgs,
  Console,
  Cpu,
  DhcpHost,
  DhcpRange,
  Disk,
  DnsHost,
  DomainArgs,
  Filesystem,
  Graphics,
  HostDevice,
  HostNetwork,
  Interface,
  NetworkArgs,
  PoolArgs,
  PoolSource,
  ReadyWhen,
  SnapshotArgs,
  VolumeArgs,
  VolumePermissions,
} from "../libvirt";

export type {
  CloudInitDiskArgs,
  Console,
  ConsoleArgs,
  Cpu,
  CpuArgs,
  DhcpHost,
  DhcpHostArgs,
  DhcpRange,
  DhcpRangeArgs,
  Direct,
  DirectArgs,
  Disk,
  DiskArgs,
  DnsHost,
  DnsHostArgs,
  DomainArgs,
  Filesystem,
  FilesystemArgs,
  Graphics,
  GraphicsArgs,
  HostBond,
  HostBondArgs,
  HostDevice,
  HostDeviceArgs,
  HostDns,
  HostDnsArgs,
  HostInterface,
  HostInterfaceArgs,
  HostNetwork,
  HostNetworkArgs,
  HostRoute,
  HostRouteArgs,
  HostVlan,
  HostVlanArgs,
  Interface,
  InterfaceArgs,
  NetworkArgs,
  NicRule,
  NicRuleArgs,
  PoolArgs,
  PoolAuth,
  PoolAuthArgs,
  PoolHost,
  PoolHostArgs,
  PoolSource,
  PoolSourceArgs,
  ReadyWhen,
  ReadyWhenArgs,
  SnapshotArgs,
  VlanTrunk,
  VlanTrunkArgs,
  VolumeArgs,
  VolumePermissions,
  VolumePermissionsArgs,
} from "../libvirt";

/** A virtual machine. Edits are made in place, live where libvirt can, and never restart the guest unasked. */
export class Domain extends DynamicResource {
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
    super("baremetal:libvirt:Domain", name, properties(args, outputs, { ignition: true }), opts);
  }
}

/**
 * A disk image in a pool: empty, uploaded from a file or URL, given inline, or a copy of or an overlay on
 * another volume.
 */
export class Volume extends DynamicResource {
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
    super("baremetal:libvirt:Volume", name, properties(args, outputs, { content: true }), opts);
  }
}

/** A libvirt storage pool, kept running. Deleting it never deletes a file that is still in it. */
export class Pool extends DynamicResource {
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
    super("baremetal:libvirt:Pool", name, properties(args, outputs, {}), opts);
  }
}

/** A libvirt virtual network, kept running. DHCP and DNS entries change without a restart. */
export class Network extends DynamicResource {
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
    super("baremetal:libvirt:Network", name, properties(args, outputs, {}), opts);
  }
}

/** A seed for cloud-init's NoCloud source, kept as a volume. An edit rewrites it under the same id and path. */
export class CloudInitDisk extends DynamicResource {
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
    super(
      "baremetal:libvirt:CloudInitDisk",
      name,
      properties(args, outputs, { userData: true, networkConfig: true, vendorData: true }),
      opts,
    );
  }
}

/** An internal snapshot of a stopped or running guest, to which `revertTrigger` rolls the guest back. */
export class Snapshot extends DynamicResource {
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
    super("baremetal:libvirt:Snapshot", name, properties(args, outputs, {}), opts);
  }
}
