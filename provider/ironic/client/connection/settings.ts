import { ProviderError } from "../../../core/runtime/errors";
import type { Environment } from "../../../core/runtime/session";
import { type Cloud, type CloudValue, readCloud } from "./clouds";
import type { ConnectionConfig } from "./fields";

/** A value, and where the user would change it. */
export interface Setting {
  value: string;
  origin: string;
  /** In clouds.yaml or an `OS_*` variable, the key as it is spelt there, in lower case. */
  spelling?: string;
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

const forIronic = (...keys: string[]) => keys.flatMap((key) => [`baremetal_${key}`, `bare_metal_${key}`]);

/** Names for Ironic's address that openstacksdk ignores if it logs in to Keystone. */
export const STANDALONE_ENDPOINTS = ["endpoint_override", "endpoint"];

/** Every spelling that the OpenStack clients accept for a key, strongest first. */
const SPELLINGS: Record<string, string[]> = {
  endpoint: [...forIronic("endpoint_override", "endpoint"), ...STANDALONE_ENDPOINTS],
  interface: [...forIronic("endpoint_type", "interface"), "endpoint_type", "interface"],
  region_name: [...forIronic("region_name"), "region_name"],
  service_type: forIronic("service_type"),
  service_name: forIronic("service_name"),
  project_id: ["project_id", "tenant_id"],
  project_name: ["project_name", "tenant_name"],
  username: ["username", "user_name"],
  token: ["token", "auth_token"],
};

/** A cloud may give a key both under `auth` and beside it. openstacksdk takes only these from beside it. */
const WINS_BESIDE_AUTH = /^((user_|project_)?domain|project)_(id|name)$|^token$/;

/** Keys in which openstacksdk replaces `{region_name}` and the like with the cloud's value. */
const TEMPLATES = ["auth_url", "endpoint", "cacert", "cert", "key"];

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
  return origin
    ? { value: env[origin] ?? "", origin, spelling: /^OS_(.*)/.exec(origin)?.[1]?.toLowerCase(), rank }
    : undefined;
}

/** The scheme, host and port of a URL. */
export const serverOf = (url: string) => URL.parse(url.trim())?.origin ?? url;

const addressesOf = (source: Source) => ["auth_url", "endpoint"].flatMap((key) => source(key) ?? []);

/** The address that shows a source to be set up for another site than `site`. A source without an address fits any. */
function otherSiteOf(source: Source, site: Source): Setting | undefined {
  const [own, servers] = [addressesOf(source), addressesOf(site).map(({ value }) => serverOf(value))];
  return servers.length === 0 || own.some(({ value }) => servers.includes(serverOf(value))) ? undefined : own[0];
}

function cloudSource(name: string, { top, auth }: Cloud, shellRegion: string | undefined): Source {
  return (key) => {
    const places = WINS_BESIDE_AUTH.test(key) || key === "region_name" ? [top, auth] : [auth, top];
    const [found] = spellings(key).flatMap((spelling) =>
      places.flatMap((place) => (place.has(spelling) ? { ...(place.get(spelling) as CloudValue), spelling } : [])),
    );
    if (!found) return undefined;
    const origin = `cloud "${name}" in ${found.file}`;
    const fill = (_: string, other: string) => {
      const value = top.get(other)?.value ?? (other === "region_name" ? shellRegion : undefined);
      if (value) return value;
      throw new ProviderError(`${found.spelling} of ${origin} holds {${other}}, but the cloud has no ${other}.`);
    };
    const value = TEMPLATES.includes(key) ? found.value.replace(/\{(\w+)\}/g, fill) : found.value;
    return { value, origin, spelling: found.spelling, rank: RANK.cloud };
  };
}

interface NamedCloud {
  name: string;
  source: Source;
  /** The keys under its `auth`. */
  authKeys: string[];
  listsRegions: boolean;
}

/** The cloud in the region that OS_REGION_NAME names, unless the shell is set up for another site. */
async function openCloud(
  named: Pick<Setting, "value" | "origin">,
  env: Environment,
  shell: Source,
): Promise<NamedCloud> {
  const [name, inRegion] = [named.value, await readCloud(named.value, named.origin, env)];
  const asked = env.OS_REGION_NAME || undefined;
  const region = asked && !otherSiteOf(shell, cloudSource(name, inRegion(asked), asked)) ? asked : undefined;
  const cloud = inRegion(region);
  if (region && cloud.regions.length > 0 && !cloud.regions.includes(region)) {
    throw new ProviderError(
      `OS_REGION_NAME is "${region}", but the cloud "${name}" has only the regions ${cloud.regions.join(", ")}. Name one of those, or unset it.`,
    );
  }
  return {
    name,
    source: cloudSource(name, cloud, region),
    authKeys: [...cloud.auth.keys()],
    listsRegions: cloud.regions.length > 0,
  };
}

