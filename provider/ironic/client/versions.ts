import { Refusal } from "../../core/runtime/errors";
import type { Bag } from "../../core/runtime/values";
import type { Collection } from "./types";

/** The minor API versions that this provider speaks. */
export const OLDEST = 37;
export const NEWEST = 115;

/** The minor version that brought each field newer than `OLDEST`. */
const SINCE: Record<Collection, Record<string, number>> = {
  nodes: {
    rescue_interface: 38,
    bios_interface: 40,
    deploy_step: 44,
    conductor_group: 46,
    automated_clean: 47,
    protected: 48,
    protected_reason: 48,
    owner: 50,
    description: 51,
    retired: 61,
    retired_reason: 61,
    lessee: 65,
    network_data: 66,
    shard: 82,
    parent_node: 83,
    firmware_interface: 86,
    disable_power_off: 95,
    instance_name: 104,
  },
  ports: { is_smartnic: 53, name: 88, description: 97, vendor: 100, category: 101 },
  portgroups: { physical_network: 102, category: 103 },
  allocations: { owner: 60 },
  runbooks: { description: 112, traits: 112 },
  deploy_templates: {},
};

/** The version agreed with one Ironic. */
export class Version {
  constructor(readonly minor: number) {}

  has(collection: Collection, field: string): boolean {
    return this.minor >= (SINCE[collection][field] ?? OLDEST);
  }

  require(minor: number, feature: string): void {
    if (this.minor >= minor) return;
    throw new Refusal(
      `${feature} needs Ironic API 1.${minor}, and this Ironic serves up to ${this}. Leave it out, or upgrade Ironic.`,
    );
  }

  requireFields(collection: Collection, fields: Bag, name: (field: string) => string): void {
    for (const field of Object.keys(fields)) this.require(SINCE[collection][field] ?? OLDEST, name(field));
  }

  toString(): string {
    return `1.${this.minor}`;
  }
}
