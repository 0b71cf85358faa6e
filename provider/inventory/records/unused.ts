// The keys and columns that a host's format has no place for. One that decides the machine's disk, network, power or
// login is carried over, or fails the host. Any other is named in a warning.
import type { Bag } from "../../core/runtime/values";
import { bmcOf } from "../bmc-identity";
import { PROFILES } from "../formats/metal3-node";
import type { Reading } from "../host";
import type { Item } from "../item";
import { mapping } from "../options";
import type { Roster } from "../roster";
import type { Argument } from "../unreadable";
import { DISK_PATH, isIpValue, NO_DISK, NOTHING, OTHER_OWNER } from "./doubts";
import type { Term, Vocabulary } from "./vocabulary";

export interface Unused {
  term: Term;
  item: Item;
  /** Whether it needs no warning here, as another names it or a part of it is used. */
  isQuiet?: boolean;
}

const textOf = (item: Item) => (item.isScalar ? (item.loose() ?? "") : "");
const isOff = (item: Item) => /^(false|no|n|off|0|disabled)$/i.test(textOf(item));
const isSet = (item: Item) => !isOff(item) && !NOTHING.test(textOf(item));

interface Rule {
  /** Matches a key without its case, spaces and punctuation. */
  key: RegExp;
  decides(item: Item, reading: Reading): boolean;
  /** The argument that fails, or the node's arguments that say the same. */
  outcome: Argument | Bag;
}

const RULES: Rule[] = [
  {
    key: /^(root|boot|os|install|installation)(disk|device|drive)(hints?|serial(number)?|wwn|id|hctl|by(path|id))?$/,
    decides: (item, { node }) => isSet(item) && !NO_DISK.test(textOf(item)) && !hasRootDevice(node),
    outcome: "rootDevice",
  },
  {
    // These as often describe the hardware, as in "2 x 960 GB".
    key: /(^|root|rootfs|boot|os|install|installation|system|target)(disk|device|drive|dev)(path|name)?$/,
    decides: (item, { node }) => DISK_PATH.test(textOf(item)) && !hasRootDevice(node),
    outcome: "rootDevice",
  },
  {
    // "RAID" as often names a controller, which decides nothing.
    key: /^(target|software|hardware)?raid(level|config|configuration|layout)?$/,
    decides: (item, { running }) => !running && (!item.isScalar || /^(raid)?[ -]?\d\d?(\+\d)?$/i.test(textOf(item))),
    outcome: "raid",
  },
  { key: /^automatedclean(ing)?(mode)?$/, decides: isOff, outcome: { automatedClean: false } },
  {
    key: /^(protected|externallyprovisioned|alreadydeployed|(donot|no|skip)(wipe|clean|erase|touch)|(keep|preserve)(disks?|data))$/,
    decides: (item, { running }) => !running && isSet(item),
    outcome: "alreadyDeployed",
  },
  {
    key: /^(wipe|erase)(disks?)?$/,
    decides: (item, { running }) => !running && isOff(item),
    outcome: "alreadyDeployed",
  },
  { key: /^disablepoweroff$/, decides: isSet, outcome: { disablePowerOff: true } },
  {
    key: /^(bond(ing)?(mode|members|slaves|interfaces)?|bonds|lacp|(static)?routes|nmstate|netplan|network(config|data)|nodenetwork)$/,
    decides: (item, { network, deployment }) => isSet(item) && !(network ?? deployment?.networkData),
    outcome: "network",
  },
  {
    // These would be missing from a static network that is declared without them.
    key: /^(bond(ing)?(mode|members|slaves|interfaces)?|bonds|lacp|(static)?routes|vlan(id|tag|number)?|(os|host)?ipv?6(addr(ess)?|gateway|gw)?|gateway6)$/,
    decides: (item, { network }) => isSet(item) && network !== undefined,
    outcome: "network",
  },
];

const hasRootDevice = ({ rootDevice, properties }: Bag) =>
  Object.keys(rootDevice ?? {}).length > 0 || Boolean((properties as Bag | undefined)?.root_device);

/** Ironic's own keys for how a BMC is reached and logged in to. */
const DRIVER_KEY =
  /^(ipmi_(cipher_suite|priv_level|protocol_version|hex_kg_key|bridging|local_address|(target|transit)_(address|channel))|redfish_(verify_ca|auth_type))$/;
const OF_LOGIN = /\b(cipher|priv|privilege|verify|verification|insecure|cacert|kg|credentials?|bridging)\b/;
/** Metal3's names, which do not say that they are the BMC's. */
const METAL3_LOGIN = /^(privilege ?level|disable certificate verification)$/;

/** Carries a setting of the BMC over, and tells whether it did. One for another protocol than the node's is unused. */
function carriesToDriver({ term, item }: Unused, { node }: Reading): boolean {
  const key = term.words.replaceAll(" ", "_");
  if (!DRIVER_KEY.test(key) || bmcOf(node)?.prefix !== key.split("_")[0] || !item.isScalar || item.isBlank)
    return false;
  node.driverInfo = { [key]: item.data(), ...(node.driverInfo as Bag | undefined) };
  return true;
}

