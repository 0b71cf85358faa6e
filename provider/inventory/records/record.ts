import type { Bag } from "../../core/runtime/values";
import { tryMac } from "../../core/schema/mac";
import { BMC_SCHEMES } from "../../ironic/client/bmc";
import { bmcOf } from "../bmc-identity";
import { driverNamed, driverOfProduct, isClassic, isScheme, needsNoBmc, noSuchDriver } from "../drivers";
import { readBmc, readBootMode } from "../formats/bmc";
import { readHints } from "../formats/metal3-node";
import { Item } from "../item";
import { singleAddress } from "../networks/single-address";
import { type Meaning, mapping } from "../options";
import type { Roster } from "../roster";
import { DISK_PATH, NO_DISK, NOTHING } from "./doubts";
import type { Column, Layout } from "./layout";
import { isRunning } from "./status";
import { RANK } from "./vocabulary";

/** One row of a table, or one flat map of a host's keys. */
export interface HostRecord {
  where: Item;
  cell(column: Column): Item;
  /** The host's name, if it is not among the record's values. */
  name?: string;
  vars: Bag;
  /** Headings whose values were merged into other columns. */
  used?: string[];
}

const isNoServer = (role: string) =>
  /switch|router|firewall|\bpdu\b|\bups\b|panel|console|leaf|spine|access point/i.test(role) &&
  !/compute|node|host|worker|storage|(?<!console.)server/i.test(role);

/** The driver of a machine that its row says has no BMC. */
function driverWithoutBmc(type: Item): string | undefined {
  const driver = type.isScalar ? driverNamed(type.loose()?.toLowerCase() ?? "") : undefined;
  return driver && needsNoBmc(driver) ? driver.type : undefined;
}

function readScheme(type: Item, layout: Layout, roster: Roster): string | undefined {
  const { options } = roster;
  const protocol = layout.get("bmcAddress")?.words.match(/ipmi|redfish/)?.[0];
  const text = type.text()?.toLowerCase();
  // kayobe's bmc_type is the vendor, beside an address whose name tells the protocol.
  const isVendor = layout.kind === "variable" && protocol && !/ipmi|redfish|virtual/.test(text ?? "");
  if (!text || isVendor) return options.bmcScheme ?? protocol;
  const spelt = text.replace(/[ _]/g, "-");
  const scheme = driverOfProduct(text)?.scheme ?? (isScheme(spelt) ? spelt : driverNamed(text)?.scheme);
  if (scheme) return scheme;
  if (isClassic(text)) type.fail(noSuchDriver(text));
  return type.fail(
    `must be one of ${BMC_SCHEMES.join(", ")}; or give ${mapping(layout.get("bmcType")?.heading ?? "", "ignore")}`,
  );
}

/** A cell may list several MACs, and one MAC may be written with spaces. */
function splitMacs(cell: Item): Item[] {
  if (cell.isList) return cell.list();
  const text = cell.text();
  if (!text || NOTHING.test(text)) return [];
  const parts = text.split(/[,;|/\n]/).flatMap((part) => (tryMac(part) ? part : part.split(/\s+/)));
  return parts.some(tryMac) ? parts.filter(Boolean).map((part) => cell.holding(part)) : [cell];
}

/** The boot MAC is often listed again under its NIC's own column. */
function readPorts(cells: Item[], roster: Roster): { address: string }[] {
  const distinct = new Map(cells.flatMap(splitMacs).map((cell) => [cell.mac(), cell]));
  return [...distinct.values()].map((cell) => ({ address: roster.mac(cell) }));
}

function isNetBox(layout: Layout): boolean {
  const address = layout.get("bmcAddress");
  const isOwn = address?.rank === RANK.mapped || /^(oob ip$|out of band ip$|cf )/.test(address?.words ?? "");
  return isOwn && layout.isRegister;
}

