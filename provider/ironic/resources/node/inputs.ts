import { z } from "zod";
import type { Values } from "../../../core/resource/contract";
import { mapValues } from "../../../core/runtime/values";
import type { Action } from "../../../core/schema/actions";
import {
  flagged,
  type HarmRule,
  jsonMap,
  object,
  optional,
  type Rule,
  required,
  text,
} from "../../../core/schema/fields";
import { tryMac } from "../../../core/schema/mac";
import { duration, parseDuration } from "../../../core/schema/units";
import { bmc, trimLogin } from "../../client/bmc";
import { ignoresKeptDisks } from "../../client/disk-choice";
import { maintenanceForUpdates } from "../../client/maintenance";
import { markedMap } from "../../client/marks";
import { name, reference, trait, uuid } from "../../client/names";
import { disconnects, portFields, portGroupFields } from "../port/inputs";
import { readyWhen, rollout } from "../rollout/inputs";
import { cleanStep } from "../steps";
import { firmwareImage, raid, rootDevice, STOP_KEEPING } from "./hardware";

/** All that taking an idle node through Ironic's states can do to it. */
export const PROVISIONING: Action[] = ["inspect", "clean", "power off"];

const provisions: HarmRule = { may: PROVISIONING, when: "always" };
const provisionsIf = (policy: string, allows: unknown): HarmRule[] => [{ may: PROVISIONING, when: { policy, allows } }];
const services: HarmRule = { may: ["service"], when: { policy: "serviceOnChange", allows: "service" } };

const driverInterface = (kind: string) => optional(text, `The ${kind} interface. If unset, Ironic picks one.`);

/** The inputs that Ironic stores as they are, under the same name in snake case. */
export const plainFields = {
  name: optional(name, "The node's name, by which it is found. Defaults to the Pulumi name."),
  description: optional(text.max(4096), "A description."),
  driver: optional(text, 'The hardware type, such as "ipmi" or "redfish". Overrides the one that `bmc` implies.'),
  driverInfo: optional(jsonMap, "The driver's settings, in Ironic's keys. They override those that `bmc` implies.", {
    canonical: (info) =>
      mapValues(info, (value, key) =>
        typeof value === "string" && /_(username|password|address)$/.test(key) ? trimLogin(value) : value,
      ),
  }),
  biosInterface: driverInterface("BIOS"),
  bootInterface: driverInterface("boot"),
  consoleInterface: driverInterface("console"),
  deployInterface: driverInterface("deploy"),
  firmwareInterface: driverInterface("firmware"),
  inspectInterface: driverInterface("inspect"),
  managementInterface: driverInterface("management"),
  networkInterface: driverInterface("network"),
  powerInterface: driverInterface("power"),
  raidInterface: driverInterface("RAID"),
  rescueInterface: driverInterface("rescue"),
  storageInterface: driverInterface("storage"),
  vendorInterface: driverInterface("vendor"),
  properties: optional(
    jsonMap,
    "Hardware properties. Only the keys given here are managed, so what inspection adds stays.",
  ),
  extra: optional(markedMap, "Free-form data. Only the keys given here are managed."),
  resourceClass: optional(text.max(80), "The class that allocations select by."),
  conductorGroup: optional(text, "The group of conductors that serves the node.", {
    canonical: (group) => group.toLowerCase(),
  }),
  owner: optional(text, "The project that owns the node in Ironic. This is not the provider's `owner`."),
  lessee: optional(text, "The project that leases the node."),
  shard: optional(text, "The shard that the node belongs to."),
  instanceName: optional(text, "The name of the instance that runs on the node.", { optIn: true }),
  parentNode: optional(reference, "The UUID of the parent node, for a device such as a DPU."),
  chassisUuid: optional(uuid, "The chassis that holds the node."),
  disablePowerOff: optional(z.boolean(), "Whether Ironic must never power the machine off, and reboots it instead.", {
    default: false,
  }),
  networkData: optional(jsonMap, "Static network settings for the agent, in OpenStack's network_data format."),
  automatedClean: optional(
    z.boolean(),
    "Whether Ironic erases the disks before each deployment. If unset, the site decides.",
  ),
  retired: optional(
    z.boolean(),
    "Whether the node is retired, which keeps it from becoming available again. Not managed if unset.",
    {
      optIn: true,
      harm: provisionsIf("retired", false),
    },
  ),
  retiredReason: optional(text, "Why the node is retired.", { optIn: true }),
};

