import { expect } from "vitest";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { IMAGES } from "../../tools/lab/images";
import { createProject } from "../../tools/lab/project";
import { lab, unique } from "../../tools/lab/shared";

const { api } = lab.ironic;
const PRELUDE = `
  const image = (n) => ({ source: "${IMAGES.replace("//", "//me:canary@")}/" + n, checksum: String(n).repeat(64) });
  const machine = (name, { as = name, node = {}, args = {}, options = {} } = {}) => {
    const { id } = new ironic.Node(as, { name: prefix + name, driver: "fake-hardware" }, node);
    return new ironic.Deployment(as, { node: id, image: image(1), userData: "canary", ...args }, options);
  };`;

/** A stack whose machines a, b and so on run already. */
export async function fleet({ onTestFinished }, names, module = "pulumi-baremetal") {
  const prefix = `${unique("plan")}-`;
  const proxy = await startHttpProxy(lab.ironic.endpoint);
  const project = await createProject({
    env: { LIBVIRT_DEFAULT_URI: lab.libvirt.uri },
    config: { "baremetal:ironicEndpoint": proxy.endpoint },
  });
  onTestFinished(async () => {
    await proxy.stop();
    for (const name of names) await api.removeNode(prefix + name);
    project.remove();
  });
  const declare = (text) =>
    project.setProgram(`import { ironic, libvirt } from "${module}"; const prefix = "${prefix}"; ${PRELUDE} ${text}`);
  declare(names.map((name) => `machine("${name}");`).join(""));
  await project.up();

  /** Saves plan.json, and resolves to its harm. */
  async function plan(...flags) {
    const from = proxy.requests.length;
    const { code, stdout, output } = await project.cli("plan", "--json", "--out", "plan.json", ...flags);
    expect(code, output).toBe(0);
    expect(output + project.read("plan.json")).not.toContain("canary");
    expect(proxy.requests.slice(from).filter(({ method }) => method !== "GET")).toEqual([]);
    const harmful = JSON.parse(stdout).effects.filter(({ harm }) => harm !== "none");
    return harmful.map(({ action, object }) => `${action} ${object.name.replace(prefix, "")}`);
  }
  const attempt = (command, ...flags) => project.attempt(command, "--yes", "--skip-preview", ...flags);
  const states = async () =>
    (await Promise.all(names.map((name) => api.node(prefix + name)))).map((node) => node?.provision_state);
  const urn = (type, name) => `urn:pulumi:dev::${project.name}::baremetal:ironic:${type}::${name}`;
  return { prefix, project, proxy, declare, plan, attempt, states, urn };
}
