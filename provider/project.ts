// What the SDK and `init` both need to know of a user's Pulumi project.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Bag, child } from "./core/runtime/values";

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

/** Our settings among those that `pulumi config --json` lists. */
export function ownConfig(listed: Bag): Bag {
  const ours = Object.entries(listed).filter(([key]) => key.startsWith(`${PLUGIN}:`));
  return Object.fromEntries(ours.map(([key, entry]) => [key.slice(PLUGIN.length + 1), child(entry, "value")]));
}
