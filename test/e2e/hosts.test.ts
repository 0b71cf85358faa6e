import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { catalog } from "../../provider/catalog";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { startIronic } from "../../tools/lab/ironic";
import { createProject } from "../../tools/lab/project";
import { lab, unique, uniqueMac } from "../../tools/lab/shared";

const MODULES = { plugin: "pulumi-baremetal", dynamic: "pulumi-baremetal/dynamic" };
const SECRETS = /plain-bmc-password|wrapped-note|plain-user-data|plain-seed-data|plain-file-content/;
const everything = readFileSync(join(__dirname, "../../tools/release/everything.ts"), "utf8");
const under = (host, program = everything) => program.replace('"pulumi-baremetal"', `"${MODULES[host]}"`);

// Not the shared one: with many writers at once, Ironic on SQLite stalls for longer than a time limit below.
let ironic;
let api;
beforeAll(async () => {
  ironic = await startIronic();
  api = ironic.api;
});
const { virsh } = lab.libvirt;
const cleanups = [];
afterAll(() => Promise.allSettled([...cleanups.map((cleanup) => cleanup()), ironic.stop()]));

async function site(host, program = everything) {
  const prefix = unique(host);
  const proxy = await startHttpProxy(ironic.endpoint);
  const project = await createProject({
    program: under(host, program),
    env: { LIBVIRT_DEFAULT_URI: lab.libvirt.uri },
    config: {
      "baremetal:ironicEndpoint": proxy.endpoint,
      prefix,
      macPrefix: uniqueMac().slice(0, -3),
      poolPath: join(lab.libvirt.scratch, prefix),
    },
    ...(host === "dynamic" && { manifest: { plugins: undefined } }),
  });
  cleanups.push(project.remove, () => proxy.stop());
  return { prefix, proxy, project };
}

async function leftOf(prefix) {
  const lists = await Promise.all([
    ...["list", "net-list", "pool-list"].map((list) => virsh(list, "--all", "--name")),
    virsh("secret-list"),
    api.nodes().then((nodes) => nodes.map(({ name }) => name).join("\n")),
  ]);
  return lists.flatMap((list) => list.split(/\s+/)).filter((name) => name.includes(prefix));
}

