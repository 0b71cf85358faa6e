export * as ironic from "./generated/ironic";
export * as libvirt from "./generated/libvirt";
export { Provider, type ProviderArgs } from "./generated/provider";
export { type RedfishEmulator, VirtualBareMetalHost, type VirtualBareMetalHostArgs } from "./virtual-host";
