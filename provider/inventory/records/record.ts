import type { Bag } from "../../core/runtime/values";
import { tryMac } from "../../core/schema/mac";
import { BMC_SCHEMES } from "../../ironic/client/bmc";
import { bmcOf } from "../bmc-identity";
import { readBmc, readBootMode } from "../formats/bmc";
import { readHints } from "../formats/metal3-node";
import { isInUse } from "../formats/states";
import { Item } from "../item";
import { singleAddress } from "../networks/single-address";
import { type Meaning, mapping } from "../options";
import type { Roster } from "../roster";
import type { Column, Layout } from "./layout";
import { RANK } from "./vocabulary";

/** One row of a table, or one flat map of a host's keys. */
export interface HostRecord {
  where: Item;
  cell(column: Column): Item;
  /** Where the name is not one of the values. */
  name?: string;
  vars: Bag;
}

const NOTHING = /^(-+|—|–|n\/?a|none|null)$/i;
const RUNNING = /^(deployed|provisioned|running|installed os|live|(in[ -])?(use|production|prod|service)|yes|true)$/i;
const MAY_RUN = /^(active|online|up|decommissioning)$/i;
const isNoServer = (role: string) =>
  /switch|router|firewall|\bpdu\b|\bups\b|panel|console|leaf|spine|access point/i.test(role) &&
  !/compute|node|host|worker|storage|(?<!console.)server/i.test(role);

/** What a sheet may call a scheme. A bare "iDRAC" or "iLO" names the product, whose current protocol is Redfish. */
const PRODUCTS: [RegExp, string][] = [
  [/^(pxe_|agent_)?ipmi/, "ipmi"],
  [/^i?drac ?\d*$/, "idrac-redfish"],
  [/^(ilo( ?[5-7])?|xcc)$/, "redfish"],
  [/^ilo 4$/, "ilo4"],
];

function readScheme(type: Item, address: Item, layout: Layout, roster: Roster): string | undefined {
  const { options } = roster;
  const protocol = layout.get("bmcAddress")?.words.match(/ipmi|redfish/)?.[0];
  const text = type.text()?.toLowerCase();
  // Nodes that version 0.1.0 made from such a sheet keep their driver.
  if (
    !text &&
    !options.bmcScheme &&
    protocol === "redfish" &&
    layout.kind === "column" &&
    !address.text()?.includes("://")
  ) {
    roster.warn(
      'the BMC is driven by IPMI, as its address has no scheme; for Redfish, give the option bmcScheme: "redfish"',
    );
    return undefined;
  }
  // kayobe's bmc_type is the vendor, beside an address whose name tells the protocol.
  const isVendor = layout.kind === "variable" && protocol && !/ipmi|redfish|virtual/.test(text ?? "");
  if (!text || isVendor) return options.bmcScheme ?? protocol;
  const scheme = PRODUCTS.find(([pattern]) => pattern.test(text))?.[1] ?? text.replace(/[ _]/g, "-");
  if (BMC_SCHEMES.includes(scheme.replace(/\+.*/, ""))) return scheme;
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

function isRunning(state: Item, layout: Layout, roster: Roster): boolean {
  const [text, column] = [state.isScalar ? (state.loose() ?? "") : "", layout.get("state")];
  if (!column) return false;
  if (column.rank < RANK.bare) return RUNNING.test(text) || MAY_RUN.test(text) || isInUse(text);
  const running = RUNNING.test(text) || (isNetBox(layout) && MAY_RUN.test(text));
  if (running)
    roster.warn(
      `in use by its status, so it is never cleaned or deployed; if that is wrong, give ${mapping(column.heading, "ignore")}`,
    );
  else if (MAY_RUN.test(text))
    roster.warn(`not taken to be in use by its status; if it is, give ${mapping(column.heading, "state")}`);
  return running;
}

/** Metal3's hints, Ironic's, or a device's path. */
function readRootDevice(disk: Item, layout: Layout, roster: Roster): Bag | undefined {
  const column = layout.get("rootDevice");
  if (disk.isMap && /hint/.test(column?.words ?? "")) return readHints(disk);
  const path = disk.isScalar ? disk.loose()?.replace(/^(?=(sd|vd)[a-z]+$|nvme\d+n\d+$)/, "/dev/") : undefined;
  if (!column || !(path?.startsWith("/dev/") || (disk.present && column.rank === RANK.mapped) || disk.isMap))
    return undefined;
  const hint = path?.startsWith("/dev/disk/by-path/") ? "byPath" : /^\/dev\/\w+$/.test(path ?? "") ? "name" : undefined;
  // Nodes that version 0.1.0 made from a sheet keep the disk that Ironic chose.
  const isTold = layout.kind !== "column" || column.rank === RANK.mapped;
  if (hint && isTold) return { [hint]: `s== ${path}` };
  const remedy = hint ? `give ${mapping(column.heading, "rootDevice")}` : "give the Node a rootDevice";
  roster.warn(`"${column.heading}" is not carried over, so Ironic chooses the disk; ${remedy}`);
  return undefined;
}

export function readRecord(layout: Layout, record: HostRecord, roster: Roster): void {
  const { where } = record;
  const at = (column: Column | undefined, label: string) =>
    column ? record.cell(column) : new Item(where.file, where.line, label);
  const cell = (meaning: Meaning) => at(layout.get(meaning), `the ${meaning} ${layout.kind}`);
  const filled = (item: Item) =>
    item.isList || item.isMap || !NOTHING.test(item.loose() ?? "") ? item : item.holding(undefined);

  if (isNetBox(layout) && (!filled(cell("bmcAddress")).present || isNoServer(cell("role").loose() ?? ""))) {
    roster.report(
      "passed over, as no server with an out-of-band address",
      cell("name").loose() ?? "a device without a name",
    );
    return;
  }
  const uuid = cell("uuid").text()?.toLowerCase();
  const address = layout.get("bmcAddress") && cell("bmcAddress");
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
        scheme: readScheme(cell("bmcType"), address, layout, roster),
      },
      roster,
    );
  const ports = readPorts(layout.macs.map(record.cell), roster);
  const own = filled(cell("name"));
  const identity =
    uuid ?? (layout.isNameless ? (ports[0]?.address.replaceAll(":", "") ?? bmcOf({ bmc })?.identity) : undefined);
  const name =
    record.name ?? (identity && !own.present ? `node-${identity.replace(/[^\w.]+/g, "-")}` : cell("name").required());
  const value = (meaning: Meaning) => filled(cell(meaning));
  // A VLAN that a sheet names is as often untagged.
  const vlan = layout.get("vlan") ? undefined : layout.headed("vlan", "vlan id", "vlanid", "host vlan id", "os vlan");
  const isTagInDoubt = vlan && value("osAddress").present && filled(record.cell(vlan)).present;
  if (isTagInDoubt) {
    roster.warn(
      `the system's address is not carried over, since its VLAN may be tagged or not; say which with ${mapping(vlan.heading, "vlan", "ignore")}`,
    );
  }
  const addresses = {
    ip: value("osAddress"),
    netmask: value("netmask"),
    gateway: value("gateway"),
    dns: value("dns"),
    vlan: value("vlan"),
  };
  const running = isRunning(cell("state"), layout, roster);
  roster.add(name, where, {
    role: cell("role").text(),
    node: {
      uuid,
      bmc,
      ports,
      bootMode: readBootMode(cell("bootMode")),
      resourceClass: value("resourceClass").text(),
      rootDevice: readRootDevice(value("rootDevice"), layout, roster),
    },
    network: isTagInDoubt ? undefined : singleAddress(addresses, ports, roster),
    running,
    vars: record.vars,
  });
}
