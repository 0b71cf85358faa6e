export * as ironic from "./generated/dynamic/ironic";
export * as libvirt from "./generated/dynamic/libvirt";
