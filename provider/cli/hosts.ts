import { type Bag, child, valueAt } from "../core/runtime/values";
import { blankCredentials } from "../core/schema/credentials";
import type { Host, InventoryOptions, Meaning } from "../inventory";
import { type Command, type Invocation, UsageError } from "./command";
import { oneLine, table } from "./table";

type Inventory = typeof import("../inventory");

const HIDDEN = "[secret]";
const REFUSED = "[refused]";

const listAt = (value: unknown, key: string) => (child(value, key) ?? []) as unknown[];

function optionsOf({ values, has }: Invocation): InventoryOptions {
  const columns = values("column").map((pair) => {
    const [, heading, meaning] = /^(.+)=(\w+)$/.exec(pair) ?? [];
    if (!heading) throw new UsageError('--column takes a heading and its meaning, such as "Console IP=bmcAddress"');
    return [heading, meaning as Meaning];
  });
  const last = (option: string) => values(option).at(-1);
  const source = last("image");
  return {
    columns: Object.fromEntries(columns),
    bmcScheme: last("bmc-scheme"),
    sheet: last("sheet"),
    image: source ? { source } : undefined,
    // No password is shown or sent, so none need be given.
    login: has("login") ? { username: last("login"), password: HIDDEN } : undefined,
  };
}

function addressesOf({ network, deployment }: Host, { Unreadable }: Inventory): string[] {
  if (network instanceof Unreadable) return [REFUSED];
  const raw = listAt(deployment?.networkData, "networks").map(
    (entry) => child(entry, "ip_address") ?? child(entry, "type"),
  );
  const links = ["interfaces", "bonds", "vlans"].flatMap((kind) => listAt(network, kind)) as Bag[];
  const typed = links.flatMap((link) => [
    ...listAt(link, "addresses"),
    ...["dhcp4", "dhcp6", "slaac"].filter((key) => link[key]),
  ]);
  return (network ? typed : raw).map(String);
}

function rowOf(host: Host, inventory: Inventory): string[] {
  const { name, role, node, deployment } = host;
  const bmc = inventory.bmcOf(node);
  const driver = node.driver instanceof inventory.Unreadable ? REFUSED : node.driver;
  const cells = [
    name,
    role,
    valueAt(node, ["bmc", "address"]) ?? [driver, bmc?.identity].filter(Boolean).join(" "),
    bmc?.username,
    bmc?.hasPassword ? HIDDEN : undefined,
    listAt(node, "ports")
      .map((port) => child(port, "address"))
      .join(","),
    addressesOf(host, inventory).join(","),
    valueAt(deployment, ["image", "source"]) ?? deployment?.liveIso,
    node.alreadyDeployed instanceof inventory.Unreadable ? REFUSED : node.alreadyDeployed ? "yes" : "no",
  ];
  return cells.map((cell) => oneLine(blankCredentials(String(cell ?? ""), HIDDEN)) || "-");
}

const HEADINGS = ["NAME", "ROLE", "BMC", "USER", "PASSWORD", "MACS", "ADDRESSES", "IMAGE", "RUNNING"];

export const hosts: Command = {
  summary: "Show what loadInventory understands of a host file",
  words: "<file or folder>",
  description:
    "Prints a row for each host, and then what was not carried over. It connects to nothing, and shows no password.\n" +
    "The options stand for those of loadInventory. The status is 1 if a host's Node or Deployment would fail.",
  options: {
    column: {
      value: "HEADING=MEANING",
      help: 'what a column or key means, as in "Console IP=bmcAddress"; may be repeated',
    },
    "bmc-scheme": { value: "SCHEME", help: "the scheme for BMC addresses that have none; the default is ipmi" },
    login: { value: "USER", help: "as if the option login gave this user and a password" },
    sheet: { value: "NAME", help: "the sheet of a workbook to read" },
    image: { value: "URL", help: "the image for hosts whose file names none" },
    json: { help: "print all arguments of each Node and Deployment, as JSON" },
  },
  connects: false,
  async run(invocation) {
    const [path, another] = invocation.words;
    if (!path || another) throw new UsageError("Give one file or folder");
    // The other commands start faster without it.
    const inventory = await import("../inventory");
    const { hosts, warnings } = inventory.understand(path, optionsOf(invocation));
    const json = () =>
      JSON.stringify(
        hosts.map((host) => inventory.withSecrets(host, () => HIDDEN)),
        null,
        2,
      );
    invocation.print(
      invocation.has("json") ? json() : table([HEADINGS, ...hosts.map((host) => rowOf(host, inventory))]),
    );
    for (const warning of warnings) invocation.note(`warning: ${oneLine(warning)}`);
    const isRefused = ({ node, deployment }: Host) =>
      Object.values({ ...node, ...deployment }).some((argument) => argument instanceof inventory.Unreadable);
    return hosts.some(isRefused) ? 1 : 0;
  },
};
