import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type HttpProxy, startHttpProxy } from "../../tools/lab/http-proxy";
import { IMAGES } from "../../tools/lab/images";
import { CHECKOUT } from "../../tools/lab/paths";
import { run } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { lab, unique, uniqueMac } from "../../tools/lab/shared";
import { deployByHand, importFleet } from "../../tools/release/imported-fleet";

const { api } = lab.ironic;
const COMMAND = join(CHECKOUT, "bin/pulumi-baremetal");

async function project(options: Parameters<typeof createProject>[0]) {
  const created = await createProject(options);
  onTestFinished(created.remove);
  return created;
}

/** Imports what `import-file` lists, and makes the generated code the program. */
async function importAll(env: Record<string, string>, ...filters: string[]) {
  const stack = await project({ env });
  await run(COMMAND, ["import-file", "--out", "fleet.json", ...filters], { cwd: stack.dir, env });
  await stack.pulumi(
    "import",
    "--file",
    "fleet.json",
    "--out",
    "fleet.ts",
    "--yes",
    "--skip-preview",
    "--protect=false",
  );
  stack.setProgram(stack.read("fleet.ts"));
  return stack;
}

describe("twenty nodes made by hand", () => {
  // Generated code must cope with names that cannot be variables.
  const prefix = unique("1.fleet");
  const STATES = ["active", "available", "manageable", "enroll"] as const;
  const machines = Array.from({ length: 20 }, (_, index) => {
    const state = STATES[index % STATES.length];
    const image = { image_source: `${IMAGES}/os.qcow2`, image_checksum: "ab".repeat(32) };
    const fields = {
      name: `${prefix}-${index}`,
      driver: "fake-hardware",
      driver_info: { ipmi_address: `bmc-${index}.example`, ipmi_username: "admin", ipmi_password: "by-hand" },
      properties: { cpus: 8 },
      ...(state === "active" && { instance_info: image }),
    };
    return { state, fields, mac: uniqueMac() };
  });
  const names = machines.map(({ fields }) => fields.name);
  let proxy: HttpProxy;

  const physical = () => proxy.writes.filter(({ path }) => /\/(states|management)\//.test(path));
  const states = async () => (await Promise.all(names.map(api.node))).map((node) => node.provision_state);

  beforeAll(async () => {
    proxy = await startHttpProxy(lab.ironic.endpoint);
    await Promise.all(
      machines.map(async ({ state, fields, mac }) => {
        const { uuid } = await api.createNode(fields, state);
        await api.post("/v1/ports", { node_uuid: uuid, address: mac });
      }),
    );
    await api.post("/v1/portgroups", { node_uuid: (await api.node(names[2])).uuid, name: `${prefix}-bond` });
  });
  afterAll(async () => {
    await proxy?.stop();
    await Promise.all(names.map(api.removeNode));
  });

  test("come under a stack by being declared in an inventory, and stay when it is destroyed", async () => {
    proxy.reset();
    const nodes = machines.map(({ fields, mac }) => ({ ...fields, ports: [{ address: mac }] }));
    const stack = await project({
      example: "inventory",
      env: { IRONIC_ENDPOINT: proxy.endpoint },
      files: { "nodes.json": JSON.stringify({ nodes }) },
      config: { file: "nodes.json" },
    });
    await stack.up();
    expect(await stack.resources()).toHaveLength(25);
    expect(JSON.stringify(await stack.state())).not.toContain("by-hand");
    await stack.preview("--expect-no-changes");
    await stack.destroy();
    expect(physical()).toEqual([]);
    expect(await states()).toEqual(machines.map(({ state }) => state));
  });

  test("come under a stack by import-file, with no write at all", async () => {
    proxy.reset();
    const stack = await importAll({ IRONIC_ENDPOINT: proxy.endpoint }, "--name", `${prefix}-*`);
    const types = (await stack.resources()).map(({ type }) => type.split(":").pop());
    const count = (kind: string) => types.filter((type) => type === kind).length;
    expect(["Node", "Port", "PortGroup", "Deployment"].map(count)).toEqual([20, 20, 1, 5]);
    await stack.preview("--expect-no-changes");
    expect(proxy.writes).toEqual([]);
  });
});

test("one destroy removes an imported fleet, one resource at a time", async () => {
  const prefix = unique("imported");
  const names = ["single", "fleet-0", "fleet-1"].map((name) => `${prefix}-${name}`);
  onTestFinished(async () => void (await Promise.all(names.map(api.removeNode))));
  await deployByHand(api, names, uniqueMac);
  const stack = await project({ env: lab.env });
  await stack.cli("import-file", "ironic", "--name", `${prefix}-fleet-*`, "--out", "fleet.json");
  await importFleet(stack, "fleet.json", names.slice(0, 1));
  await stack.destroy("--parallel", "1");
  expect(await Promise.all(names.map(api.node))).toEqual([undefined, undefined, undefined]);
});

test("a libvirt host comes under a stack by import-file", async () => {
  const { virsh, scratch, uri } = lab.libvirt;
  const name = unique("handmade");
  const definition = await project({
    files: {
      "domain.xml": `<domain type="qemu"><name>${name}</name><memory unit="MiB">64</memory><os><type>hvm</type></os>
        <devices><disk type="volume"><source pool="${name}" volume="${name}"/><target dev="vda"/></disk></devices></domain>`,
    },
  });
  await virsh("pool-define-as", name, "dir", "--target", join(scratch, name));
  await virsh("pool-start", name, "--build");
  await virsh("vol-create-as", name, name, "1M");
  await virsh("define", join(definition.dir, "domain.xml"));
  onTestFinished(async () => {
    for (const verb of ["undefine", "pool-destroy", "pool-undefine"]) await virsh(verb, name);
  });

  const stack = await importAll({ LIBVIRT_DEFAULT_URI: uri }, "--name", name);
  const types = (await stack.resources()).map(({ type }) => type.split(":").pop());
  expect(types.sort()).toEqual(["Domain", "Pool", "Volume"]);
  await stack.preview("--expect-no-changes");
});

test("examples/inventory enrols and deploys the hosts of its own file", async () => {
  const stack = await project({ example: "inventory", env: lab.env });
  // The file's names and MACs are fixed, and the lab is shared.
  const prefix = unique("inventory");
  stack.write(
    "hosts.yaml",
    stack
      .read("hosts.yaml")
      .replace(/^inventory/gm, prefix)
      .replace(/52:54:\S+/g, uniqueMac),
  );
  await stack.up();
  const { fleet } = await stack.outputs();
  expect(fleet.map(({ role }) => role)).toEqual(["database", "spare"]);
  expect(await Promise.all(fleet.map(({ uuid }) => api.node(uuid)))).toMatchObject([
    { provision_state: "active", properties: { memory_mb: 16384 } },
    { provision_state: "available" },
  ]);
  await stack.destroy();
  expect(await api.node(fleet[0].uuid)).toBeUndefined();
});