const filled = (item: Item) =>
  item.isList || item.isMap || !NOTHING.test(item.loose() ?? "") ? item : item.holding(undefined);

/** The cells of a record that have this meaning and a value. There are several where columns contend for it. */
const valuesOf = (meaning: Meaning, layout: Layout, record: HostRecord) =>
  layout
    .all(meaning)
    .map((column) => ({ column, cell: filled(record.cell(column)) }))
    .filter(({ cell }) => cell.isList || cell.isMap || cell.loose());

/** Whether a host has MACs, and nothing in the columns of the BMC's address and login. */
export const hasEmptyBmc = (layout: Layout, cell: HostRecord["cell"]) =>
  layout.macs.some((column) => !filled(cell(column)).isEmpty) &&
  !isNetBox(layout) &&
  (["bmcAddress", "username", "password"] as const).every((meaning) =>
    layout.all(meaning).every((column) => filled(cell(column)).isEmpty),
  );

const meanTheSame = (first: Column, second: Column) =>
  `"${first.heading}" and "${second.heading}" mean the same; give ${mapping(second.heading, "ignore")}`;

/** Metal3's hints, Ironic's, or a device's path. */
function readRootDevice(layout: Layout, record: HostRecord, used: Set<Column>, roster: Roster): Bag | undefined {
  // A bare "Disk" as often describes the hardware, as in "2 x 960 GB".
  const [disk, rival] = valuesOf("rootDevice", layout, record).filter(
    ({ column, cell }) =>
      cell.isMap ||
      (column.rank > RANK.named
        ? cell.isScalar && DISK_PATH.test(cell.loose() ?? "")
        : cell.isList || !NO_DISK.test(cell.loose() ?? "")),
  );
  if (!disk) return undefined;
  const { column, cell } = disk;
  used.add(column).add(rival?.column ?? column);
  if (!rival && cell.isMap && /hint/.test(column.words)) return readHints(cell);
  const path = (cell.isScalar && cell.loose()?.replace(/^(?=(sd|vd)[a-z]+$|nvme\d+n\d+$)/, "/dev/")) || "";
  const hint = path.startsWith("/dev/disk/by-path/") ? "byPath" : /^\/dev\/\w+$/.test(path) ? "name" : undefined;
  if (hint && !rival) return { [hint]: `s== ${path}` };
  const cause = `"${column.heading}" is not a path such as /dev/sda or /dev/disk/by-path/…; if it names no disk, give ${mapping(column.heading, "ignore")}`;
  roster.refuse("rootDevice", cell, rival ? meanTheSame(column, rival.column) : cause);
  return undefined;
}

/** The network of a host that has the system's address with a netmask or a gateway. An address alone may be DHCP's. */
function readNetwork(
  layout: Layout,
  record: HostRecord,
  ports: { address: string }[],
  used: Set<Column>,
  roster: Roster,
) {
  const all = (["osAddress", "netmask", "gateway", "vlan"] as const).map((meaning) =>
    valuesOf(meaning, layout, record),
  );
  const [ip, netmask, gateway, vlan] = all.map(([first]) => first);
  const address = ip?.cell.isScalar ? (ip.cell.loose() ?? "") : "";
  if (!ip || /^(dhcp\w*|auto|dynamic)$/i.test(address) || !(netmask ?? gateway)) return undefined;

  const [first, second] = all.find(({ length }) => length > 1) ?? [];
  const several = [ip, netmask, gateway].find((value) => value && !value.cell.isScalar);
  // A VLAN that a sheet names is as often untagged.
  const tag = layout.get("vlan") ? undefined : layout.headed("vlan", "vlan id", "vlanid", "host vlan id", "os vlan");
  const [dns, mtu] = [valuesOf("dns", layout, record), layout.headed("mtu", "network mtu")];
  for (const column of [...[...all.flat(), ...dns].map((value) => value.column), tag, mtu])
    if (column) used.add(column);
  const [port, another] = ports;
  const ignore = `if the address is not to be set, give ${mapping(ip.column.heading, "ignore")}`;
  let cause: string;
  if (first && second) cause = meanTheSame(first.column, second.column);
  else if (several) cause = `"${several.column.heading}" must be one value; ${ignore}`;
  else if (tag && filled(record.cell(tag)).present)
    cause = `its VLAN may be tagged or not; say which with ${mapping(tag.heading, "vlan", "ignore")}`;
  else if (!netmask && !address.includes("/")) cause = `"${ip.column.heading}" has no netmask; ${ignore}`;
  else if (another) cause = `it takes exactly one MAC to tell which NIC has "${ip.column.heading}"; ${ignore}`;
  else {
    const cell = (value: typeof ip | undefined) => value?.cell ?? ip.cell.holding(undefined);
    const values = { ip: ip.cell, netmask: cell(netmask), gateway: cell(gateway), vlan: cell(vlan) };
    const size = mtu && filled(record.cell(mtu));
    // The network's own check names an MTU that is no number.
    const link = { mac: port?.address, mtu: size && !size.isEmpty ? Number(size.data()) : undefined };
    return singleAddress({ ...values, dns: dns.map((value) => value.cell) }, link);
  }
  roster.refuse("network", ip.cell, cause);
  return undefined;
}

