import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { ensureDebianIronic } from "../../tools/lab/debian";
import { createStack } from "../../tools/lab/handlers";
import { IMAGES } from "../../tools/lab/images";
import { type Ironic, startIronic } from "../../tools/lab/ironic";
import { CHECKOUT } from "../../tools/lab/paths";
import { run } from "../../tools/lab/process";
import { startRedfish } from "../../tools/lab/redfish";
import { uniqueMac } from "../../tools/lab/shared";

const basicAuth = { username: "ironic", password: "old-secret" };
const stack = createStack();
let ironic: Ironic;

beforeAll(async () => {
  ironic = await startIronic({ bin: await ensureDebianIronic(), basicAuth, hardware: ["ipmi", "redfish"] });
  stack.env = { IRONIC_ENDPOINT: ironic.endpoint, IRONIC_USERNAME: "ironic", IRONIC_PASSWORD: basicAuth.password };
});
afterAll(() => ironic?.stop());

const command = (...args: string[]) => run(join(CHECKOUT, "bin/pulumi-baremetal"), args, { env: stack.env });

test("Debian's Ironic takes a node from nothing to deployed, and back", async () => {
  const [node, deployment, allocation] = ["Node", "Deployment", "Allocation"].map((kind) =>
    stack.resource(`ironic:${kind}`),
  );
  const nodeInputs = {
    driver: "fake-hardware",
    driverInfo: { ipmi_password: "bmc-secret" },
    resourceClass: "old",
    traits: ["CUSTOM_OLD"],
    bootMode: "uefi",
    rootDevice: { size: ">= 10" },
    inspect: true,
    powerState: "on",
    portGroups: [{ name: "old-bond" }],
    ports: [{ address: uniqueMac() }, { address: uniqueMac(), portGroup: "old-bond" }],
  };
  await node.up(nodeInputs);
  await allocation.up({ resourceClass: "old" });
  const image = { source: `${IMAGES}/os.qcow2`, checksum: "ab".repeat(32) };
  const deploymentInputs = { node: node.id, image, userData: "#cloud-config\n" };
  await deployment.up(deploymentInputs);
  expect((await ironic.api.node(node.id)).provision_state).toBe("active");

  await Promise.all([node.refresh(), deployment.refresh()]);
  expect([await node.diff(nodeInputs), await deployment.diff(deploymentInputs)]).toEqual([[], []]);
  expect(await command("status")).toContain(stack.owner);
  expect(JSON.parse(await command("import-file", "--include-owned")).resources).toHaveLength(6);

  for (const resource of [deployment, allocation, node]) await resource.destroy();
  expect(await ironic.api.nodes()).toEqual([]);
});

test("a bond moves to another physical network, though a port group has none of its own there", async () => {
  const [node, macs] = [stack.resource("ironic:Node"), [uniqueMac(), uniqueMac()]];
  for (const physicalNetwork of ["a", "b"]) {
    const ports = macs.map((address) => ({ address, portGroup: "moving", physicalNetwork }));
    await node.up({ driver: "fake-hardware", provisionState: "enroll", portGroups: [{ name: "moving" }], ports });
  }
  const moved = { physical_network: "b", portgroup_uuid: expect.any(String) };
  expect(await ironic.api.ports(node.id)).toMatchObject([moved, moved]);
  await node.destroy();
});

test("a Redfish BMC works there, though its scheme implies an interface that came later", async () => {
  const redfish = await startRedfish({ login: basicAuth });
  onTestFinished(redfish.stop);
  const node = stack.resource("ironic:Node");
  await node.up({
    bmc: { address: redfish.address(undefined, "redfish-virtualmedia"), ...basicAuth },
    provisionState: "manageable",
  });
  expect(await ironic.api.node(node.id)).toMatchObject({ driver: "redfish", provision_state: "manageable" });
  await node.destroy();
});

test("an input that it lacks is refused with the version needed", async () => {
  const creating = stack.resource("ironic:Node").up({ driver: "fake-hardware", disablePowerOff: true });
  await expect(creating).rejects.toThrow(/disablePowerOff needs Ironic API 1.95, and this Ironic serves up to 1.82/);
});

test("doctor reports its version", async () => {
  expect(await command("doctor")).toContain("Ironic API 1.82");
});
