import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { startIronic } from "../../tools/lab/ironic";
import { startLibvirt } from "../../tools/lab/libvirt";
import { freePort } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";

// Servers of its own, so that "empty" can mean empty.
let ironic;
let libvirt;
let proxy;
beforeAll(async () => {
  [ironic, libvirt] = await Promise.all([startIronic(), startLibvirt()]);
  proxy = await startHttpProxy(ironic.endpoint);
});
afterAll(() => Promise.all([proxy.stop(), ironic.stop(), libvirt.stop()]));

async function project(options) {
  const created = await createProject({
    env: { IRONIC_ENDPOINT: proxy.endpoint, LIBVIRT_DEFAULT_URI: libvirt.uri },
    ...options,
  });
  onTestFinished(created.remove);
  proxy.reset();
  return created;
}

const accepted = (target) => proxy.writes.filter(({ json, status }) => json?.target === target && status === 202);
const idsIn = async (stack) => (await stack.resources()).map(({ urn, id }) => `${urn} ${id}`).sort();

test("examples/cluster goes up, stays put, is found again without its state, and leaves nothing", async () => {
  const stack = await project({ example: "cluster", config: { poolPath: join(libvirt.scratch, "cluster") } });
  await stack.up();
  expect((await stack.outputs()).hostStates).toEqual(["active", "active", "active"]);
  expect((await libvirt.virsh("list", "--name")).split("\n").sort()).toEqual(["vm-0", "vm-1", "vm-2"]);
  const ids = await idsIn(stack);
  expect(ids).toHaveLength(16);

  const requests = proxy.requests.length;
  await stack.up("--expect-no-changes");
  expect(proxy.requests).toHaveLength(requests);
  await stack.refresh("--expect-no-changes");
  await stack.preview("--expect-no-changes");

  await stack.forgetState();
  const writes = proxy.writes.length;
  expect((await stack.preview()).output.split("Diagnostics:")[1].match(/will adopt/g)).toHaveLength(16);
  expect(proxy.writes).toHaveLength(writes);
  await stack.up();
  expect(await idsIn(stack)).toEqual(ids);
  expect([accepted("active").length, accepted("provide").length, accepted("inspect").length]).toEqual([3, 3, 3]);

  await stack.destroy();
  expect([await ironic.api.nodes(), await ironic.api.ports()]).toEqual([[], []]);
  for (const command of ["list", "pool-list"]) expect(await libvirt.virsh(command, "--all", "--name")).toBe("");
});

test("a node, a port and a domain made by hand are imported, and the preview after each is empty", async () => {
  const node = await ironic.api.createNode({ name: "by-hand", properties: { cpus: 4 } }, "available");
  await ironic.api.post("/v1/ports", { node_uuid: node.uuid, address: "52:54:00:00:00:01" });
  const stack = await project();
  stack.write(
    "domain.xml",
    "<domain type='qemu'><name>by-hand</name><memory unit='MiB'>64</memory><os><type>hvm</type></os></domain>",
  );
  await libvirt.virsh("define", join(stack.dir, "domain.xml"));

  let program = 'import { ironic, libvirt } from "pulumi-baremetal";\n';
  for (const [type, id, args] of [
    ["ironic:Node", "by-hand", { name: "by-hand", driver: "fake-hardware", properties: { cpus: 4 } }],
    ["ironic:Port", "52-54-00-00-00-01", { node: "by-hand", address: "52:54:00:00:00:01" }],
    ["libvirt:Domain", "by-hand", { name: "by-hand", memory: "64MiB" }],
  ]) {
    await stack.import(`baremetal:${type}`, "n0", id, "--protect=false");
    program += `new ${type.replace(":", ".")}("n0", ${JSON.stringify(args)});\n`;
    stack.setProgram(program);
    await stack.preview("--expect-no-changes");
  }
  expect(proxy.writes).toEqual([]);
  await stack.destroy();
  expect([await ironic.api.nodes(), await libvirt.virsh("list", "--all", "--name")]).toEqual([[], ""]);
});

test("bad input fails in preview and names the property, and a server that is down loses nothing", async () => {
  const header = 'import { ironic, libvirt } from "pulumi-baremetal";\n';
  const good = `${header}new ironic.Node("kept", { driver: "fake-hardware", provisionState: "enroll" });\n`;
  const stack = await project({ program: good });
  await stack.up();
  for (const [line, expected] of [
    [
      'new ironic.Node("a", { driver: "ipmi", ports: [{ address: "52:54:00" }], drivr: 1 })',
      [/ports\[0\]\.address.*is not a MAC/, /drivr.*did you mean "driver"/],
    ],
    ['new libvirt.Volume("b", { pool: "p", size: "20 parsecs" })', [/size.*"20 parsecs" is not a size/]],
  ]) {
    stack.setProgram(good + line);
    const { code, output } = await stack.attempt("preview");
    expect(code).not.toBe(0);
    for (const pattern of expected) expect(output).toMatch(pattern);
  }

  for (const endpoint of [undefined, `http://127.0.0.1:${await freePort()}`]) {
    stack.env.IRONIC_ENDPOINT = endpoint;
    const { code, output } = await stack.attempt("refresh", "--yes", "--skip-preview");
    expect(code).not.toBe(0);
    expect(output).toContain("ironicEndpoint");
    expect(output).not.toMatch(/^\s+at /m);
  }
  expect(await stack.resources()).toHaveLength(1);
  stack.env.IRONIC_ENDPOINT = ironic.endpoint;
  await stack.destroy();
});

test("customTimeouts ends a wait with the node in state, and ignoreChanges and the detailed diff work", async () => {
  const program = (rack, row, options) => `
    import { ironic } from "pulumi-baremetal";
    new ironic.Node("timed", { driver: "fake-hardware", extra: { rack: "${rack}", row: "${row}" } }, ${options});`;
  const stack = await project({ program: program("r1", "a", '{ customTimeouts: { create: "8s" } }') });
  const stall = proxy.inject({ at: ({ json }) => json?.target === "provide", fault: "503", times: Infinity });
  expect((await stack.attempt("up", "--yes", "--skip-preview")).output).toMatch(/Timed out after 8s/);
  expect(await stack.resources()).toMatchObject([
    { id: (await ironic.api.node("timed")).uuid, initErrors: [expect.any(String)] },
  ]);
  stall.remove();

  stack.setProgram(program("r2", "b", '{ ignoreChanges: ["extra.row"] }'));
  const { output } = await stack.up("--diff");
  expect(output).toMatch(/rack: "r1" => "r2"/);
  expect(await ironic.api.node("timed")).toMatchObject({
    provision_state: "available",
    extra: { rack: "r2", row: "a" },
  });
  await stack.destroy();
});