/** The inputs that are keys of `driver_info`, under the same name in snake case. */
export const driverInfoFields = {
  deployKernel: optional(text, "The URL of the agent's kernel.", { optIn: true }),
  deployRamdisk: optional(text, "The URL of the agent's ramdisk.", { optIn: true }),
  deployIso: optional(text, "The URL of the agent's ISO, for virtual media.", { optIn: true }),
  kernelAppendParams: optional(text, "The agent's kernel parameters.", { optIn: true }),
  externalHttpUrl: optional(text, "The URL at which this node's BMC reaches Ironic's image server.", { optIn: true }),
  fastTrack: optional(
    z.boolean(),
    "Whether the agent keeps running between inspection, cleaning and the deploy, so that the machine boots it once. An available node then stays powered on. If unset, the site decides.",
    { optIn: true },
  ),
};

const port = object("NodePort", {
  ...portFields,
  portGroup: optional(name, "The name of one of the node's `portGroups`."),
});
const portGroup = object("NodePortGroup", {
  name: required(name, "Its name, unique among all port groups."),
  ...portGroupFields,
});

const trigger = (effect: string, may: Action[]) =>
  optional(
    z.union([z.string(), z.number()], "must be a string or a number"),
    `Changing this value ${effect}, once. Its first value at create does nothing.`,
    { local: true, harm: [{ may, when: "trigger" }] },
  );

const powerState = flagged(z.enum(["on", "off", "power on", "power off"]), {
  canonical: (state) => (state.endsWith("on") ? "on" : "off"),
});

export const nodeFields = {
  ...plainFields,
  uuid: optional(uuid, "The UUID to create the node with, or to find it by.", { optIn: true }),
  spare: optional(
    reference,
    "The name or UUID of an idle node that replaces this machine. Setting or changing it deletes the old machine's Deployment and Node, and then gives the spare this Node's name. If Ironic has no such node, the spare is enrolled from `bmc`. Taking it out changes nothing.",
    { optIn: true, replaces: true },
  ),
  bmc: optional(bmc, "The BMC. It implies `driver` and `driverInfo`, and at create the interfaces."),
  ...driverInfoFields,
  ports: optional(z.array(port), "Network ports, matched by MAC. Ports that are not listed are left alone.", {
    key: ({ address }) => address,
    harm: disconnects,
    optIn: true,
  }),
  portGroups: optional(z.array(portGroup), "Bonds, matched by name. Those that are not listed are left alone.", {
    key: (group) => group.name,
    harm: disconnects,
    optIn: true,
  }),
  traits: optional(z.array(trait), "Traits. Those that are not listed are left alone.", { key: (item) => item }),
  bootMode: optional(
    z.enum(["uefi", "uefi-secure", "bios"]),
    "The machine's boot mode. Kept in `properties.capabilities`, which on a running machine are changed only with its next re-image.",
    {
      optIn: true,
    },
  ),
  rootDevice: optional(
    rootDevice,
    "Which disk gets the image. If the node has an inventory and no `raid`, the rule is resolved to one disk, and later images go to that same disk.",
    { optIn: true },
  ),
  keepDisks: optional(
    z.array(rootDevice),
    "Rules like `rootDevice`, for the disks that cleaning, re-imaging and destroy leave as they are. The node must have been inspected by the agent.",
    { optIn: true, harm: [{ may: [STOP_KEEPING], when: "always" }] },
  ),
  raid: optional(raid, "The RAID layout. Applying it is a manual cleaning, which erases the disks.", {
    harm: [provisions],
  }),
  bios: optional(
    jsonMap,
    "BIOS settings by name. They are applied by a manual cleaning, or as `serviceOnChange` says.",
    { harm: [provisions, services] },
  ),
  firmware: optional(
    z.array(firmwareImage),
    "The firmware that the machine must run. A component that differs is flashed by a manual cleaning, or as `serviceOnChange` says.",
    { key: ({ component }) => component, harm: [provisions, services] },
  ),
  cleanSteps: optional(
    z.array(cleanStep),
    "Steps of a manual cleaning, run once and again when they change, after `raid`, `bios` and `firmware`.",
    { harm: [provisions] },
  ),
  serviceOnChange: optional(
    z.enum(["fail", "defer", "service"]),
    'What a change to `bios` or `firmware` does on a deployed node: "fail" the preview, "defer" it until the node is idle, or "service" the machine, which reboots it and keeps its disks.',
    { local: true, default: "fail", harm: [services] },
  ),
  rollout: optional(
    rollout,
    "Limits how many machines of a group are rebooted, powered off or serviced at once. Defaults to its Deployment's.",
    { local: true, term: true },
  ),
  readyWhen: optional(
    readyWhen,
    "When the machine counts as back after a reboot or a servicing. Defaults to its Deployment's.",
    { local: true, term: true },
  ),
  provisionState: optional(
    z.enum(["enroll", "manageable", "available"]),
    'The provision state that the node is kept in while it is not deployed. Becoming "available" cleans the disks. If unset, a node that this stack created, or a nameless discovered one, is made "available", and any other node stays in its state.',
    { optIn: true, harm: [provisions] },
  ),
  alreadyDeployed: optional(
    z.boolean(),
    "Whether the machine already runs something. If true, this Node never cleans or inspects the machine, even after you remove this input. Only an explicit `false` allows cleaning again. `false` also allows erasing a new machine that is found powered on.",
    { local: true, harm: provisionsIf("alreadyDeployed", false) },
  ),
  inspect: optional(z.boolean(), "Whether to inspect the node, once, if it has never been inspected.", {
    local: true,
    harm: provisionsIf("inspect", true),
  }),
  inspectTrigger: trigger("inspects the node again", PROVISIONING),
  powerState: optional(powerState, "The machine's power state. Not managed if unset.", {
    optIn: true,
    harm: [{ may: ["power off"], when: "always", drift: true }],
  }),
  rebootTrigger: trigger("power-cycles the node", ["reboot"]),
  softPower: optional(
    z.boolean(),
    "Whether `powerState` and `rebootTrigger` ask the operating system to shut down, and fail if it does not. Otherwise they cut the power.",
    { local: true, default: false },
  ),
  softPowerTimeout: optional(
    duration,
    "How long the operating system may take to shut down. If unset, the site decides.",
    {
      local: true,
    },
  ),
  maintenance: optional(z.boolean(), "Whether the node is in maintenance. Not managed if unset.", { optIn: true }),
  maintenanceReason: optional(text, "Why the node is in maintenance.", { optIn: true }),
  protected: optional(
    z.boolean(),
    "Whether Ironic refuses to undeploy, re-image or delete the node, from the moment it is deployed. Not managed if unset.",
    { optIn: true },
  ),
  protectedReason: optional(text, "Why the node is protected.", { optIn: true }),
  maintenanceForUpdates,
};