describe.concurrent("every resource", () => {
  test.for(Object.keys(MODULES))("lives its whole life under the %s host", async (host) => {
    const { prefix, proxy, project } = await site(host);
    const spare = await api.createNode({ name: `${prefix}-spare`, resource_class: prefix }, "available");
    const said = [];
    const note = ({ output }) => said.push(output) && output;

    // The node comes to exist, and then Ironic refuses to go on.
    const refusal = { status: 400, headers: { "content-type": "application/json" }, body: '{"error_message":"no"}' };
    const rule = proxy.inject({ at: ({ json }) => json?.target === "provide", times: Infinity, fault: refusal });
    const failed = await project.attempt("up", "--yes", "--skip-preview", "--continue-on-error");
    expect(note(failed)).toContain("The node is in state, and the next `pulumi up` carries on from here.");
    expect(failed.output).toContain(`adopted node ${prefix}-spare`);
    expect(failed.output).not.toMatch(/^\s+at .*:\d+/m);
    const { uuid } = await api.node(`${prefix}-node`);
    const partial = await project.resources();
    expect(partial.map(({ id }) => id)).toContain(uuid);
    expect(JSON.stringify(partial)).not.toMatch(SECRETS);

    rule.remove();
    project.setConfig({ size: "2GiB" });
    note(await project.up());
    expect(await project.outputs()).toEqual({ nodeId: uuid, provisionState: "active", domainState: "running" });
    const types = (await project.resources()).map(({ type }) => type.split(":").at(-1));
    expect(new Set(types)).toEqual(new Set(catalog.resources.map(({ token }) => token.split(":").at(-1))));
    expect(await virsh("vol-info", `${prefix}.qcow2`, "--pool", `${prefix}-pool`)).toMatch(/Capacity:\s+2.00 GiB/);

    await api.patch(`/v1/nodes/${uuid}`, [{ op: "add", path: "/extra/rack", value: "moved" }]);
    const port = (await api.ports(uuid)).find(({ extra }) => extra.cable);
    await api.patch(`/v1/ports/${port.uuid}`, [{ op: "add", path: "/extra/cable", value: "ignored" }]);
    await api.delete(`/v1/allocations/${prefix}-allocation`);
    note(await project.refresh());
    expect(note(await project.up("--diff"))).toMatch(/\+ 1 created\s+~ 1 updated/);
    expect((await api.node(uuid)).extra.rack).toBe("r1");
    note(await project.preview("--refresh", "--expect-no-changes"));
    expect(JSON.stringify(await project.state())).not.toMatch(SECRETS);

    expect(note(await project.destroy())).toContain(`released node ${prefix}-spare`);
    expect(said.join()).not.toMatch(SECRETS);
    expect((await api.node(spare.uuid)).extra).toEqual({});
    await api.removeNode(spare.uuid);
    expect(await leftOf(prefix)).toEqual([]);
  });

  test("moves from the dynamic host to the plugin, and only its mark changes", async () => {
    const { prefix, proxy, project } = await site("dynamic");
    const libvirtHolds = async () =>
      [
        await virsh("dumpxml", `${prefix}-vm`),
        await virsh("net-dumpxml", `${prefix}-net`),
        await lab.libvirt.inside("sh", "-c", 'stat -c "%n %i %y" "$0"/*', join(lab.libvirt.scratch, prefix)),
      ].map((text) => text.replace(/<metadata>.*<\/metadata>/s, ""));
    const ids = async () => (await project.resources()).map(({ id }) => id).sort();
    await project.up();
    const before = { ids: await ids(), libvirt: await libvirtHolds() };
    proxy.reset();

    project.setProgram(everything);
    project.env.PATH = `${join(__dirname, "../../bin")}:${project.env.PATH}`;
    await project.up();

    expect({ ids: await ids(), libvirt: await libvirtHolds() }).toEqual(before);
    expect((await project.resources()).filter(({ type }) => !type.startsWith("baremetal:"))).toEqual([]);
    const written = proxy.writes.flatMap(({ method, json }) => (method === "PATCH" ? json : [{ path: method }]));
    expect(written.length).toBeGreaterThan(0);
    // Ironic masks the password, so a create cannot see that it is right already, and sends it again as it is.
    expect(written.filter(({ path }) => !/^\/(extra|instance_info)\/pulumi/.test(path))).toEqual([
      { op: "add", path: "/driver_info/ipmi_password", value: "plain-bmc-password" },
    ]);
    await project.destroy();
    expect(await leftOf(prefix)).toEqual([]);
  });
});

describe.concurrent("the dynamic host", () => {
  const program = (body) => `import * as pulumi from "@pulumi/pulumi";
    import { ironic } from "pulumi-baremetal";
    const name = new pulumi.Config().require("prefix");
    ${body}`;

  test("honours customTimeouts, and can destroy what timed out without running the program", async () => {
    const body = `const parent = new pulumi.ComponentResource("test:index:Rack", "rack");
      new ironic.Node(name, { driver: "fake-hardware" }, { parent, customTimeouts: { create: "0m20s" } });`;
    const { prefix, proxy, project } = await site("dynamic", program(body));
    const rule = proxy.inject({ at: ({ json }) => json?.target === "manage", times: Infinity, fault: "503" });
    expect((await project.attempt("up", "--yes", "--skip-preview")).output).toContain("Timed out after 20s");
    const { inputs, urn } = (await project.resources()).find(({ custom }) => custom);
    expect(JSON.parse(inputs.__context).urn).toBe(urn);
    expect(inputs.__provider).toContain('require("pulumi-baremetal/dynamic/host")');
    expect(inputs.__provider).not.toContain(prefix);

    rule.remove();
    await project.destroy();
    expect(await api.node(prefix)).toBeUndefined();
  });

  test.for([
    ["a bad input", 'new ironic.Node(name, { driver: "x", ports: [{ address: "nope" }] });', {}, "ports[0].address"],
    ["bad config", 'new ironic.Node(name, { driver: "x" });', { "baremetal:adopt": "maybe" }, "adopt: "],
    ["an import", 'new ironic.Node(name, {}, { import: "n0" });', {}, "cannot be imported"],
  ])("refuses %s in preview", async ([, body, config, message]) => {
    const { project } = await site("dynamic", program(body));
    project.setConfig(config);
    const { code, output } = await project.attempt("preview");
    expect(output).toContain(message);
    expect(output).not.toMatch(/^\s+at .*:\d+/m);
    expect(code).not.toBe(0);
  });
});
