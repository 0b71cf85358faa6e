// Types are exported apart from values, since the TypeScript that comes with Pulumi (3.8) cannot read them mixed.
export * as ironic from "./generated/ironic";
export * as libvirt from "./generated/libvirt";
export type { ProviderArgs } from "./generated/provider";
export { Provider } from "./generated/provider";
export type { RedfishEmulator, VirtualBareMetalHostArgs } from "./virtual-host";
export { VirtualBareMetalHost } from "./virtual-host";
