import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createStack } from "../../../tools/lab/handlers";
import { startIpmi } from "../../../tools/lab/ipmi";
import { type Ironic, startIronic } from "../../../tools/lab/ironic";
import { REAL_DRIVERS, type Redfish, startRedfish } from "../../../tools/lab/redfish";
import { lab, unique } from "../../../tools/lab/shared";

const stack = createStack({ libvirtUri: lab.libvirt.uri });
let ironic: Ironic;

// It has a certificate of its own, so that trust in Ironic shows to be no trust in a BMC.
beforeAll(async () => {
  ironic = await startIronic({ ...REAL_DRIVERS, tls: true });
  Object.assign(stack.config, { ironicEndpoint: ironic.endpoint, ironicCaCert: ironic.caFile });
});
afterAll(() => ironic?.stop());

function resource(type: string) {
  const declared = stack.resource(type, unique("bmc"));
  onTestFinished(() => declared.destroy());
  return declared;
}

describe("a Redfish BMC on IPv6, with a private CA", () => {
  const login = { username: "admin", password: "bmc-secret" };
  let redfish: Redfish;
  beforeAll(async () => {
    redfish = await startRedfish({ ipv6: true, tls: true, login, systems: 2 });
  });
  afterAll(() => redfish?.stop());
  const inputs = (system: number, trust: object) => ({
    bmc: { address: redfish.address(redfish.systems[system].uuid, "redfish-virtualmedia"), ...login, ...trust },
    provisionState: "manageable",
  });

  test("is managed through its CA, with an image server of its own and no diff", async () => {
    const node = resource("ironic:Node");
    const declared = { ...inputs(0, { caPath: redfish.caFile }), externalHttpUrl: "http://[fd00::2]:6180" };
    await node.up(declared);
    expect(await ironic.api.node(node.id)).toMatchObject({
      provision_state: "manageable",
      boot_interface: "redfish-virtual-media",
      raid_interface: "redfish",
      driver_info: { redfish_address: redfish.url, external_http_url: "http://[fd00::2]:6180" },
    });
    await node.refresh();
    expect(await node.diff(declared)).toEqual([]);
  });

  test("is not trusted without it, unless the check is off", async () => {
    const node = resource("ironic:Node");
    await expect(node.up(inputs(1, {}))).rejects.toThrow(/BMC.*certificate verify failed/s);
    await node.up(inputs(1, { disableCertificateVerification: true }));
    expect((await ironic.api.node(node.id)).provision_state).toBe("manageable");
  });
});

test("an IPMI node becomes manageable through virtualbmc, and powers its guest on", async () => {
  const domain = resource("libvirt:Domain");
  await domain.up({ type: "qemu", memory: "64MiB", managedByBmc: true });
  const ipmi = await startIpmi(lab.libvirt.uri, domain.name);
  onTestFinished(ipmi.stop);
  const node = resource("ironic:Node");

  await node.up({ bmc: ipmi.bmc, provisionState: "manageable" });
  expect(await ironic.api.node(node.id)).toMatchObject({ driver: "ipmi", provision_state: "manageable" });
  expect(await lab.libvirt.virsh("domstate", domain.name)).toBe("shut off");
  await node.up({ bmc: ipmi.bmc, provisionState: "manageable", powerState: "on" });
  expect(await lab.libvirt.virsh("domstate", domain.name)).toBe("running");
});
