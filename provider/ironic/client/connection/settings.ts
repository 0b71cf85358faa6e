import { ProviderError } from "../../../core/runtime/errors";
import type { Environment } from "../../../core/runtime/session";
import { readCloud } from "./clouds";
import type { ConnectionConfig } from "./fields";

/** A value, and where the user would change it. */
export interface Setting {
  value: string;
  origin: string;
  /** The lower, the more surely the user meant it for this stack. */
  rank: number;
}

const RANK = { config: 0, ironicVariable: 1, cloud: 2, osVariable: 3 };

/** One place that settings come from. Keys are those of clouds.yaml. */
type Source = (key: string) => Setting | undefined;

/** The provider's own names for a setting: its config key, then its environment variables. */
const OWN_NAMES: Record<string, [keyof ConnectionConfig, ...string[]]> = {
  endpoint: ["ironicEndpoint", "IRONIC_ENDPOINT"],
  username: ["ironicUsername", "IRONIC_USERNAME"],
  password: ["ironicPassword", "IRONIC_PASSWORD"],
  cacert: ["ironicCaCert", "IRONIC_CACERT", "IRONIC_CACERT_FILE"],
  insecure: ["ironicInsecure", "IRONIC_INSECURE"],
  cert: ["ironicClientCert", "IRONIC_CLIENT_CERT"],
  key: ["ironicClientKey", "IRONIC_CLIENT_KEY"],
};

/** Every spelling that the OpenStack clients accept for a key, strongest first. */
const SPELLINGS: Record<string, string[]> = {
  endpoint: ["baremetal_endpoint_override", "baremetal_endpoint", "endpoint_override", "endpoint"],
  interface: ["baremetal_interface", "interface", "endpoint_type"],
  region_name: ["baremetal_region_name", "region_name"],
  service_type: ["baremetal_service_type"],
  project_id: ["project_id", "tenant_id"],
  project_name: ["project_name", "tenant_name"],
  token: ["token", "auth_token"],
};

export const SECRETS = ["password", "token", "application_credential_secret"];

/** What `OS_*` variables may add to a named cloud. The rest could be left over from another site's openrc. */
const BESIDE_A_CLOUD = [...SECRETS, "region_name", "cacert", "cert", "key"];

const first =
  (...sources: Source[]): Source =>
  (key) =>
    sources.map((source) => source(key)).find(Boolean);

const only =
  (keys: string[], source: Source): Source =>
  (key) =>
    keys.includes(key) ? source(key) : undefined;

const spellings = (key: string) => SPELLINGS[key] ?? [key];

const without =
  (keys: string[], source: Source): Source =>
  (key) =>
    keys.includes(key) ? undefined : source(key);

function variable(env: Environment, names: string[], rank: number): Setting | undefined {
  const origin = names.find((name) => env[name]);
  return origin ? { value: env[origin] ?? "", origin, rank } : undefined;
}

/** The scheme, host and port of a URL. */
export const serverOf = (url: string) => URL.parse(url.trim())?.origin ?? url;

const addressesOf = (source: Source) => ["auth_url", "endpoint"].flatMap((key) => source(key) ?? []);

/** The address that shows a source to be set up for another site than `site`. A source without an address fits any. */
function otherSiteOf(source: Source, site: Source): Setting | undefined {
  const [own, servers] = [addressesOf(source), addressesOf(site).map(({ value }) => serverOf(value))];
  return servers.length === 0 || own.some(({ value }) => servers.includes(serverOf(value))) ? undefined : own[0];
}

async function cloudSource(cloud: Pick<Setting, "value" | "origin">, env: Environment): Promise<Source> {
  const sources = (await readCloud(cloud.value, cloud.origin, env)).map(({ file, values }): Source => {
    return (key) => {
      const value = spellings(key)
        .map((spelling) => values.get(spelling))
        .find(Boolean);
      return value ? { value, origin: `cloud "${cloud.value}" in ${file}`, rank: RANK.cloud } : undefined;
    };
  });
  return first(...sources);
}

