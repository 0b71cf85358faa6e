import type { Bag } from "../../core/runtime/values";
import { tryMac } from "../../core/schema/mac";
import { BMC_SCHEMES } from "../../ironic/client/bmc";
import { readBmc, readBootMode } from "../formats/bmc";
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
const NOT_A_SERVER = /switch|router|firewall|\bpdu\b|\bups\b|panel|console|leaf|spine|access point/i;

/** What a sheet may call a scheme. A bare "iDRAC" or "iLO" names the product, whose current protocol is Redfish. */
const PRODUCTS: [RegExp, string][] = [
  [/^(pxe_|agent_)?ipmi/, "ipmi"],
  [/^i?drac ?\d*$/, "idrac-redfish"],
  [/^(ilo( ?[5-7])?|xcc)$/, "redfish"],
  [/^ilo 4$/, "ilo4"],
];

function readScheme(type: Item, layout: Layout, { options }: Roster): string | undefined {
  const protocol = layout.get("bmcAddress")?.words.match(/ipmi|redfish/)?.[0];
  const text = type.text()?.toLowerCase();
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

/** The table that `baremetal node list` prints. */
export const isNodeTable = (layout: Layout) =>
  Boolean(layout.headed("uuid") && layout.headed("provisioning state", "provision state"));

const isNetBox = (layout: Layout) =>
  Boolean(layout.headed("oob ip", "out of band ip") && layout.headed("site") && layout.headed("status"));

function isRunning(state: Item, layout: Layout): boolean {
  const text = state.loose() ?? "";
  const isExact = (layout.get("state")?.rank ?? RANK.bare) < RANK.bare;
  return RUNNING.test(text) || (isExact ? isInUse(text) : isNetBox(layout) && /^(active|decommissioning)$/i.test(text));
}

export function readRecord(layout: Layout, record: HostRecord, roster: Roster): void {
  const { where } = record;
  const at = (column: Column | undefined, label: string) =>
    column ? record.cell(column) : new Item(where.file, where.line, label);
  const cell = (meaning: Meaning) => at(layout.get(meaning), `the ${meaning} ${layout.kind}`);
  const filled = (item: Item) =>
    item.isList || item.isMap || !NOTHING.test(item.loose() ?? "") ? item : item.holding(undefined);

  if (isNetBox(layout) && (!filled(cell("bmcAddress")).present || NOT_A_SERVER.test(cell("role").loose() ?? ""))) {
    roster.report(
      "passed over, as no server with an out-of-band address",
      cell("name").loose() ?? "a device without a name",
    );
    return;
  }
  const uuid = at(layout.get("uuid") ?? (isNodeTable(layout) ? layout.headed("uuid") : undefined), "uuid")
    .text()
    ?.toLowerCase();
  const name = record.name ?? (uuid && !filled(cell("name")).present ? `node-${uuid}` : cell("name").required());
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
        scheme: readScheme(cell("bmcType"), layout, roster),
      },
      roster,
    );
  const ports = readPorts(layout.macs.map(record.cell), roster);
  const [ip, netmask, gateway, dns] = [
    filled(cell("osAddress")),
    filled(cell("netmask")),
    filled(cell("gateway")),
    filled(cell("dns")),
  ];
  const isClaimed = isNodeTable(layout) && filled(at(layout.headed("instance uuid"), "instance")).present;
  const running = isClaimed || isRunning(cell("state"), layout);
  if (running && layout.get("state")?.rank === RANK.bare) {
    roster.warn(
      `in use by its status, so it is never cleaned or deployed; if that is wrong, give ${mapping(layout.get("state")?.heading ?? "", "ignore")}`,
    );
  }
  roster.add(name, where, {
    role: cell("role").text(),
    node: {
      uuid,
      bmc,
      ports,
      bootMode: readBootMode(cell("bootMode")),
      resourceClass: filled(cell("resourceClass")).text(),
    },
    network: singleAddress({ ip, netmask, gateway, dns }, ports, roster),
    running,
    vars: record.vars,
  });
}
