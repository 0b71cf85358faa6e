export type Meaning = "name" | "address" | "username" | "password" | "mac" | "role" | "scheme" | "bootMode" | "class";

/** What vendors call a BMC. */
const BMC =
  "(?:bmc|ipmi|i?drac\\d?|ilo\\d?|i?lom|xcc|imm|cimc|irmc|ibmc|redfish|oobm?|outofband|mgmt|mgt|management|pm|controller)+";
const MACHINE = "(?:host|node|server|machine|device|system|computer)";
const ADDRESS = "(?:ip(?:v[46])?|ip(?:v[46])?addr(?:ess)?|addr(?:ess)?|url|uri|endpoint)";
const USER = "(?:user(?:name|id)?|login(?:name)?|account)";
const PASSWORD = "(?:pass(?:word|wd)?|pwd?|secret)";
const MAC = "\\d*(?:mac|hw(?=addr)|hardware(?=addr))(?:addr(?:ess)?)?(?:es|s)?\\d*";
const NIC = "(?:nic|eth|eno|ens|lan|port|ethernet|data|host|server|node|primary|first|second|secondary)\\d*";
const BOOT = "(?:boot|pxe|prov|provisioning)+";

/** The headings of each meaning, likeliest first, without case, spaces and punctuation. */
const HEADINGS: [Meaning, ...string[]][] = [
  ["name", "(?:node)?name", `${MACHINE}+name`, MACHINE, "fqdn|label"],
  ["address", `${BMC}${ADDRESS}|${ADDRESS}${BMC}`, `${BMC}(?:host|hostname|fqdn)?`, ADDRESS],
  ["username", `${BMC}${USER}|${USER}${BMC}`, USER],
  ["password", `${BMC}${PASSWORD}|${PASSWORD}${BMC}`, PASSWORD],
  ["mac", `${BOOT}(?:${NIC})?${MAC}|${MAC}${BOOT}`, `(?:${NIC})?${MAC}(?:${NIC})?`],
  ["role", `${MACHINE}?role`],
  ["scheme", `${BMC}(?:type|protocol|scheme|driver)`, "protocol|scheme|driver"],
  ["bootMode", "bootmode"],
  ["class", "resourceclass"],
];

const PATTERNS = HEADINGS.flatMap(([meaning, ...headings]) =>
  headings.map((heading, rank) => ({ meaning, rank, pattern: new RegExp(`^(?:${heading})$`) })),
);

export interface Column {
  index: number;
  heading: string;
  meaning?: Meaning;
  /** Of several columns with one meaning, the lowest rank counts. */
  rank: number;
}

export function readColumn(heading: string, index: number): Column {
  // A remark in brackets may be what tells a heading, "MAC (BMC)", or only a remark, "Password (default)".
  const remark = /\([^()]*\)/g;
  const aboutBmc = new RegExp(`\\(${BMC}\\)`, "i").test(heading);
  const spellings = heading.length > 80 ? [] : aboutBmc ? [heading] : [heading, heading.replace(remark, "")];
  const [match] = spellings.flatMap((spelling) => {
    const bare = spelling.toLowerCase().replace(/[^a-z\d]/g, "");
    return PATTERNS.filter(({ pattern }) => pattern.test(bare));
  });
  return { index, heading: heading.replace(/\s+/g, " ").trim(), meaning: match?.meaning, rank: match?.rank ?? 0 };
}