/** Config, environment and clouds.yaml, merged. A login that the shell holds for one site is never used for another. */
export class Settings {
  private constructor(
    readonly get: Source,
    /** The settings that name another site, and whose login was therefore left out. */
    private readonly passedOver: string[],
    /** The cloud that the login comes from. */
    readonly cloud?: NamedCloud,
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
      return other ? without([...SECRETS, "username", "insecure", "region_name"], source) : source;
    }

    if (config.cloud) {
      const cloud = await openCloud({ value: config.cloud, origin: "baremetal:cloud" }, env, osVariables);
      const site = first(configured, cloud.source);
      const variables = first(meantFor(site, ironicVariables), meantFor(site, osVariables));
      return new Settings(first(site, only(BESIDE_A_CLOUD, variables)), passedOver, cloud);
    }
    const own = first(configured, meantFor(configured, ironicVariables));
    const [endpoint, named] = [own("endpoint"), variable(env, ["OS_CLOUD"], RANK.osVariable)];
    // An endpoint with a user of its own is a whole login, whatever OpenStack site the shell is set up for.
    if (endpoint && (own("username") || URL.parse(endpoint.value.trim())?.username)) {
      if (named && SECRETS.some(osVariables)) passedOver.push(named.origin);
      const variables = named ? without(SECRETS, osVariables) : meantFor(own, osVariables);
      return new Settings(first(own, only(BESIDE_A_CLOUD, variables)), passedOver);
    }
    const cloud = named && (await openCloud(named, env, osVariables));
    const shell = cloud ? first(cloud.source, only(BESIDE_A_CLOUD, meantFor(cloud.source, osVariables))) : osVariables;
    const merged = new Settings(first(own, shell), passedOver, cloud);
    // Keystone's own address says nothing of which Ironic its tokens are for.
    const isForEndpoint = shell("endpoint") && !otherSiteOf(only(["endpoint"], shell), own);
    const other = endpoint && !isForEndpoint ? addressesOf(shell)[0] : undefined;
    if (!other) return merged;
    const alone = first(own, only(["cacert", "cert", "key"], shell));
    const hasLogin = shell("auth_url") || SECRETS.some(shell);
    return new Settings(
      alone,
      hasLogin ? [...passedOver, other.origin] : passedOver,
      undefined,
      shell("auth_url") && merged,
    );
  }

  /** For a message about a missing login: which one was not used, and why. Empty if there was none. */
  get unusedLogin(): string {
    if (this.passedOver.length === 0) return "";
    return ` The login that goes with ${this.passedOver.join(" and ")} was not used, since it is for another site. If it is for this one, name its cloud in baremetal:cloud, or add Ironic's address to its openrc as OS_BAREMETAL_ENDPOINT_OVERRIDE.`;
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

  /** A key that is set, as the user would find it: "OS_TENANT_ID", or "tenant_id of cloud …". */
  label(key: string): string {
    const { origin = key, spelling, rank } = this.get(key) ?? {};
    return rank === RANK.cloud ? `${spelling} of ${origin}` : origin;
  }

  /** The advice to set a key of clouds.yaml, in a place where it takes effect. */
  howToSet(key: string, value?: string): string {
    const current = this.get(key);
    const spelling = current?.spelling ?? key;
    const inShell = `OS_${spelling.toUpperCase()}${value ? `=${value}` : ""}`;
    if (!this.cloud || (spelling === "region_name" && this.cloud.listsRegions)) return inShell;
    const inCloud = `${spelling}${value ? `: ${value}` : ""} in the cloud "${this.cloud.name}"`;
    return BESIDE_A_CLOUD.includes(key) && current?.rank !== RANK.cloud ? `${inCloud}, or ${inShell}` : inCloud;
  }

  /** Where these settings came from, for a message. */
  origins(...keys: string[]): string {
    return [...new Set(keys.flatMap((key) => this.get(key)?.origin ?? []))].join(" and ");
  }
}
