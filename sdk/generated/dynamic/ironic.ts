// Generated from the definitions in provider/ by `npm run generate`. Do not edit.
import type * as pulumi from "@pulumi/pulumi";
import { DynamicResource } from "../../dynamic-resource";
import type { Json } from "../../properties";
import { properties } from "../../properties";
import type {
  AllocationArgs,
  Bmc,
  CleanStep,
  DeploymentArgs,
  DeployStep,
  DeployTemplateArgs,
  Disk,
  Firmware,
  HostNetwork,
  Image,
  Nic,
  NodeArgs,
  NodePort,
  NodePortGroup,
  PortArgs,
  PortGroupArgs,
  Raid,
  ReadyWhen,
  Rescue,
  Rollout,
  RootDevice,
  RunbookArgs,
  RunbookStep,
} from "../ironic";

export type {
  AllocationArgs,
  Bmc,
  BmcArgs,
  CleanStep,
  CleanStepArgs,
  DeploymentArgs,
  DeployStep,
  DeployStepArgs,
  DeployTemplateArgs,
  Disk,
  Firmware,
  FirmwareArgs,
  HostBond,
  HostBondArgs,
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
  Image,
  ImageArgs,
  LogicalDisk,
  LogicalDiskArgs,
  Nic,
  NicRule,
  NicRuleArgs,
  NodeArgs,
  NodePort,
  NodePortArgs,
  NodePortGroup,
  NodePortGroupArgs,
  PortArgs,
  PortGroupArgs,
  Raid,
  RaidArgs,
  ReadyWhen,
  ReadyWhenArgs,
  Rescue,
  RescueArgs,
  Rollout,
  RolloutArgs,
  RolloutHook,
  RolloutHookArgs,
  RootDevice,
  RootDeviceArgs,
  RunbookArgs,
  RunbookStep,
  RunbookStepArgs,
} from "../ironic";

/**
 * A machine enrolled in Ironic, with its BMC and its ports. An existing one is found by name, UUID or MAC
 * address.
 */
export class Node extends DynamicResource {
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
    super(
      "baremetal:ironic:Node",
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
  }
}

/** A network interface of a node. Ports that inspection or cleaning needs belong in the node's own `ports`. */
export class Port extends DynamicResource {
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
    super(
      "baremetal:ironic:Port",
      name,
      properties(args, outputs, { localLinkConnection: "by key", extra: "by key" }),
      opts,
    );
  }
}

/** A bond of a node's ports. A port joins it with `portGroup`. */
export class PortGroup extends DynamicResource {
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
    super(
      "baremetal:ironic:PortGroup",
      name,
      properties(args, outputs, { properties: "by key", extra: "by key" }),
      opts,
    );
  }
}

/**
 * What runs on a node: an image and its config drive. Deleting it undeploys the node and waits until its disks
 * are clean.
 */
export class Deployment extends DynamicResource {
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
    super(
      "baremetal:ironic:Deployment",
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
  }
}

/**
 * Reserves an available node that fits some criteria. Pass its `node` to a Deployment. Ironic ends the
 * allocation when the node is undeployed.
 */
export class Allocation extends DynamicResource {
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
    super("baremetal:ironic:Allocation", name, properties(args, outputs, { extra: "by key" }), opts);
  }
}

/** A named list of clean or service steps, which operators can run on the nodes that have one of its traits. */
export class Runbook extends DynamicResource {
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
    super(
      "baremetal:ironic:Runbook",
      name,
      properties(args, outputs, { extra: "by key", steps: { args: "by key" } }),
      opts,
    );
  }
}

/** Deploy steps that Ironic adds to each deployment which lists its name in `instanceInfo.traits`. */
export class DeployTemplate extends DynamicResource {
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
    super(
      "baremetal:ironic:DeployTemplate",
      name,
      properties(args, outputs, { extra: "by key", steps: { args: "by key" } }),
      opts,
    );
  }
}
