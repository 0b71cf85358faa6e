import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startIronic } from "../../../tools/lab/ironic";
import { freePort } from "../../../tools/lab/process";
import { REAL_DRIVERS, startRedfish } from "../../../tools/lab/redfish";
import { FAKE, site } from "./support";

let ironic;
beforeAll(async () => {
  ironic = await startIronic(REAL_DRIVERS);
});
afterAll(() => ironic.stop());

async function guardedBmc() {
  const redfish = await startRedfish({ login: { username: "admin", password: "right-password" } });
  onTestFinished(() => redfish.stop());
  const inputs = (password, more = {}) => ({
    bmc: { address: redfish.address(), username: "admin", password, ...more },
    provisionState: "manageable",
  });
  return { redfish, inputs, ...(await site({ ironic })) };
}

test("a wrong password fails with Ironic's reason, and the right one carries on with the same node", async () => {
  const { node: declare, inputs, api, verbs } = await guardedBmc();
  const node = declare();
  await expect(node.up(inputs("wrong-password"))).rejects.toThrow(
    /could not use its BMC: .*(401|credentials|access)/is,
  );
  expect(verbs()).toEqual(["manage"]);
  const { id } = node;
  await node.up(inputs("right-password"));
  expect(await api.node(id)).toMatchObject({ provision_state: "manageable", last_error: null });
});

test("a login that was read from a file works with its line break, and one of several lines is refused", async () => {
  const { node: declare, inputs, api } = await guardedBmc();
  const [node, fromFiles] = [declare(), inputs("right-password\r\n", { username: "\uFEFFadmin\n" })];
  await expect(node.up(inputs("admin\nright-password\n"))).rejects.toThrow(/bmc.password.*several lines/);
  await node.up(fromFiles);
  await node.refresh();
  expect([(await api.node(node.id)).provision_state, await node.diff(fromFiles)]).toEqual(["manageable", []]);
});

test("a failed inspection carries Ironic's last error, and another interface can be chosen", async () => {
  const { node: declare, inputs, api } = await guardedBmc();
  const node = declare();
  // Ironic cannot inspect the emulator's fake systems.
  const error = await node
    .up({ ...inputs("right-password"), inspectInterface: "redfish", inspect: true })
    .catch((thrown) => thrown);
  const failed = await api.node(node.id);
  expect(failed).toMatchObject({ provision_state: "inspect failed", inspect_interface: "redfish" });
  expect(error.message).toContain(`inspection failed: ${failed.last_error}`);
  await node.up({ ...inputs("right-password"), inspectInterface: "no-inspect" });
  expect(await api.node(node.id)).toMatchObject({ provision_state: "manageable", inspect_interface: "no-inspect" });
});

test("rotation proves a right password, and puts the old one back after a wrong one, also on a deployed node", async () => {
  const { redfish, node: declare, deployment, inputs, api, stack, powerActions } = await guardedBmc();
  const node = declare();
  const verified = (password) => inputs(password, { verify: true });
  const bmcAnswers = async () =>
    (await api.request("GET", `/v1/nodes/${node.id}/management/boot_device`)).status === 200;
  await node.up(verified("right-password"));
  await deployment().up({ node: node.id, alreadyDeployed: true });

  await expect(node.up(verified("wrong-password"))).rejects.toThrow(/new credentials.*old credentials were put back/s);
  expect(await bmcAnswers()).toBe(true);
  await redfish.setLogin("admin", "next-password");
  await node.up(verified("next-password"));
  expect(await bmcAnswers()).toBe(true);
  await node.refresh();
  expect(await node.diff(verified("next-password"))).toEqual([]);
  expect(stack.log.join()).not.toMatch(/\w+-password/);
  expect(powerActions()).toEqual([]);
});

test("a dead BMC blocks neither edits to its node nor any other node", async () => {
  const { redfish, node: declare, inputs, api, stack } = await guardedBmc();
  const [managed, unborn, healthy] = [declare(), declare(), declare()];
  const managedInputs = { ...inputs("right-password", { verify: true }), powerState: "off" };
  await managed.up(managedInputs);
  await redfish.stop();
  const nowhere = {
    address: `redfish+http://127.0.0.1:${await freePort()}/redfish/v1/Systems/1`,
    username: "admin",
    password: "unused",
  };
  const results = await stack.run(() =>
    Promise.allSettled([
      unborn.up({ bmc: nowhere }),
      managed.up({ ...managedInputs, extra: { rack: "r9" } }),
      healthy.up(FAKE),
    ]),
  );
  expect(results.map(({ status }) => status)).toEqual(["rejected", "fulfilled", "fulfilled"]);
  expect((await api.node(managed.id)).extra.rack).toBe("r9");
  await unborn.destroy();
  expect(await api.node(unborn.name)).toBeUndefined();
});

test("a BIOS machine on virtual media keeps its boot mode, unless the program gives another", async () => {
  const redfish = await startRedfish({ systems: 2 });
  onTestFinished(() => redfish.stop());
  const { node: declare } = await site({ ironic });
  // One at a time: the emulator's first requests each store the systems, and can undo one another's change.
  for (const { uuid } of redfish.systems)
    await fetch(`${redfish.url}/redfish/v1/Systems/${uuid}`, {
      method: "PATCH",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ Boot: { BootSourceOverrideMode: "Legacy" } }),
    });
  const nodes = [declare(), declare()];
  for (const [at, bootMode] of [undefined, "uefi"].entries()) {
    const bmc = { address: redfish.address(redfish.systems[at].uuid, "redfish-virtualmedia") };
    await nodes[at].up({ bmc, provisionState: "manageable", bootMode });
  }
  expect(nodes.map(({ outputs }) => outputs.bootMode)).toEqual(["bios", "uefi"]);
});
