import { z } from "zod";
import type { Session } from "../core/runtime/session";
import type { Bag } from "../core/runtime/values";
import { readConfig } from "../core/schema/config";
import { credentialsInUrls } from "../core/schema/credentials";
import { parseDuration } from "../core/schema/units";
import { validate } from "../core/schema/validate";
import { connectionFields } from "../ironic/client/connection";
import { config as libvirtConfig } from "../libvirt/client/config";
import { type Invocation, type Option, UsageError } from "./command";
import { stackConfig } from "./pulumi";

const schema = z.object({ ...connectionFields, libvirtUri: libvirtConfig.shape.libvirtUri });
/** Other users of the machine can read a command line, so the password has no flag. */
type Key = Exclude<keyof typeof schema.shape, "ironicPassword">;

const HELP: Record<Key, Option> = {
  ironicEndpoint: { value: "URL", help: "Ironic's address (IRONIC_ENDPOINT, OS_ENDPOINT)" },
  ironicUsername: {
    value: "USER",
    help: "for HTTP basic (IRONIC_USERNAME, OS_USERNAME); the password comes from IRONIC_PASSWORD",
  },
  ironicCaCert: { value: "FILE", help: "the CA of Ironic and Keystone (IRONIC_CACERT, OS_CACERT)" },
  ironicInsecure: { help: "accept any certificate (IRONIC_INSECURE, OS_INSECURE)" },
  ironicClientCert: { value: "FILE", help: "a client certificate (IRONIC_CLIENT_CERT, OS_CERT)" },
  ironicClientKey: { value: "FILE", help: "its private key (IRONIC_CLIENT_KEY, OS_KEY)" },
  ironicWaitTimeout: { value: "TIME", help: 'wait for an Ironic that is still starting, such as "10m"' },
  ironicRequestTimeout: { value: "TIME", help: "the limit for one request" },
  cloud: { value: "NAME", help: "an entry of clouds.yaml (OS_CLOUD)" },
  libvirtUri: { value: "URI", help: "the libvirt daemon (LIBVIRT_DEFAULT_URI)" },
};

const KEYS = Object.keys(HELP);
const flagOf = (key: string) => key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** The provider's connection settings, as flags. */
export const SETTINGS: Record<string, Option> = {
  stack: { value: "NAME", short: "s", help: "take the settings of this stack of the Pulumi project here" },
  ...Object.fromEntries(Object.entries(HELP).map(([key, option]) => [flagOf(key), option])),
};

/** The provider config that the flags stand for. */
export async function configFrom({ values }: Pick<Invocation, "values">): Promise<Bag> {
  const stack = values("stack").at(-1);
  const stored = stack ? await stackConfig(stack) : {};
  for (const flag of KEYS.map(flagOf)) {
    if (values(flag).some((value) => value.includes("PRIVATE KEY-----") || credentialsInUrls(value).length > 0)) {
      throw new UsageError(
        `--${flag} holds a secret, which other users of this machine can read in a command line. Give a password in IRONIC_PASSWORD, and a key as the path of its file`,
      );
    }
  }
  const given = Object.fromEntries(KEYS.map((key) => [key, values(flagOf(key)).at(-1) ?? stored[key]]));
  const config = readConfig(schema, { ...given, ironicPassword: stored.ironicPassword });
  const [failure] = validate(schema, config);
  if (failure) throw new UsageError(`--${flagOf(failure.property)}: ${failure.reason}`);
  return config;
}

/** Rewords a message of the provider's for someone who gives flags instead of stack config. */
export function inFlagTerms(message: string): string {
  return message
    .replace(/Run `pulumi config set baremetal:(\w+) ([^`]*)`/g, "Give baremetal:$1 $2")
    .replaceAll("baremetal:ironicPassword", "IRONIC_PASSWORD")
    .replace(/baremetal:(\w+)/g, (whole, key) => (KEYS.includes(key) ? `--${flagOf(key)}` : whole));
}

/** The time that the user allows Ironic to start, which comes on top of a command's own limit. */
export const waitMs = (session: Session) => parseDuration(session.settings(schema).ironicWaitTimeout ?? 0);
