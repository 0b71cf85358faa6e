import { InventoryError } from "../errors";
import type { Item } from "../item";
import { type Meaning, mapping } from "../options";
import type { Roster } from "../roster";
import { isBmcUrl, isIpValue, misspelt, NOUNS, suspectedMeaning } from "./doubts";
import { RANK, type Term } from "./vocabulary";

export interface Column extends Term {
  index: number;
  /** Some of its values. */
  samples: string[];
}

/** Two columns for one of these cannot both be right. */
const SINGLE: Meaning[] = [
  "name",
  "bmcAddress",
  "username",
  "password",
  "role",
  "bmcType",
  "bootMode",
  "resourceClass",
];
/** A bare "user" or "port" among Ansible's variables may belong to anything. */
const OF_BMC: Meaning[] = ["bmcAddress", "bmcPort", "bmcType", "username", "password"];
const OF_SYSTEM = /\b(os|ssh|operating|platform|distro|image|disk|kernel|vlan|subnet|cidr)\b/;

/** Headings that decide a machine's network, disk or running state. */
const DECISIVE = {
  Gateway: "gateway",
  Netmask: "netmask",
  "Subnet mask": "netmask",
  Status: "state",
  "Provision state": "state",
  "Root device": "rootDevice",
  "Install disk": "rootDevice",
} as const;

const OF_SSH = /^(22|ubuntu|debian|centos|rocky|core|ec2-user|cloud-user|ansible|vagrant)$/;

/** Which column gives which value, in a table of any kind. What is in doubt is refused here. */
export class Layout {
  private readonly single = new Map<Meaning, Column>();
  /** Where several columns have one meaning, and none of them was chosen. */
  private readonly contested = new Map<Meaning, Column[]>();
  /** Boot MACs come first. */
  readonly macs: Column[];
  /** The columns that go to `vars`. */
  readonly others: Column[];
  readonly warnings: string[] = [];
  /** The columns that those warnings name. */
  readonly doubted = new Set<Column>();

  constructor(
    readonly columns: Column[],
    private readonly where: Pick<Item, "file" | "line">,
    private readonly roster: Roster,
    readonly kind: "column" | "key" | "variable",
  ) {
    const macs = this.having("mac");
    // Rarer headings count only where there is no usual one.
    this.macs = macs.filter(({ rank }) => rank < RANK.vague || (macs[0]?.rank ?? 0) >= RANK.vague);
    this.chooseAddress();
    for (const meaning of new Set(columns.flatMap((column) => column.meaning ?? []))) {
      if (!["mac", "bmcAddress", "ignore"].includes(meaning)) this.choose(meaning, this.having(meaning));
    }
    this.checkPort();
    this.fallBackOnAnsibleHost();
    const used = new Set([...SINGLE.map((meaning) => this.single.get(meaning)), ...this.macs]);
    this.others = columns.filter((column) => !used.has(column) && column.heading);
    const understood = new Set([...this.single.values(), ...this.macs]);
    for (const column of columns) if (!understood.has(column) && column.meaning !== "ignore") this.doubt(column);
  }

  get(meaning: Meaning): Column | undefined {
    return this.single.get(meaning);
  }

  /** The column with this meaning, or all those that contend for it. */
  all(meaning: Meaning): Column[] {
    const column = this.single.get(meaning);
    return column ? [column] : (this.contested.get(meaning) ?? []);
  }

  /** Whether it is plain that hosts have no names: any column that is not understood might hold them. */
  get isNameless(): boolean {
    return (
      !this.single.has("name") &&
      (this.kind !== "column" || this.columns.every(({ heading, meaning }) => !heading || meaning))
    );
  }

  /** Whether it has the columns of NetBox, where an address alone is the system's. */
  get isRegister(): boolean {
    return Boolean(this.headed("status") && this.headed("site", "device type", "tenant"));
  }

  /** The column with one of these headings, in lower case. */
  headed(...headings: string[]): Column | undefined {
    return this.columns.find(({ words, meaning }) => headings.includes(words) && meaning !== "ignore");
  }

  /** Reads the table as one that has no columns for the BMC's address and login. */
  dropBmc(): void {
    for (const meaning of ["bmcAddress", "username", "password"] as const) this.single.delete(meaning);
  }

  fail(cause: string, line = this.where.line): never {
    throw new InventoryError(this.where.file, line, cause);
  }

