// The guards that a stack's state records, for a provider that the engine hands no record of its own.
import type { Handlers } from "../core/lifecycle/handlers";
import { PACKAGE } from "../core/resource/package-schema";
import { ProviderError } from "../core/runtime/errors";
import { parseUrn } from "../core/runtime/urn";
import { type Bag, isBag } from "../core/runtime/values";
import { isDefaultProvider } from "../core/safety/guards";
import { describeFailures } from "../core/schema/validate";
import { ownSettings } from "../project";
import { GUARDS_KEY, isDynamic } from "./dynamic/context";
import { configOfLastUp, exportedResources } from "./pulumi-cli";

const SERVER_SETTINGS = ["ironicEndpoint", "cloud", "libvirtUri"];

/**
 * The configs in state that a provider with `config` succeeds: those made from the stack's config, and those of a
 * `Provider` for the same servers. A provider is new to the engine after a rename, an upgrade or a change of host.
 */
export async function predecessorsOf(urn: string, config: Bag): Promise<Bag[] | undefined> {
  const resources = await exportedResources(urn);
  const inUse = new Set(resources?.map(({ provider }) => provider));
  // Before 0.3.0 only the dynamic host's own inputs recorded a guard, and the engine overwrites those before it calls us.
  const isUnrecorded = resources?.some(({ type, inputs }) => isDynamic(type) && !isBag(inputs?.[GUARDS_KEY]));
  const lastUp = isUnrecorded ? await configOfLastUp(urn) : undefined;
  const recorded = resources?.flatMap(({ urn, type, id, inputs = {} }) => {
    if (isDynamic(type)) return [inputs[GUARDS_KEY]].filter(isBag);
    if (!inUse.has(`${urn}::${id}`)) return [];
    if (type === "pulumi:providers:pulumi-nodejs") return [ownSettings(inputs)];
    if (type !== `pulumi:providers:${PACKAGE}`) return [];
    const sameServers = SERVER_SETTINGS.every((key) => inputs[key] === config[key] || isBag(inputs[key]));
    return isDefaultProvider(parseUrn(urn).name) || sameServers ? [inputs] : [];
  });
  return recorded?.concat(lastUp ?? []);
}

/** What to tell somebody whose config lacks guards that are still on. */
export function describeKept(kept: Bag): string[] {
  return Object.entries(kept).map(
    ([key, value]) =>
      `${PACKAGE}:${key} is not set, but the stack's state records it as ${value}, so it stays on. ` +
      `To turn the guard off or change it, set it to ${key === "requirePlan" ? "false" : "another number"}.`,
  );
}

/** A misspelt guard must not pass for no guard. The engine checks the stack's config only for the default plugin's `up`. */
export function assertValidStackConfig(handlers: Handlers, stackConfig: Bag): void {
  const { failures } = handlers.checkConfig(stackConfig);
  const qualified = failures.map(({ property, reason }) => ({ property: `${PACKAGE}:${property}`, reason }));
  if (failures.length > 0) throw new ProviderError(`The stack's config is not valid.\n${describeFailures(qualified)}`);
}
