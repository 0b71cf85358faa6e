import { expect, onTestFinished, test } from "vitest";
import { startIronic } from "../../tools/lab/ironic";
import { REAL_DRIVERS, startRedfish } from "../../tools/lab/redfish";
import { lab, unique } from "../../tools/lab/shared";
import { site } from "../integration/ironic/support";

test("a BIOS value that a Redfish BMC's registry does not allow is refused while the machine runs", async () => {
  const DEFAULT = { ...REAL_DRIVERS.config.DEFAULT, enabled_bios_interfaces: "fake,no-bios,redfish" };
  const ironic = await startIronic({ ...REAL_DRIVERS, config: { ...REAL_DRIVERS.config, DEFAULT } });
  onTestFinished(() => ironic.stop());
  const redfish = await startRedfish({ libvirt: { uri: lab.libvirt.uri } });
  onTestFinished(redfish.stop);
  const { stack, node: declare, deployment, proxy } = await site({ ironic, config: { libvirtUri: lab.libvirt.uri } });
  const domain = stack.resource("libvirt:Domain", unique("bios"));
  await domain.up({ type: "qemu", memory: "64MiB", managedByBmc: true });
  onTestFinished(() => domain.destroy());

  const node = declare();
  const machine = { bmc: { address: redfish.address(domain.id) }, biosInterface: "redfish", alreadyDeployed: true };
  const inputs = (ProcTurboMode) => ({ ...machine, serviceOnChange: "service", bios: { ProcTurboMode } });
  await node.up(machine);
  await deployment().up({ node: node.id, alreadyDeployed: true });
  await node.up(inputs("Enabled"));
  await node.refresh();
  expect([node.messages, await node.diff(inputs("Enabled"))]).toEqual([[], []]);

  proxy.reset();
  await expect(node.up(inputs("Off"))).rejects.toThrow("bios.ProcTurboMode must be one of Enabled, Disabled");
  expect(await node.preview(inputs("Disabled"))).toContain("will service");
  expect(proxy.writes).toEqual([]);
});
