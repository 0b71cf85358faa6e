import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createStack } from "../../tools/lab/handlers";
import { startIronicWithTenants } from "../../tools/lab/ironic-tenants";
import { startRedfish } from "../../tools/lab/redfish";

let ironic;
beforeAll(async () => {
  ironic = await startIronicWithTenants({ hardware: ["redfish"] });
});
afterAll(() => ironic?.stop());

test("a project's admin enrols a node by its BMC, its member rotates the password, and a stranger drops nothing", async () => {
  const redfish = await startRedfish({ login: { username: "admin", password: "first-password" } });
  onTestFinished(redfish.stop);
  const stack = createStack({ ironicEndpoint: ironic.endpoint });
  const as = (login) =>
    Object.assign(stack, { env: { OS_TOKEN: ironic.logins[login].token, OS_AUTH_URL: ironic.keystone.url } });
  const node = stack.resource("ironic:Node");
  const inputs = (password) => ({
    bmc: { address: redfish.address(), username: "admin", password, verify: true },
    ports: [{ address: redfish.systems[0].mac }],
    provisionState: "manageable",
  });

  // The login may not read the driver, and this site lacks two of the interfaces that the scheme implies.
  as("ownerAdmin");
  await node.up(inputs("first-password"));
  expect(await ironic.api.node(node.id)).toMatchObject({
    provision_state: "manageable",
    boot_interface: "ipxe",
    raid_interface: "no-raid",
    firmware_interface: "no-firmware",
  });

  as("ownerMember");
  await redfish.setLogin("admin", "second-password");
  await node.up(inputs("second-password"));
  expect(node.messages.join()).toMatch(/bmc.verify cannot try them.*baremetal:node:get_boot_device/);
  expect((await ironic.api.request("GET", `/v1/nodes/${node.id}/management/boot_device`)).status).toBe(200);

  as("strangerAdmin");
  await expect(node.refresh()).rejects.toThrow(/stays in state/);
  as("ownerAdmin");
  await node.destroy();
  expect(await ironic.api.node(node.name)).toBeUndefined();
});
