import { ProviderError } from "../../../core/runtime/errors";
import type { Environment } from "../../../core/runtime/session";
import { readCloud } from "./clouds";
import type { ConnectionConfig } from "./fields";

/** A value, and where the user would change it. */
export interface Setting {
  value: string;
  origin: string;
}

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

/** What `OS_*` variables may add to a named cloud. The rest could be left over from another site's openrc. */
const BESIDE_A_CLOUD = ["password", "token", "application_credential_secret", "region_name", "cacert", "cert", "key"];

const first =
  (...sources: Source[]): Source =>
  (key) =>
    sources.map((source) => source(key)).find(Boolean);

const only =
  (keys: string[], source: Source): Source =>
  (key) =>
    keys.includes(key) ? source(key) : undefined;

const spellings = (key: string) => SPELLINGS[key] ?? [key];

function variable(env: Environment, names: string[]): Setting | undefined {
  const origin = names.find((name) => env[name]);
  return origin ? { value: env[origin] ?? "", origin } : undefined;
}

async function cloudSource(cloud: Setting, env: Environment): Promise<Source> {
  const sources = (await readCloud(cloud.value, cloud.origin, env)).map(({ file, values }): Source => {
    return (key) => {
      const value = spellings(key)
        .map((spelling) => values.get(spelling))
        .find(Boolean);
      return value ? { value, origin: `cloud "${cloud.value}" in ${file}` } : undefined;
    };
  });
  return first(...sources);
}

/** Config, environment and clouds.yaml, merged. */
export class Settings {
  private constructor(readonly get: Source) {}

  static async resolve(config: ConnectionConfig, env: Environment): Promise<Settings> {
    const configured: Source = (key) => {
      const [name] = OWN_NAMES[key] ?? [];
      return name && config[name] !== undefined ? { value: `${config[name]}`, origin: `baremetal:${name}` } : undefined;
    };
    const ironicVariables: Source = (key) => variable(env, OWN_NAMES[key]?.slice(1) ?? []);
    const osVariables: Source = (key) =>
      variable(
        env,
        spellings(key).map((spelling) => `OS_${spelling.toUpperCase()}`),
      );

    if (config.cloud) {
      const cloud = await cloudSource({ value: config.cloud, origin: "baremetal:cloud" }, env);
      return new Settings(first(configured, cloud, only(BESIDE_A_CLOUD, first(ironicVariables, osVariables))));
    }
    const own = first(configured, ironicVariables);
    // An endpoint with a user of its own is a whole login, whatever OpenStack site the shell is set up for.
    if (own("endpoint") && own("username")) return new Settings(first(own, only(BESIDE_A_CLOUD, osVariables)));
    const named = variable(env, ["OS_CLOUD"]);
    if (!named) return new Settings(first(own, osVariables));
    return new Settings(first(own, await cloudSource(named, env), only(BESIDE_A_CLOUD, osVariables)));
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
