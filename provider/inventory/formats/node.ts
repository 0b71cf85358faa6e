import { type Bag, compact } from "../../core/runtime/values";
import { bmcSettings } from "../../ironic/client/bmc";
import { bmcPrefix } from "../bmc-identity";
import { driverNamed, isClassic, isScheme, noSuchDriver, viaRedfish } from "../drivers";
import { given } from "../host";
import type { Item } from "../item";
import type { Roster } from "../roster";

type Readers = Record<string, (item: Item) => unknown>;

const text = (item: Item) => item.text();
const lower = (item: Item) => item.text()?.toLowerCase();
const flag = (item: Item) => item.boolean();
const bag = (item: Item) => item.bag();

const INTERFACES = "bios boot console deploy firmware inspect management network power raid rescue storage vendor";

// Keys are the inputs' names. `Item.get` finds Ironic's spelling of each.
const NODE: Readers = {
  uuid: lower,
  description: (item) => item.loose(),
  driver: (item) => (/^[\w+-]*$/.test(item.text() ?? "") ? lower(item) : item.fail("is not the name of a driver")),
  ...Object.fromEntries(INTERFACES.split(" ").map((kind) => [`${kind}Interface`, lower])),
  properties: bag,
  extra: bag,
  chassisUuid: lower,
  resourceClass: text,
  conductorGroup: text,
  automatedClean: flag,
  disablePowerOff: flag,
  networkData: bag,
  parentNode: text,
  owner: text,
  lessee: text,
  shard: text,
  instanceName: text,
  traits: (item) => item.oneOrMany().map((trait) => trait.required()),
};

const PORT: Readers = {
  name: text,
  description: text,
  pxeEnabled: flag,
  localLinkConnection: (item) =>
    Object.fromEntries([...item.fields()].flatMap(([key, value]) => (value.present ? [[key, value.text()]] : []))),
  physicalNetwork: text,
  isSmartnic: flag,
  vendor: text,
  category: text,
  extra: bag,
};

const PORT_GROUP: Readers = {
  address: (item) => item.text() && item.mac(),
  mode: text,
  properties: bag,
  standalonePortsSupported: flag,
  physicalNetwork: text,
  category: text,
  extra: bag,
};

function read(item: Item, readers: Readers): Bag {
  const values: Bag = {};
  for (const [key, reader] of Object.entries(readers)) {
    const value = item.get(key);
    if (value.present) values[key] = reader(value);
  }
  return values;
}

const OLD_SECTIONS = ["power", "deploy", "management", "console"];

/** The keys of `driver_info` that have values. Old bifrost files group them by interface. */
export function driverKeys(info: Iterable<[string, Item]>): [string, Item][] {
  const flat = [...info].flatMap(([key, item]): [string, Item][] =>
    OLD_SECTIONS.includes(key.toLowerCase()) && item.isMap ? [...item.fields()] : [[key, item]],
  );
  return flat.filter(([, item]) => item.present).map(([key, item]) => [key.toLowerCase(), item]);
}

export function readDriverInfo(info: Iterable<[string, Item]>, { options: { login } }: Roster): Bag {
  const read = (key: string, item: Item) => {
    if (/password$/.test(key)) return login && item.isBlank ? login.password : (item.password() ?? "");
    if (/_username$/.test(key) && item.isScalar && item.isBlank) return login?.username ?? item.username() ?? "";
    if (item.isScalar) item.text();
    return item.data();
  };
  return Object.fromEntries(driverKeys(info).map(([key, item]) => [key, read(key, item)]));
}

/** Gives a node that has no BMC password the option's login. */
function withLogin(driver: unknown, info: Bag, { options: { login } }: Roster): Bag {
  const prefix = login && bmcPrefix(driver, info);
  if (!prefix || info[`${prefix}_password`]) return info;
  const username = info[`${prefix}_username`] || login.username;
  return { ...info, ...given({ [`${prefix}_username`]: username }), [`${prefix}_password`]: login.password };
}

/** The node with a hardware type for its driver, whatever the file calls that. */
function withHardwareType(node: Bag & { driverInfo: Bag }, written: Item, roster: Roster): Bag & { driverInfo: Bag } {
  const name = String(node.driver);
  const driver = driverNamed(name);
  if (driver?.type === "idrac" && name !== driver.type && !node.driverInfo.redfish_address) {
    roster.warn(viaRedfish(name));
    const { drac_address, drac_host = drac_address, drac_username, drac_password } = node.driverInfo;
    const redfish = { redfish_address: drac_host, redfish_username: drac_username, redfish_password: drac_password };
    return { ...node, driver: driver.type, driverInfo: { ...compact(redfish), ...node.driverInfo } };
  }
  if (driver) return { ...node, driver: driver.type };
  if (isScheme(name)) {
    const { driver, interfaces } = bmcSettings({ address: `${name.replace(/\+.*/, "")}://bmc` });
    return { bootInterface: interfaces.boot, ...node, driver };
  }
  if (isClassic(name)) roster.refuse("driver", written, `${written.label} ${noSuchDriver(name)}`);
  else roster.warn(`the driver ${name} is not one of Ironic's own, so it works only where it has been installed`);
  return node;
}

