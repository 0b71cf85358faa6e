/** What a column of a sheet, or a key of a host, may stand for. */
export const MEANINGS = [
  "name",
  "role",
  "bmcAddress",
  "bmcPort",
  "bmcSystem",
  "bmcType",
  "username",
  "password",
  "mac",
  "bootMode",
  "resourceClass",
  "uuid",
  "state",
  "osAddress",
  "netmask",
  "gateway",
  "dns",
  "vlan",
  "rootDevice",
  "ignore",
] as const;

export type Meaning = (typeof MEANINGS)[number];

export interface InventoryOptions<Password = unknown> {
  /** The scheme for BMC addresses that have none, such as "redfish-virtualmedia". Defaults to "ipmi". */
  bmcScheme?: string;
  /** The image for hosts whose file names none. Without an image, a host has no `deployment`. */
  image?: { source: string; checksum?: string };
  /** What columns or keys mean, by their heading, such as `{ "Remote console": "bmcAddress", Uplink: "ignore" }`. */
  columns?: Record<string, Meaning>;
  /** The BMC's user or password where the file has none, or only a placeholder. */
  login?: { username?: string; password: Password };
  /** The sheet to read, in a workbook that has several with hosts. */
  sheet?: string;
}

/** How to say what a heading means. */
export const mapping = (heading: string, ...meanings: Meaning[]) =>
  `the option columns: { ${JSON.stringify(heading)}: ${meanings.map((meaning) => `"${meaning}"`).join(" or ")} }`;