export type NodeInputs = Values<typeof nodeFields>;

/** A bond and its ports are on one physical network, which any of them may declare. */
export function networkOfBond({ portGroups = [], ports = [] }: NodeInputs, bond: string): string | undefined {
  const parts = [
    ...portGroups.filter((group) => group.name === bond),
    ...ports.filter((one) => one.portGroup === bond),
  ];
  return parts.find((part) => part.physicalNetwork)?.physicalNetwork;
}

export const checkNode: Rule<typeof nodeFields> = (node, complain) => {
  for (const flag of ["maintenance", "protected", "retired"] as const) {
    if (node[`${flag}Reason`] && !node[flag]) complain(`${flag}Reason`, `needs ${flag}: true`);
  }
  if (node.retired && node.provisionState === "available")
    complain("provisionState", 'cannot be "available" for a retired node');
  if (node.alreadyDeployed && node.provisionState === "available")
    complain("provisionState", 'cannot be "available" with alreadyDeployed, since that would erase the disks');
  if (node.provisionState === "enroll") {
    for (const key of ["inspect", "inspectTrigger", "raid", "bios", "firmware", "cleanSteps"] as const) {
      if (node[key]) complain(key, 'needs a node that gets further than provisionState "enroll"');
    }
  }
  if (node.rootDevice && node.properties?.root_device)
    complain("rootDevice", "is also given as properties.root_device");
  if (node.keepDisks?.length) {
    if (node.raid) complain("keepDisks", "cannot go with raid, since building an array erases the kept disks too");
    if (node.properties?.skip_block_devices) complain("keepDisks", "is also given as properties.skip_block_devices");
    const step = node.cleanSteps?.findIndex(ignoresKeptDisks) ?? -1;
    if (step >= 0) complain(["cleanSteps", step], "would erase the disks of keepDisks too");
  }
  if (node.softPowerTimeout !== undefined && !node.softPower) complain("softPowerTimeout", "needs softPower: true");
  else if (parseDuration(node.softPowerTimeout ?? 1) <= 0) complain("softPowerTimeout", "must be more than 0");
  node.firmware?.forEach(({ component }, index, all) => {
    if (all.findIndex((other) => other.component === component) < index)
      complain(["firmware", index, "component"], "is listed twice");
  });

  const groups = node.portGroups?.map((group) => group.name) ?? [];
  const addresses = node.ports?.map(({ address }) => tryMac(address)) ?? [];
  groups.forEach((group, index) => {
    if (groups.indexOf(group) < index) complain(["portGroups", index, "name"], "is listed twice");
  });
  node.ports?.forEach(({ portGroup: group, physicalNetwork }, index) => {
    if (addresses.indexOf(addresses[index]) < index) complain(["ports", index, "address"], "is listed twice");
    if (group && !groups.includes(group))
      complain(["ports", index, "portGroup"], "is not the name of one of portGroups");
    const shared = group && networkOfBond(node, group);
    if (shared && physicalNetwork && physicalNetwork !== shared)
      complain(["ports", index, "physicalNetwork"], `must be "${shared}", like the rest of the port group ${group}`);
  });
};
