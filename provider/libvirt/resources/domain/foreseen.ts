// A preview changes no domain. So each Domain notes here what the run will leave, for the previews of its dependants.
import type { Operation } from "../../../core/runtime/operation";
import type { Xml } from "../../client/xml";

export interface Foreseen {
  /** Absent for a domain that the run creates. */
  uuid: string | undefined;
  name: string;
  running: boolean;
  /** Some of its inputs are not known yet. */
  uncertain: boolean;
  definition(): Xml;
}

const byName = () => new Map<string, Foreseen>();

export function foresee(operation: Operation, domain: Foreseen): void {
  if (operation.preview) operation.session.service(byName).set(domain.name, domain);
}

/** By its name after the run, or by its UUID. */
export function foreseen(operation: Operation, reference: string): Foreseen | undefined {
  if (!operation.preview) return undefined;
  const all = operation.session.service(byName);
  return all.get(reference) ?? [...all.values()].find(({ uuid }) => uuid === reference);
}
