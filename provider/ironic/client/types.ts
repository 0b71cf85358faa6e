import type { Bag } from "../../core/runtime/values";

/** Ironic's objects as its API returns them. A field that an older API version lacks is optional. */
export interface Entity extends Bag {
  uuid: string;
  name?: string | null;
  extra: Bag;
}

export interface Step {
  interface?: string;
  step?: string;
  abortable?: boolean;
}

export interface Node extends Entity {
  driver: string;
  driver_info: Bag;
  driver_internal_info: Bag;
  properties: Bag;
  instance_info: Bag;
  instance_uuid: string | null;
  allocation_uuid?: string | null;
  provision_state: string;
  target_provision_state: string | null;
  provision_updated_at: string | null;
  inspection_finished_at: string | null;
  power_state: string | null;
  target_power_state: string | null;
  reservation: string | null;
  last_error: string | null;
  maintenance: boolean;
  maintenance_reason: string | null;
  fault?: string | null;
  health?: string | null;
  protected?: boolean;
  protected_reason?: string | null;
  retired?: boolean;
  automated_clean?: boolean | null;
  traits?: string[];
  clean_step?: Step;
  deploy_step?: Step;
  service_step?: Step;
  raid_config?: Bag;
  target_raid_config?: Bag;
  /** Ours, not Ironic's: the fields that this login may not read. See `isHidden`. */
  hidden?: string[];
}

export interface Port extends Entity {
  address: string;
  node_uuid: string;
  portgroup_uuid: string | null;
}

export interface PortGroup extends Entity {
  address: string | null;
  node_uuid: string;
}

export interface Allocation extends Entity {
  state: string;
  node_uuid: string | null;
  resource_class: string | null;
  traits: string[];
  candidate_nodes: string[];
  owner?: string | null;
  last_error: string | null;
}

export interface ListedStep {
  interface: string;
  step: string;
  args?: Bag;
  priority?: number;
  order?: number;
}

/** A runbook or a deploy template. */
export interface StepList extends Entity {
  steps: ListedStep[];
  traits?: string[];
}

export interface Collections {
  nodes: Node;
  ports: Port;
  portgroups: PortGroup;
  allocations: Allocation;
  runbooks: StepList;
  deploy_templates: StepList;
}

export type Collection = keyof Collections;

export function labelOf({ name, uuid }: Pick<Entity, "name" | "uuid">): string {
  return name ?? uuid;
}

/** The deploy, clean or service step, such as "deploy.write_image". A finished step may linger in its field. */
export function stepOf({ deploy_step, clean_step, service_step }: Node): string | undefined {
  const step = [deploy_step, clean_step, service_step].find((candidate) => candidate?.step);
  return step && `${step.interface}.${step.step}`;
}

/** One of Ironic's timestamps, in milliseconds. Those in `driver_internal_info` are in UTC, and do not say so. */
export function timeOf(stamp: unknown): number | undefined {
  if (typeof stamp !== "string") return undefined;
  return Date.parse(/Z$|[+-]\d\d:\d\d$/.test(stamp) ? stamp : `${stamp}Z`) || undefined;
}
