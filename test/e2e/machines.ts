// A stack of machines and volumes under either host, for the tests of what the engine asks a provider to delete.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { IMAGES } from "../../tools/lab/images";
import { CHECKOUT } from "../../tools/lab/paths";
import { which } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { lab, unique } from "../../tools/lab/shared";

export const HOSTS = ["plugin", "dynamic"];

const { api } = lab.ironic;
const { virsh } = lab.libvirt;

const prelude = (host, prefix) => `
  import * as pulumi from "@pulumi/pulumi";
  import * as plugin from "pulumi-baremetal";
  import { ironic, libvirt } from "pulumi-baremetal${host === "dynamic" ? "/dynamic" : ""}";
  const prefix = "${prefix}";
  const image = (n) => ({ source: "${IMAGES}/" + n });
  const machine = (name, { as = name, args = {}, options = {} } = {}) => {
    const { id } = new ironic.Node(as, { name: prefix + name, driver: "fake-hardware" }, options);
    return new ironic.Deployment(as, { node: id, image: image(1), ...args }, options);
  };
  let pool;
  const volume = (as, args = {}, options = {}) => {
    pool ??= new libvirt.Pool("pool", { name: prefix + "pool", path: "${join(lab.libvirt.scratch, prefix)}" });
    return new libvirt.Volume(as, { pool: pool.name, size: "1MiB", format: "raw", ...args }, options);
  };
  /** A resource of another provider, which fails when told to, and is replaced when its version changes. */
  const foreign = ({ fails = false, version = 1, first = false } = {}) =>
    new pulumi.dynamic.Resource({
      diff: async (_, olds, news) => ({ changes: olds.version !== news.version, replaces: olds.version !== news.version ? ["version"] : [] }),
      create: async (inputs) => { if (inputs.fails) throw new Error("theirs failed"); return { id: "v" + inputs.version, outs: inputs }; },
    }, "foreign", { fails, version }, { deleteBeforeReplace: first });`;

/** Runs `program` once, unless it is empty. */
export async function stackOf({ onTestFinished }, host, program, config = {}) {
  const prefix = `${unique(host)}-`;
  const proxy = await startHttpProxy(lab.ironic.endpoint);
  const project = await createProject({
    env: { LIBVIRT_DEFAULT_URI: lab.libvirt.uri },
    config: { "baremetal:ironicEndpoint": proxy.endpoint, ...config },
  });
  const nodes = async () => (await api.nodes()).filter(({ name }) => name?.startsWith(prefix));
  const inLibvirt = async (list) =>
    (await virsh(list, "--all", "--name")).split(/\s+/).filter((name) => name.startsWith(prefix));
  onTestFinished(async () => {
    await proxy.stop();
    for (const { uuid } of await nodes()) await api.removeNode(uuid);
    project.remove();
  });
  const declare = (text) => project.setProgram(`${prelude(host, prefix)}\n${text}`);
  declare(program);
  if (program) await project.up();
  proxy.reset();

  /** Runs a command that must fail, and gives what it printed. */
  async function refused(command, ...flags) {
    const unasked = command === "preview" ? [] : ["--yes", "--skip-preview"];
    const { code, output } = await project.attempt(command, ...unasked, ...flags);
    expect(code, output).not.toBe(0);
    expect(output).not.toMatch(/^\s+at .*(baremetal|dynamic\.js).*:\d+/m);
    return output;
  }

  /** Puts a shell script between the engine and the provider. `script` gets the line that starts the provider. */
  function launchThrough(script) {
    const [bin, shell] = [join(CHECKOUT, "bin"), join(project.dir, "shell")];
    const name = `pulumi-resource-${host === "dynamic" ? "pulumi-nodejs" : "baremetal"}`;
    const launcher = which(name, [bin, ...project.env.PATH.split(":")]);
    project.write(`shell/${name}`, `#!/bin/sh\n${script(`"${launcher}" "$@"`)}\n`);
    chmodSync(join(shell, name), 0o755);
    project.env.PATH = `${shell}:${project.env.PATH}`;
    project.write("Pulumi.yaml", project.read("Pulumi.yaml").replace(bin, shell));
  }

  const typePrefix = host === "dynamic" ? "pulumi-nodejs:dynamic/baremetal/" : "baremetal:";
  const inPool = (script, name) => lab.libvirt.inside("sh", "-c", script, join(lab.libvirt.scratch, prefix, name));
  return {
    prefix,
    project,
    proxy,
    declare,
    refused,
    inLibvirt,
    launchThrough,
    urn: (type, name) => `urn:pulumi:dev::${project.name}::${typePrefix}${type}::${name}`,
    /** Each of the stack's nodes with its provision state. */
    states: async () =>
      Object.fromEntries(
        (await nodes()).map(({ name, provision_state }) => [name.slice(prefix.length), provision_state]),
      ),
    /** The provision verbs that Ironic has accepted since the first `up`. */
    verbs: () => proxy.writes.flatMap(({ json, status }) => (status === 202 ? json.target : [])),
    writeData: (name) => inPool('printf data | dd of="$0" conv=notrunc status=none', name),
    hasData: async (name) => (await inPool('head -c 4 "$0" || true', name)) === "data",
  };
}
