// Without this check, a program that skipped `pulumi-baremetal init` has Pulumi try to download the plugin, and fails
// with a download error. The plugin is inside this package, where Pulumi does not look by itself.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { RunError } from "@pulumi/pulumi";
import { child } from "../provider/core/runtime/values";
import { EXECUTABLE, findManifest, PLUGIN, pluginIndex } from "../provider/project";
import { requireEngineLink } from "./engine-link";

let checked = false;

function isDeclared(path: string): boolean {
  const { parseDocument } = require("yaml") as typeof import("yaml");
  const manifest: unknown = parseDocument(readFileSync(path, "utf8")).toJS();
  return pluginIndex(manifest) >= 0 || child(child(manifest, "packages"), PLUGIN) !== undefined;
}

function isOnMachine({ PATH = "", PULUMI_HOME, PULUMI_DEBUG_PROVIDERS = "" }: NodeJS.ProcessEnv): boolean {
  const installed = join(PULUMI_HOME || join(homedir(), ".pulumi"), "plugins");
  return (
    PULUMI_DEBUG_PROVIDERS.split(",").some((entry) => entry.trim().startsWith(`${PLUGIN}:`)) ||
    PATH.split(delimiter).some((folder) => existsSync(join(folder, EXECUTABLE))) ||
    (existsSync(installed) && readdirSync(installed).some((name) => /^resource-baremetal(-v\d|$)/.test(name)))
  );
}

/** Stops a program whose plugin Pulumi would not find. */
export function requirePlugin(): void {
  requireEngineLink();
  if (checked) return;
  // Under mocks there is no plugin, and an inline program of the Automation API cannot see its project.
  const runByPulumi = /[\\/]cmd[\\/]run([\\/]index\.js)?$/.test(process.argv[1] ?? "");
  const manifest = runByPulumi ? findManifest(process.cwd()) : undefined;
  if (manifest && !isDeclared(manifest) && !isOnMachine(process.env)) {
    throw new RunError(
      `Pulumi does not know where the ${PLUGIN} plugin is. Run \`npx pulumi-baremetal init\` to add it to ${manifest}.`,
    );
  }
  checked = true;
}