const portItems = (parent: Item) => [...parent.get("ports").oneOrMany(), ...parent.get("nics").oneOrMany()];
const macItem = (port: Item) => (port.isMap ? port.get("mac", "address", "macAddress") : port);

/** A node that has no name in its file is named after what it does have, since a resource needs one. */
export function nameOf(node: Item): string {
  const [port] = portItems(node);
  const identity = node.get("uuid").text()?.toLowerCase() ?? (port && macItem(port).mac().replaceAll(":", ""));
  return node.get("name").text() ?? (identity ? `node-${identity}` : node.fail("has no name, UUID or MAC"));
}

function readPorts(node: Item, name: string, roster: Roster): Bag {
  const groups = node
    .get("portgroups")
    .list()
    .map((item, index) => ({ item, name: item.get("name").text() ?? `${name}-bond${index}` }));
  const byUuid = new Map(groups.map((group) => [lower(group.item.get("uuid")), group.name]));

  function readPort(port: Item, enclosingGroup?: string): Bag {
    const address = roster.mac(macItem(port));
    if (!port.isMap) return given({ address, portGroup: enclosingGroup });
    const group = port.get("portgroupUuid");
    const named =
      group.text() && (byUuid.get(lower(group)) ?? group.fail("is not that of one of this node's portgroups"));
    const fields = read(port, PORT);
    roster.noteUnread(port, "ports.");
    return given({ address, ...fields, portGroup: enclosingGroup ?? named });
  }

  const fields = {
    ports: [
      ...portItems(node).map((port) => readPort(port)),
      ...groups.flatMap((group) => portItems(group.item).map((port) => readPort(port, group.name))),
    ],
    portGroups: groups.map((group) => given({ name: group.name, ...read(group.item, PORT_GROUP) })),
  };
  for (const { item } of groups) roster.noteUnread(item, "portgroups.");
  return fields;
}

/** A node written in the terms of Ironic's API, as the arguments of `ironic.Node`. */
export function readNode(node: Item, name: string, roster: Roster): Bag {
  const info = node.get("driver_info");
  const written: Bag & { driverInfo: Bag } = { ...read(node, NODE), driverInfo: readDriverInfo(info.fields(), roster) };
  // Beside a bare `address`, the driver is that address's scheme.
  const hasDriver = written.driver && !info.peek("address").present;
  const fields = hasDriver ? withHardwareType(written, node.get("driver"), roster) : written;
  return {
    ...fields,
    driverInfo: withLogin(fields.driver, fields.driverInfo, roster),
    ...readPorts(node, name, roster),
  };
}

const NUMERIC = { cpus: ["cpus"], memory_mb: ["memory_mb", "ram"], local_gb: ["local_gb", "disk_size"] } as const;

/** Properties from tools that write numbers as strings, or under names of their own. */
export function readProperties(properties: Item): Bag {
  const numbers = Object.entries(NUMERIC).map(([key, [own, ...others]]) => [
    key,
    properties.get(own, ...others).number(),
  ]);
  return given({ ...Object.fromEntries(numbers), cpu_arch: properties.get("cpu_arch").text(), ...properties.rest() });
}

/** What `instance_info` says, as the arguments of `ironic.Deployment`. */
export function readDeployment(info: Item, roster: Roster): Bag {
  const source = info.get("image_source").text();
  const checksum = info.get("image_checksum", "image_os_hash_value").text();
  const format = info.get("image_disk_format").text();
  const iso = info.get("boot_iso").text();
  // The checksum's length tells its algorithm.
  info.get("image_os_hash_algo");
  const drive = info.get("configdrive");
  if (drive.present && !drive.isMap) drive.fail("must be a map of meta_data, user_data and network_data");
  const userData = drive.get("user_data");
  const deployment = {
    image: source && given({ source, checksum, ...read(info, { kernel: text, ramdisk: text }), format }),
    liveIso: source ? undefined : iso,
    metaData: drive.get("meta_data").bag(),
    networkData: drive.get("network_data").bag(),
    userData: userData.isMap ? userData.bag() : userData.verbatim(),
    vendorData: drive.get("vendor_data").bag(),
    instanceInfo: info.rest(),
  };
  roster.noteUnread(drive, "configdrive.");
  return deployment;
}
