import { InventoryError } from "../errors";
import { MEANINGS, type Meaning } from "../options";

/** What vendors call a BMC. */
const VENDORS = "bmc|ipmi|i?drac\\d?|ilo\\d?|i?lom|xcc|imm|cimc|irmc|ibmc|redfish|oobm?|outofband|lightsout|pm";
/** Some sites mean the operating system by these. */
const VAGUE = "mgmt|mgt|management|controller";
const BMC = `(?:${VAGUE})?(?:${VENDORS})(?:${VENDORS}|${VAGUE}){0,2}|remote(?:${VAGUE})`;
const MACHINE = "(?:host|node|server|machine|device|system|computer)";
const ADDRESS =
  "(?:ip(?:v?[46])?|ip(?:v[46])?addr(?:ess)?|addr(?:ess)?|url|uri|endpoint|(?:ip)?adresse|adresseip|direccionip)";
const USER = "(?:user(?:name|id)?|login(?:name)?|account|benutzer(?:name)?|(?:nomd)?utilisateur|identifiant|usuario)";
const PASSWORD = "(?:pass(?:word|wd)?|pwd?|secret|passwort|kennwort|motdepasse|contrasena|senha)";
const MAC = "\\d*(?:mac|hw(?=addr)|hardware(?=addr))(?:addr(?:ess)?)?(?:es|s)?\\d*";
const NIC = "(?:nic|eth|eno|ens|lan|port|ethernet|data|host|server|node|primary|first|second|secondary)\\d*";
const BOOT = "(?:boot|pxe|prov|provisioning)+";
const OS = `(?:os|${MACHINE}|primary|static)`;

const OF_NETWORK = "(?:ip|ipv4|net|network|os|host|node)?";

const beside = (owner: string, thing: string) => `(?:${owner})${thing}|${thing}(?:${owner})`;

/** How surely a heading is the BMC's. The lowest rank counts. */
export const RANK = { mapped: -1, named: 0, vague: 2, bare: 4 };

/** The headings of each meaning, by rank, without case, accents, spaces and punctuation. */
const HEADINGS: [Meaning, ...(string | undefined)[]][] = [
  ["name", "(?:node)?name", `${MACHINE}+name`, MACHINE, "fqdn|label", "nom|nomdhote|nombre|rechner(?:name)?"],
  [
    "bmcAddress",
    beside(BMC, ADDRESS),
    `(?:${BMC})(?:host|hostname|fqdn)?`,
    `${beside(`(?:${VAGUE}){1,2}`, ADDRESS)}|power${ADDRESS}`,
    `(?:${VAGUE}){1,2}(?:host|hostname|fqdn)?`,
    ADDRESS,
  ],
  ["bmcPort", `(?:${BMC})(?:udp|tcp)?port(?:number)?`, undefined, undefined, undefined, "port"],
  ["bmcSystem", `(?:${BMC})system(?:id|path|uri)`],
  ["username", beside(BMC, USER), undefined, beside(`${VAGUE}|power`, USER), undefined, USER],
  ["password", beside(BMC, PASSWORD), undefined, beside(`${VAGUE}|power`, PASSWORD), undefined, PASSWORD],
  [
    "mac",
    `${BOOT}(?:${NIC})?${MAC}|${MAC}${BOOT}`,
    `(?:${NIC})?${MAC}(?:${NIC})?`,
    `(?:admin|provision|ctlplane|deploy|${BOOT})(?:nic|interface)?${MAC}|(?:network)?(?:interface|nic|port)s?${MAC}|macadressen?|adressemac|direccionmac`,
  ],
  ["role", `${MACHINE}?role`],
  [
    "bmcType",
    `(?:${BMC}|${VAGUE})(?:type|protocol|scheme|driver)`,
    undefined,
    "power(?:type|driver)",
    undefined,
    "protocol|scheme|driver",
  ],
  ["bootMode", "bootmode"],
  ["resourceClass", "resourceclass"],
  ["state", "provision(?:ing)?stat(?:e|us)", undefined, undefined, undefined, "stat(?:e|us|ut)|etat|estado|zustand"],
  ["osAddress", `${OS}ip(?:v[46])?(?:addr(?:ess)?)?`],
  ["netmask", `${OF_NETWORK}(?:(?:sub)?net)?mask|(?:ip|ipv4|net|network|subnet|cidr)?prefix(?:len|length)?`],
  ["gateway", `(?:default)?${OF_NETWORK}(?:gateway|gw)(?:4|ip|addr(?:ess)?)?`],
  ["dns", `(?:primary|secondary)?${OF_NETWORK}(?:(?:dns|name|dnsname)servers?|dns)\\d?`],
  ["rootDevice", "(?:root|boot|os|install|installation)(?:disk|device|drive)(?:path|name|hints?)?", "disk"],
];