/** Inventories from which an install-config is made have its `hardwareProfile` too. */
function carriesProfile({ term, item }: Unused, { node }: Reading): boolean {
  const hints = /^hardware_?profile$/i.test(term.heading) && PROFILES.get(textOf(item));
  if (hints && !hasRootDevice(node)) node.rootDevice = { ...hints };
  return Boolean(hints);
}

function decidesLogin({ term: { words, bmcWord }, item }: Unused, { node }: Reading): boolean {
  const isOfLogin = METAL3_LOGIN.test(words) || (bmcWord && OF_LOGIN.test(words));
  if (!isOfLogin || NOTHING.test(textOf(item))) return false;
  const prefix = bmcOf(node)?.prefix;
  if (!prefix || (/^(ipmi|redfish)$/.test(bmcWord ?? "") && bmcWord !== prefix)) return false;
  if (/credential/.test(words)) return !bmcOf(node)?.hasPassword;
  // Certificates are verified by default, and IPMI has none.
  if (/insecure|disable|skip/.test(words)) return prefix !== "ipmi" && !isOff(item);
  if (/verif|cacert/.test(words)) return prefix !== "ipmi" && !/^(true|yes|y|on|1)$/i.test(textOf(item));
  return prefix === "ipmi" && !/^admin(istrator)?$/i.test(textOf(item));
}

const NETWORKS = /^(network |host |static )?(interfaces?|nics?|ports|networks?|networking|net|ipv[46]|ethernets)$/;
const ADDRESS = /\b(ip|ipv[46]|ip[46]|addr|address|addresses)$/;
const NOT_THE_HOST = /\b(vip|dns|ntp|api|ingress|broadcast|server|controller|gateway|gw|router)\b/;

/** The values in a description of a host's interfaces, each with its key. A BMC's own interface is left out. */
function leavesOf(term: Term, item: Item, vocabulary: Vocabulary): [Term, string][] {
  if (item.isList) return item.list().flatMap((entry) => leavesOf(term, entry, vocabulary));
  if (!item.isMap) return [[term, textOf(item)]];
  if (vocabulary.read(textOf(item.fields().get("name") ?? item)).bmcWord) return [];
  return [...item.fields()].flatMap(([key, value]) => {
    const inner = vocabulary.term(key);
    return inner.bmcWord ? [] : leavesOf(inner, value, vocabulary);
  });
}

/** The key that gives the host a static address: one that comes with a netmask or a gateway. */
function staticAddress(all: Unused[], vocabulary: Vocabulary): Unused | undefined {
  const values = all.flatMap((unused) => {
    const { term, item } = unused;
    if (term.bmcWord || !(item.isScalar || NETWORKS.test(term.words))) return [];
    return leavesOf(term, item, vocabulary).map(([key, text]) => ({ unused, key, text }));
  });
  const isRouted = values.some(
    ({ key, text }) => /^(netmask|gateway)$/.test(key.meaning ?? "") && /^[\d/]|:/.test(text),
  );
  return values.find(
    ({ unused, key: { words, meaning }, text }) =>
      (isRouted || (!unused.item.isScalar && text.includes("/"))) &&
      (meaning === "osAddress" || (ADDRESS.test(words) && !OTHER_OWNER.test(words) && !NOT_THE_HOST.test(words))) &&
      isIpValue(text),
  )?.unused;
}

/** Carries the key over, refuses its argument, or else tells that it decides nothing. */
function decide(unused: Unused, reading: Reading, refuse: (argument: Argument) => void): boolean {
  if (carriesToDriver(unused, reading) || carriesProfile(unused, reading)) return true;
  const key = unused.term.words.replaceAll(" ", "");
  const outcome = decidesLogin(unused, reading)
    ? "driverInfo"
    : RULES.find((rule) => rule.key.test(key) && rule.decides(unused.item, reading))?.outcome;
  if (typeof outcome === "string") refuse(outcome);
  else if (outcome) Object.assign(reading.node, outcome);
  return outcome !== undefined;
}

/** Deals with each unused key of the host that is being read. It may add to the host's `node`. */
export function settleUnused(all: Unused[], reading: Reading, roster: Roster): void {
  const { network, deployment, isExported } = reading;
  const address = isExported || network || deployment?.networkData ? undefined : staticAddress(all, roster.vocabulary);
  for (const unused of all) {
    const { term, item, isQuiet } = unused;
    const refuse = (argument: Argument, what = "is not carried over") =>
      roster.refuse(
        argument,
        item,
        `"${term.heading}" ${what}; to do without it, give ${mapping(term.heading, "ignore")}`,
      );
    if (unused === address) refuse("network", "holds a static address that is not understood");
    // What Ironic printed of a node, Ironic still has.
    else if ((isExported || !decide(unused, reading, refuse)) && !isQuiet) roster.warnings.addUnused(term.heading);
  }
}
