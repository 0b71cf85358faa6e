import { object } from "../core/schema/fields";
import { checkNetwork } from "./check";
import { networkFields } from "./fields";

export { toNetworkConfig } from "./cloud-init";
export type { HostNetwork } from "./fields";
export { toDriveNetwork, toNetworkData } from "./network-data";
export { firstAddress } from "./subnets";

/** The network settings of an operating system, on metal or in a guest. */
export const hostNetwork = object("HostNetwork", networkFields, checkNetwork);