const PATTERNS = HEADINGS.flatMap(([meaning, ...headings]) =>
  headings.flatMap((heading, rank) => (heading ? { meaning, rank, pattern: new RegExp(`^(?:${heading})$`) } : [])),
);
const BMC_WORD = new RegExp(`(?:^| )(${VENDORS})\\d*(?= |$)|(bmc|ipmi|drac|redfish)`);
const BRACKETED_BMC = new RegExp(`\\((?:${BMC}|${VAGUE})\\)`, "i");

/** A column's heading, or a host's key. */
export interface Term {
  heading: string;
  /** In lower case, with one space between them. */
  words: string;
  meaning?: Meaning;
  rank: number;
  /** What it calls a BMC, if it speaks of one. */
  bmcWord?: string;
}

const unaccented = (text: string) => text.normalize("NFKD").replace(/\p{M}/gu, "");
const bare = (text: string) =>
  unaccented(text)
    .toLowerCase()
    .replace(/[^\p{L}\d]/gu, "");

/** Tells what headings mean: as the option `columns` says, or else as people commonly use them. */
export class Vocabulary {
  private readonly mapped = new Map<string, Meaning>();
  private readonly terms = new Map<string, Term>();

  constructor(file: string, columns: Record<string, Meaning> = {}) {
    for (const [heading, meaning] of Object.entries(columns)) {
      if (!MEANINGS.includes(meaning)) {
        throw new InventoryError(
          file,
          undefined,
          `the column "${heading}" must be mapped to one of ${MEANINGS.join(", ")}`,
        );
      }
      this.mapped.set(bare(heading) || heading, meaning);
    }
  }

  /** For headings, which come again for each host. */
  term(heading: string): Term {
    const term = this.terms.get(heading) ?? this.read(heading);
    this.terms.set(heading, term);
    return term;
  }

  read(written: string): Term {
    const heading = written.replace(/\s+/g, " ").trim();
    if (heading.length > 80) return { heading, words: "", rank: 0 };
    const spaced = unaccented(heading).replace(/([a-z]{2})([A-Z])/g, "$1 $2");
    const words = spaced
      .toLowerCase()
      .replace(/[^\p{L}\d]+/gu, " ")
      .trim();
    const bmcWord = BMC_WORD.exec(words)?.slice(1).find(Boolean);
    const meaning = this.mapped.get(bare(heading) || heading);
    if (meaning) return { heading, words, bmcWord, meaning, rank: RANK.mapped };
    // A remark in brackets may be what tells a heading, "MAC (BMC)", or only a remark, "Password (default)".
    const spellings = BRACKETED_BMC.test(heading) ? [heading] : [heading, heading.replace(/\([^()]*\)/g, "")];
    const [match] = spellings.flatMap((spelling) => {
      // NetBox puts "cf_" before a custom field.
      const latin = bare(spelling.replace(/^cf_/, "")).replace(/[^a-z\d]/g, "");
      return PATTERNS.filter(({ pattern }) => pattern.test(latin));
    });
    return { heading, words, bmcWord, meaning: match?.meaning, rank: match?.rank ?? 0 };
  }
}
