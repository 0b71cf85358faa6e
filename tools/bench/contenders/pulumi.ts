import { chmodSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { type Env, tempFolder } from "../../lab/process";
import { createProject, type ProjectOptions } from "../../lab/project";
import { type Host, IMAGE, type Job, type Site } from "../site";
import { pluginUsage } from "../usage";

/** What docs/performance.md recommends for a fleet. The engine's floor gets the same. */
const FLEET_FLAGS = ["--parallel", "1000"];
const FLEET_ENV = { PULUMI_SKIP_CHECKPOINTS: "true" };

export const program = (hosts: Host[], { enrolled, undeployed, oneByOne }: Job = {}) => `
  import { ironic } from "pulumi-baremetal";
  let previous = [];
  for (const { name, mac } of ${JSON.stringify(hosts)}) {
    const node = ${!enrolled}
      ? new ironic.Node(name, { driver: "fake-hardware", ports: [{ address: mac }] }, { dependsOn: previous }).id
      : name;
    if (${undeployed}) continue;
    const deployment = new ironic.Deployment(name, { node, image: ${JSON.stringify(IMAGE)} });
    if (${oneByOne}) previous = [deployment];
  }`;

export type Stack = Awaited<ReturnType<typeof stackOf>>;

async function stackOf(options: ProjectOptions) {
  const project = await createProject(options);
  /** Resolves to what the plugin used. */
  async function pulumi(...args: string[]) {
    const { pid, done } = project.spawn(...args, ...FLEET_FLAGS);
    const usage = await pluginUsage(pid, done);
    const { code, output } = await done;
    if (code !== 0) throw new Error(`pulumi ${args[0]} exited with ${code}:\n${output.slice(-4000)}`);
    return usage;
  }
  const apply = (verb: string, ...args: string[]) => pulumi(verb, "--yes", "--skip-preview", ...args);
  return { project, pulumi, apply, up: () => apply("up"), down: () => apply("destroy") };
}

export function ours({ proxy, hosts }: Site, job: Job = {}, env: Env = FLEET_ENV): Promise<Stack> {
  return stackOf({ program: program(hosts, job), env: { ...env, IRONIC_ENDPOINT: proxy.endpoint } });
}

/** With Pulumi's default, which writes the whole state before and after every step. */
export const oursWithCheckpoints = (site: Site) => ours(site, {}, {});

/** As a user types it: with Pulumi's checkpoints, its `--parallel` and its preview. `command` is Pulumi's or our `apply`. */
export const oursByDefault = (command: "pulumi" | "apply") => async (site: Site) => {
  const { project } = await ours(site, {}, {});
  async function apply(...flags: string[]) {
    const { code, output } = await project.cli("apply", "--yes", ...flags);
    if (code !== 0) throw new Error(`apply exited with ${code}:\n${output.slice(-4000)}`);
  }
  return command === "apply"
    ? { up: () => apply(), down: () => apply("--destroy") }
    : { up: () => project.pulumi("up", "--yes"), down: () => project.pulumi("destroy", "--yes") };
};

/** The same program and SDK, with a plugin that does nothing in place of ours. */
export function engineAlone(hosts: Host[], job: Job = {}): Promise<Stack> {
  const { path } = tempFolder("idle-plugin");
  const outfile = join(path, "pulumi-resource-baremetal");
  const entryPoints = [join(__dirname, "idle-plugin.ts")];
  buildSync({ entryPoints, outfile, bundle: true, platform: "node", banner: { js: "#!/usr/bin/env node" } });
  chmodSync(outfile, 0o755);
  const manifest = { plugins: { providers: [{ name: "baremetal", path }] } };
  return stackOf({ program: program(hosts, job), env: FLEET_ENV, manifest });
}
