// Points a stack at a site.
import { ProviderError } from "../core/runtime/errors";
import type { Bag } from "../core/runtime/values";
import { PLUGIN } from "../project";
import { run } from "../site/programs";
import { askForPassphrase } from "./ask";
import { stackConfig, stackFlag } from "./pulumi";

/** The stack's settings. Fails if they lead to another Ironic, whose login would be lost and whose nodes orphaned. */
export async function readStackFor(stack: string, endpoint: string, caCert: string | undefined): Promise<Bag> {
  await askForPassphrase(stack);
  const config = await stackConfig(stack);
  const isOurs = config.ironicEndpoint === endpoint || (caCert && config.ironicCaCert === caCert.trim());
  const key = config.cloud ? "cloud" : config.ironicEndpoint && !isOurs ? "ironicEndpoint" : undefined;
  if (!key) return config;
  throw new ProviderError(
    `The stack "${stack}" already uses another Ironic, so nothing was changed. Give another stack, or first run \`pulumi config rm ${PLUGIN}:${key} --stack ${stack}\`.`,
  );
}

export async function setPlainConfig(stack: string, values: Record<string, string>): Promise<void> {
  const pairs = Object.entries(values).map(([key, value]) => `--plaintext=${key}=${value}`);
  await run("pulumi", ["config", "set-all", "--path", ...pairs, ...stackFlag(stack)]);
}

/** Writes only what differs from `current`, since Pulumi encrypts a secret differently each time. */
export async function writeConnection(stack: string, current: Bag, connection: Record<string, string>): Promise<void> {
  const changed = Object.entries(connection).filter(([key, value]) => current[key] !== value.trim());
  const { ironicPassword, ...plain } = Object.fromEntries(changed);
  const qualified = Object.entries(plain).map(([key, value]) => [`${PLUGIN}:${key}`, value.trim()]);
  if (qualified.length > 0) await setPlainConfig(stack, Object.fromEntries(qualified));
  if (ironicPassword === undefined) return;
  // On standard input, since other users can read a command line.
  const args = ["config", "set", "--secret", `${PLUGIN}:ironicPassword`, ...stackFlag(stack)];
  await run("pulumi", args, { input: ironicPassword });
}
