// What Ironic's verbs do at a Redfish BMC. The machines run live ISOs, which need no agent.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { IMAGES } from "../../../tools/lab/images";
import { startIronic } from "../../../tools/lab/ironic";
import { REAL_DRIVERS, startRedfish } from "../../../tools/lab/redfish";
import { IMAGE, site } from "../../integration/ironic/support";

let ironic;
beforeAll(async () => {
  const conductor = { deploy_kernel: `${IMAGES}/kernel`, deploy_ramdisk: `${IMAGES}/ramdisk`, automated_clean: false };
  const deploy = { ramdisk_image_download_source: "http" };
  ironic = await startIronic({ ...REAL_DRIVERS, config: { ...REAL_DRIVERS.config, conductor, deploy } });
});
afterAll(() => ironic?.stop());

const [ONE, TWO] = [`${IMAGES}/one.iso`, `${IMAGES}/two.iso`];

async function machine() {
  const redfish = await startRedfish();
  onTestFinished(() => redfish.stop());
  const context = await site({ ironic });
  const system = `${redfish.url}/redfish/v1/Systems/${redfish.systems[0].uuid}`;
  const ask = async (path) => (await fetch(system + path)).json();
  const insert = (Image) =>
    fetch(`${system}/VirtualMedia/Cd/Actions/VirtualMedia.InsertMedia`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ Image, Inserted: true }),
    });
  return {
    ...context,
    node: context.node(),
    deployment: context.deployment(),
    bmc: { address: redfish.address(undefined, "redfish-virtualmedia"), username: "admin", password: "unused" },
    insert,
    inserted: async () => (await ask("/VirtualMedia/Cd")).Image,
    secureBoot: async () => (await ask("/SecureBoot")).SecureBootEnable,
  };
}

test("recording a machine that runs from an ISO leaves the ISO in", async () => {
  const { node, deployment, bmc, insert, inserted, verbs } = await machine();
  await insert(ONE);
  await node.up({ bmc, deployInterface: "direct", alreadyDeployed: true });
  const inputs = { node: node.id, alreadyDeployed: true };
  await expect(deployment.up(inputs)).rejects.toThrow(`Ironic would eject ${ONE}`);
  await deployment.up({ ...inputs, liveIso: ONE });
  expect([verbs(), await inserted()]).toEqual([["manage", "adopt"], ONE]);
});

test("a machine is not recorded with a bootMode that Ironic would reboot it into", async () => {
  const { node, deployment, bmc, verbs } = await machine();
  await node.up({ bmc, bootMode: "bios", alreadyDeployed: true });
  const inputs = { node: node.id, alreadyDeployed: true };
  await expect(deployment.up(inputs)).rejects.toThrow("it boots in uefi mode, and Ironic would reboot it into bios");
  await node.up({ bmc, bootMode: "uefi", alreadyDeployed: true });
  await deployment.up(inputs);
  expect(verbs()).toEqual(["manage", "adopt"]);
});

test("a re-image boots a new ISO and turns secure boot off, and an undeploy says that the site does not clean", async () => {
  const { node, deployment, bmc, inserted, secureBoot } = await machine();
  await node.up({ bmc, bootMode: "uefi-secure" });
  await deployment.up({ node: node.id, liveIso: ONE });
  expect([await inserted(), await secureBoot()]).toEqual([ONE, true]);
  await node.up({ bmc, bootMode: "uefi" });
  await deployment.up({ node: node.id, liveIso: TWO, onChange: "rebuild" });
  expect([await inserted(), await secureBoot()]).toEqual([TWO, false]);
  await deployment.destroy();
  expect(deployment.messages.join()).toContain("no cleaning step ran, as this site does not clean, so the data stays");
}, 600_000);

test("a machine that ran a disk image boots a live ISO after its re-image", async () => {
  const { node, deployment, bmc, inserted } = await machine();
  await node.up({ bmc, deployInterface: "direct", alreadyDeployed: true });
  await deployment.up({ node: node.id, image: IMAGE, alreadyDeployed: true });
  await deployment.up({ node: node.id, liveIso: ONE, onChange: "rebuild" });
  expect(await inserted()).toBe(ONE);
}, 600_000);