/** Config, environment and clouds.yaml, merged. A login that the shell holds for one site is never used for another. */
export class Settings {
  private constructor(
    readonly get: Source,
    /** The settings that name another site, and whose login was therefore left out. */
    private readonly passedOver: string[],
    /** The login of a Keystone that the shell names. It is for the endpoint only if that Keystone's catalogue lists it. */
    readonly ifInCatalogue?: Settings,
  ) {}

  static async resolve(config: ConnectionConfig, env: Environment): Promise<Settings> {
    const configured: Source = (key) => {
      const [name] = OWN_NAMES[key] ?? [];
      if (!name || config[name] === undefined) return undefined;
      return { value: `${config[name]}`, origin: `baremetal:${name}`, rank: RANK.config };
    };
    const ironicVariables: Source = (key) => variable(env, OWN_NAMES[key]?.slice(1) ?? [], RANK.ironicVariable);
    const osNames = (key: string) => spellings(key).map((spelling) => `OS_${spelling.toUpperCase()}`);
    const osVariables: Source = (key) => variable(env, osNames(key), RANK.osVariable);

    const passedOver: string[] = [];
    /** What a source may add to the settings of `site`. */
    function meantFor(site: Source, source: Source): Source {
      const other = otherSiteOf(source, site);
      if (other && SECRETS.some(source)) passedOver.push(other.origin);
      return other ? without([...SECRETS, "username", "insecure"], source) : source;
    }

    if (config.cloud) {
      const site = first(configured, await cloudSource({ value: config.cloud, origin: "baremetal:cloud" }, env));
      const variables = first(meantFor(site, ironicVariables), meantFor(site, osVariables));
      return new Settings(first(site, only(BESIDE_A_CLOUD, variables)), passedOver);
    }
    const own = first(configured, meantFor(configured, ironicVariables));
    const [endpoint, named] = [own("endpoint"), variable(env, ["OS_CLOUD"], RANK.osVariable)];
    // An endpoint with a user of its own is a whole login, whatever OpenStack site the shell is set up for.
    if (endpoint && (own("username") || URL.parse(endpoint.value.trim())?.username)) {
      if (named && SECRETS.some(osVariables)) passedOver.push(named.origin);
      const variables = named ? without(SECRETS, osVariables) : meantFor(own, osVariables);
      return new Settings(first(own, only(BESIDE_A_CLOUD, variables)), passedOver);
    }
    const cloud = named && (await cloudSource(named, env));
    const shell = cloud ? first(cloud, only(BESIDE_A_CLOUD, meantFor(cloud, osVariables))) : osVariables;
    const merged = new Settings(first(own, shell), passedOver);
    // Keystone's own address says nothing of which Ironic its tokens are for.
    const isForEndpoint = shell("endpoint") && !otherSiteOf(only(["endpoint"], shell), own);
    const other = endpoint && !isForEndpoint ? addressesOf(shell)[0] : undefined;
    if (!other) return merged;
    const alone = first(own, only(["cacert", "cert", "key"], shell));
    const hasLogin = shell("auth_url") || SECRETS.some(shell);
    return new Settings(alone, hasLogin ? [...passedOver, other.origin] : passedOver, shell("auth_url") && merged);
  }

  /** For a message about a missing login: which one was not used, and why. Empty if there was none. */
  get unusedLogin(): string {
    if (this.passedOver.length === 0) return "";
    return ` The login that goes with ${this.passedOver.join(" and ")} was not used, since it is for another site. If it is for this one, name its cloud in baremetal:cloud, or add Ironic's address to its openrc as OS_ENDPOINT.`;
  }

  value(key: string): string | undefined {
    return this.get(key)?.value;
  }

  flag(key: string): boolean | undefined {
    const setting = this.get(key);
    if (!setting) return undefined;
    if (/^(true|yes|on|1)$/i.test(setting.value)) return true;
    if (/^(false|no|off|0)$/i.test(setting.value)) return false;
    throw new ProviderError(`"${key}" (from ${setting.origin}) must be true or false.`);
  }

  /** Where these settings came from, for a message. */
  origins(...keys: string[]): string {
    return [...new Set(keys.flatMap((key) => this.get(key)?.origin ?? []))].join(" and ");
  }
}