  private having(meaning: Meaning): Column[] {
    // MAAS and Cobbler call the BMC "power", which elsewhere is about electricity.
    const isByPower = this.columns.some((column) => column.meaning === "bmcAddress" && /^power/.test(column.words));
    const counts = ({ rank, words }: Column) =>
      /^power/.test(words) && rank !== RANK.mapped
        ? isByPower
        : this.kind !== "variable" || rank < RANK.vague || !OF_BMC.includes(meaning);
    const all = this.columns.filter((column) => column.meaning === meaning && counts(column));
    // An API gives every key, with null for those that are not in use.
    const isOutdone = ({ samples, rank }: Column) =>
      this.kind === "key" &&
      samples.length === 0 &&
      all.some((other) => other.samples.length > 0 && other.rank === rank);
    return all.filter((column) => !isOutdone(column)).sort((a, b) => a.rank - b.rank);
  }

  private choose(meaning: Meaning, [first, ...rest]: Column[]): void {
    if (!first) return;
    const rivals = [first, ...rest.filter(({ rank }) => rank === first.rank)];
    // Beside redfish_address, redfish_password counts and ipmi_password does not.
    const word = this.single.get("bmcAddress")?.bmcWord;
    const akin = rivals.filter(({ bmcWord }) => word && bmcWord === word);
    const [column = first, rival] = akin.length > 0 ? akin : rivals;
    const agree = this.kind === "variable" && rivals.every(({ samples }) => samples[0] === column.samples[0]);
    if (!rival || agree) this.single.set(meaning, column);
    else if (SINGLE.includes(meaning) && !(this.kind === "variable" && meaning === "name")) {
      this.fail(
        `the ${this.kind}s "${column.heading}" and "${rival.heading}" mean the same; rename one, or give ${mapping(rival.heading, "ignore")}`,
      );
    } else this.contested.set(meaning, rivals);
  }

  /** A bare "IP" is as often the operating system's, which must never be sent the BMC's password. */
  private chooseAddress(): void {
    const candidates = this.having("bmcAddress");
    const [first] = candidates;
    const plain = candidates.filter(({ rank }) => rank === RANK.bare);
    const urls = plain.filter(({ samples }) => samples.length > 0 && samples.every(isBmcUrl));
    if (!first || first.rank < RANK.bare || urls.length > 0) {
      this.choose("bmcAddress", first && first.rank < RANK.bare ? candidates : urls);
      // Among Ansible's variables a bare "ip" is no candidate for the BMC's, but it is the system's all the same.
      const [own, other] = this.columns.filter(
        (column) =>
          column.meaning === "bmcAddress" &&
          column.rank === RANK.bare &&
          !urls.includes(column) &&
          !/url|uri|endpoint/.test(column.words),
      );
      if (own && !other) this.single.set("osAddress", own);
      else if (own && other) this.contested.set("osAddress", [own, other]);
      return;
    }
    const has = (...meanings: Meaning[]) => this.columns.some(({ meaning }) => meaning && meanings.includes(meaning));
    const hasLogin = has("password", "bmcType") || Boolean(this.roster.options.bmcScheme);
    const isRouted = has("netmask", "gateway", "dns");
    const rival = this.columns.find(
      (column) =>
        column !== first &&
        !["ignore", "name", "osAddress", "netmask", "gateway", "dns"].includes(column.meaning ?? "") &&
        (column.samples.some(isIpValue) || suspectedMeaning(column, column.samples) === "bmcAddress"),
    );
    const isOfSystem =
      isRouted ||
      (this.isRegister && !has("password")) ||
      this.columns.some(
        ({ words, meaning, samples }) =>
          (meaning !== "ignore" && OF_SYSTEM.test(words)) ||
          ((meaning === "username" || meaning === "bmcPort") && samples.some((value) => OF_SSH.test(value))),
      );
    const isTold = this.having("password").some(({ bmcWord }) => bmcWord) || has("bmcType");
    if (!rival && isRouted && !hasLogin && this.macs.length > 0) this.single.set("osAddress", first);
    else if (!rival && hasLogin && !isRouted && (!isOfSystem || isTold)) {
      this.single.set("bmcAddress", first);
      this.warnings.push(
        `"${first.heading}" is taken for the BMC address, as the login is next to it; confirm that with ${mapping(first.heading, "bmcAddress")}`,
      );
    } else {
      const subject = rival ? `"${first.heading}" or "${rival.heading}"` : `"${first.heading}"`;
      this.fail(
        `no ${this.kind} is plainly the BMC address: ${subject} may be the operating system's. Say which it is with ${mapping((rival ?? first).heading, "bmcAddress", "osAddress")}`,
      );
    }
  }