export function readRecord(layout: Layout, record: HostRecord, roster: Roster): void {
  const { where } = record;
  const used = new Set([...layout.macs, ...layout.all("state")]);
  function cell(meaning: Meaning): Item {
    const column = layout.get(meaning);
    if (column) used.add(column);
    return column ? record.cell(column) : new Item(where.file, where.line, `the ${meaning} ${layout.kind}`);
  }

  if (isNetBox(layout) && (!filled(cell("bmcAddress")).present || isNoServer(cell("role").loose() ?? ""))) {
    roster.report(
      "skipped, as it is not a server with an out-of-band address",
      cell("name").loose() ?? "a device without a name",
    );
    return;
  }
  const uuid = cell("uuid").text()?.toLowerCase();
  const driver = layout.get("bmcType") && driverWithoutBmc(cell("bmcType"));
  const address = driver ? undefined : layout.get("bmcAddress") && cell("bmcAddress");
  if (address?.present && !filled(address).present) address.fail("is missing");
  const bmc =
    address &&
    readBmc(
      {
        address,
        port: filled(cell("bmcPort")),
        system: filled(cell("bmcSystem")),
        username: cell("username"),
        password: cell("password"),
        mayLackPassword: layout.kind === "variable",
        scheme: readScheme(cell("bmcType"), layout, roster),
      },
      roster,
    );
  const ports = readPorts(layout.macs.map(record.cell), roster);
  const own = filled(cell("name"));
  const identity =
    uuid ?? (layout.isNameless ? (ports[0]?.address.replaceAll(":", "") ?? bmcOf({ bmc })?.identity) : undefined);
  const name =
    record.name ?? (identity && !own.present ? `node-${identity.replace(/[^\w.]+/g, "-")}` : cell("name").required());
  const reading = {
    role: cell("role").text(),
    node: {
      uuid,
      driver,
      bmc,
      ports,
      bootMode: readBootMode(cell("bootMode")),
      resourceClass: filled(cell("resourceClass")).text(),
      rootDevice: readRootDevice(layout, record, used, roster),
    },
    network: readNetwork(layout, record, ports, used, roster),
    running: isRunning(layout, record, roster),
    vars: record.vars,
  };
  for (const column of layout.columns) {
    const { heading } = column;
    if (!heading || used.has(column) || record.used?.includes(heading)) continue;
    const gavePorts = layout.macs.some((mac) => mac.heading === `${heading}_mac`);
    roster.noteUnused(heading, filled(record.cell(column)), gavePorts || layout.doubted.has(column));
  }
  roster.add(name, where, reading);
}
