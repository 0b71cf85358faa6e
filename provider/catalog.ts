import { z } from "zod";
import type { Module } from "./core/resource/contract";
import { gateConfig } from "./core/safety/gate";
import { ownershipConfig } from "./core/safety/ownership";
import { removalConfig } from "./core/safety/removals";
import { ironic } from "./ironic";
import { libvirt } from "./libvirt";

/** Everything that the provider offers. The hosts serve it, and the schema, the SDK and the reference come from it. */
export const catalog: Module = {
  config: z.strictObject({
    ...ironic.config.shape,
    ...libvirt.config.shape,
    ...ownershipConfig.shape,
    ...gateConfig.shape,
    ...removalConfig.shape,
  }),
  resources: [...ironic.resources, ...libvirt.resources],
  functions: [...ironic.functions, ...libvirt.functions],
};
