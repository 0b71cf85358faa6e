import type { Item } from "../item";
import type { Roster } from "../roster";

const KINDS = ["BareMetalHost", "SiteConfig", "ClusterInstance", "AgentConfig", "NMStateConfig", "Secret"];

/** A kind that was typed a little differently still counts, since a host that is passed over is deleted. */
export function kindOf(object: Item): string | undefined {
  const written = object.get("kind").loose();
  const letters = written
    ?.normalize("NFKC")
    .toLowerCase()
    .replace(/[^a-z]/g, "");
  return KINDS.find((kind) => kind.toLowerCase() === letters) ?? written;
}

export const namespaceOf = (object: Item) => object.get("metadata").get("namespace").loose();

export function secretValue(secret: Item, ...keys: [string, ...string[]]): Item {
  const plain = secret.get("stringData").get(...keys);
  const encoded = secret.get("data").get(...keys);
  if (plain.present || !encoded.present) return plain;
  if (encoded.isBlank) return encoded;
  const text = encoded.loose() ?? "";
  if (!/^[\w+/\s-]*=*$/.test(text)) encoded.fail("is not base64; plain text belongs under stringData");
  return encoded.holding(Buffer.from(text, "base64").toString());
}

/** The Secrets of an inventory, by name and namespace. */
export class Secrets {
  private readonly byName = new Map<string, Map<string | undefined, Item>>();

  constructor(
    objects: Item[],
    private readonly roster: Roster,
  ) {
    for (const secret of objects.filter((object) => kindOf(object) === "Secret")) {
      const name = secret.get("metadata").get("name").loose() ?? "";
      this.byName.set(name, (this.byName.get(name) ?? new Map()).set(namespaceOf(secret), secret));
    }
  }

  /** An object without a namespace gets one when it is applied, so it goes with any. */
  find(name: Item, namespace: string | undefined): Item | undefined {
    const alike = this.byName.get(name.text() ?? "");
    const [only] = namespace === undefined && alike?.size === 1 ? alike.values() : [];
    return alike?.get(namespace) ?? alike?.get(undefined) ?? only;
  }

  /** A BMC's user and password. Sites commonly keep these Secrets out of the repository that has the hosts. */
  login(name: Item, namespace: string | undefined): { username: Item; password: Item } {
    const secret = this.find(name, namespace);
    if (!secret) {
      if (name.text() && !this.roster.options.login)
        this.roster.warn("the Secret with the BMC's login is not among the files read");
      return { username: name.holding(undefined), password: name.holding(undefined) };
    }
    const read = (key: string) => {
      const value = secretValue(secret, key);
      // Metal3 trims these too: `echo … | base64` leaves a line break in them.
      return secret.get("stringData").get(key).present ? value : value.holding(value.verbatim()?.trim());
    };
    return { username: read("username"), password: read("password") };
  }
}
