import type { LabAddresses } from "./addresses";
import { startIronic } from "./ironic";
import { startLibvirt } from "./libvirt";

export async function startServices() {
  const [ironic, slowIronic, libvirt] = await Promise.all([
    startIronic({ hardware: ["ipmi", "redfish"] }),
    startIronic({ delays: { deploy: 2, inspect: 3, vendor: 2 } }),
    startLibvirt(),
  ]);
  const { uri, socket, scratch, privileged, enter, log } = libvirt;
  const addresses: LabAddresses = {
    ironic: { endpoint: ironic.endpoint, log: ironic.log },
    slowIronic: { endpoint: slowIronic.endpoint, log: slowIronic.log },
    libvirt: { uri, socket, scratch, privileged, enter, log },
  };
  return { addresses, stop: () => Promise.all([ironic.stop(), slowIronic.stop(), libvirt.stop()]) };
}