  /** Beside a netmask and a gateway, the address at which Ansible reaches a host is its own. */
  private fallBackOnAnsibleHost(): void {
    const reached = this.headed("ansible host", "ansible ssh host");
    const isRouted = this.all("netmask").length > 0 && this.all("gateway").length > 0;
    if (reached?.samples.some(isIpValue) && isRouted && this.all("osAddress").length === 0)
      this.single.set("osAddress", reached);
  }

  /** A "port" may as well be the switch's, or a service's. */
  private checkPort(): void {
    const port = this.single.get("bmcPort");
    if (!port || port.rank === RANK.mapped) return;
    const numbers = port.samples.filter((value) => /^\d+$/.test(value)).map(Number);
    const isOfBmc = (number: number) => number === 80 || number >= 443;
    if (!numbers.some(isOfBmc) || (port.rank === RANK.bare && !numbers.every(isOfBmc))) {
      this.single.delete("bmcPort");
      if (numbers.length === 0) return;
      this.doubted.add(port);
      this.warnings.push(
        `"${port.heading}" is not taken for the BMC's port; if it is that, give ${mapping(port.heading, "bmcPort")}`,
      );
    } else if (
      port.rank === RANK.bare &&
      this.single.has("osAddress") &&
      this.single.get("bmcAddress")?.index !== port.index - 1
    ) {
      this.fail(
        `"${port.heading}" may be the BMC's port or another; say which with ${mapping(port.heading, "bmcPort", "ignore")}`,
      );
    }
  }

  /** Whether a user and a password stand together without saying whose they are, and no option gives a login. */
  private hasBareLogin(): boolean {
    const has = (meaning: Meaning) => this.columns.some((column) => column.meaning === meaning);
    return !this.roster.options.login && !this.single.has("password") && has("username") && has("password");
  }

  /** Refuses a column that may hold what the hosts would otherwise lack, and warns of one that may hold more of it. */
  private doubt(column: Column): void {
    const meant =
      column.meaning || column.samples.length === 0
        ? undefined
        : misspelt(column.heading, Object.keys(DECISIVE) as (keyof typeof DECISIVE)[]);
    if (meant && this.all(DECISIVE[meant]).length === 0) {
      this.fail(
        `the ${this.kind} "${column.heading}" may be a misspelt "${meant}"; say what it is with ${mapping(column.heading, DECISIVE[meant], "ignore")}`,
      );
    }
    const meaning = suspectedMeaning(column, column.samples);
    const address = this.single.get("bmcAddress");
    if (!meaning || column.rank === RANK.mapped) return;
    const isVague = !address || address.rank >= RANK.vague;
    const namesBmc = column.bmcWord !== undefined || column.samples.some(isBmcUrl);
    let isLacking: boolean;
    if (meaning === "mac") {
      // "Mgmt MAC" beside "Mgmt IP" is the BMC's.
      if (address && /\b(mgmt|mgt|management)\b/.test(column.words) && /mg|manage/.test(address.words)) return;
      if (!address && this.kind === "variable") return;
      isLacking = this.macs.length === 0;
    } else if (meaning === "bmcAddress") {
      const isManagement =
        !address && /\b(mgmt|mgt|management|remote)\b/.test(column.words) && this.kind !== "variable";
      if (!isManagement && !(namesBmc && isVague)) return;
      isLacking = true;
    } else {
      const password = this.single.get("password");
      const chosen = this.single.get(meaning);
      const mayBeLogin =
        this.kind === "variable"
          ? this.hasBareLogin() && column.meaning === meaning
          : meaning === "password"
            ? !/\broot\b/.test(column.words)
            : password !== undefined;
      if (!address || (chosen && !(namesBmc && chosen.rank >= RANK.vague)) || !(namesBmc || mayBeLogin)) return;
      isLacking = true;
    }
    const title = column.heading
      ? `the ${this.kind} "${column.heading}"`
      : `column ${column.index + 1}, which has no heading,`;
    const remedy = column.heading ? `say what it is with ${mapping(column.heading, meaning, "ignore")}` : "give it one";
    const message = `${title} looks like ${NOUNS[meaning]}, but is not understood; ${remedy}`;
    if (isLacking) this.fail(message);
    this.doubted.add(column);
    this.warnings.push(message);
  }
}
