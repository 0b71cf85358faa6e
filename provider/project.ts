// What the SDK and `init` both need to know of a user's Pulumi project.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Bag, child, mapValues } from "./core/runtime/values";

export const PLUGIN = "baremetal";
export const EXECUTABLE = `pulumi-resource-${PLUGIN}`;

/** The nearest of some paths, in `folder` or above it. */
export function findUp(folder: string, paths: string[]): string | undefined {
  const here = resolve(folder);
  const found = paths.map((path) => join(here, path)).find((path) => existsSync(path));
  return found ?? (dirname(here) === here ? undefined : findUp(dirname(here), paths));
}

/** The project file that Pulumi would use from `folder`. */
export function findManifest(folder: string): string | undefined {
  return findUp(folder, ["Pulumi.json", "Pulumi.yaml", "Pulumi.yml"]);
}

/** The plugin's place in a manifest's `plugins.providers`, or -1. */
export function pluginIndex(manifest: unknown): number {
  const providers = child(child(manifest, "plugins"), "providers");
  return Array.isArray(providers) ? providers.findIndex((entry) => child(entry, "name") === PLUGIN) : -1;
}

/** Our settings in a stack's whole config, without their namespace. */
export function ownSettings(config: Bag): Bag {
  const ours = Object.entries(config).filter(([key]) => key.startsWith(`${PLUGIN}:`));
  return Object.fromEntries(ours.map(([key, value]) => [key.slice(PLUGIN.length + 1), value]));
}

/** Our settings among those that `pulumi config --json` lists. */
export const ownConfig = (listed: Bag): Bag => mapValues(ownSettings(listed), (entry) => child(entry, "value"));
