// The services that all test files share. Never stop them or count their objects; name yours with `unique`.
import { randomBytes } from "node:crypto";
import { type LabAddresses, requireRunningLab } from "./addresses";
import { ironicApi } from "./ironic-api";
import { libvirtWitness } from "./libvirt";

const provided = process.env.BAREMETAL_LAB_ADDRESSES;
const addresses: LabAddresses = provided ? JSON.parse(provided) : requireRunningLab();

export const lab = {
  /** Its fake hardware takes no time. The ipmi and redfish hardware types are enabled too. */
  ironic: { ...addresses.ironic, api: ironicApi(addresses.ironic) },
  /** Cleaning takes 2 s, inspection 3 s, deploying 4 s and undeploying 6 s. */
  slowIronic: { ...addresses.slowIronic, api: ironicApi(addresses.slowIronic) },
  libvirt: libvirtWitness(addresses.libvirt),
  /** Points the provider at the fast Ironic and at libvirt. */
  env: { IRONIC_ENDPOINT: addresses.ironic.endpoint, LIBVIRT_DEFAULT_URI: addresses.libvirt.uri },
};

export const unique = (prefix: string) => `${prefix}-${randomBytes(4).toString("hex")}`;

/** A locally administered MAC address that nothing else in the lab has. */
export const uniqueMac = () => ["52", ...(randomBytes(5).toString("hex").match(/../g) ?? [])].join(":");
