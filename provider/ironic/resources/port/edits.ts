import type { Bag } from "../../../core/runtime/values";
import { permit } from "../../../core/safety/permit";
import { type Machine, Vanished } from "../../client/machine";
import { createObject, readObject } from "../../client/objects";
import { type PatchStep, patchFor } from "../../client/patch";
import type { Collections, Port, PortGroup } from "../../client/types";
import { disconnection, type PortKind, portTitle } from "./plan";

export function createPort<K extends PortKind>(machine: Machine, kind: K, fields: Bag): Promise<Collections[K]> {
  const title = `${portTitle(kind, fields)} on ${machine.title}`;
  return createObject(kind, title, () => ({ ...fields, node_uuid: machine.node.uuid }), machine.operation);
}

const isNetwork = ({ path }: PatchStep) => path === "/physical_network";

/** From API 1.102 a group has a physical network, which Ironic copies to its ports. */
export const holdsNetwork = (group: PortGroup | undefined) => group?.physical_network !== undefined;

/** Writes to a port take its node's lock, so they go through the node's machine. */
export async function patchPort<K extends PortKind>(
  machine: Machine,
  kind: K,
  port: Collections[K],
  decide: (latest: Collections[K]) => PatchStep[],
  /** The node that the port is on now. One that moves to another node cuts off the one that it leaves. */
  home = machine.node,
): Promise<Collections[K]> {
  const title = portTitle(kind, port);
  let latest = port;
  const patched = await machine.write<Collections[K]>(async (again) => {
    const read = again ? await readObject(kind, port.uuid, machine.operation) : port;
    if (!read)
      throw new Vanished(`The ${title} was deleted while this run was changing it. Run \`pulumi up --refresh\`.`);
    latest = read;
    // Ironic notices a change of group only in a patch's first step.
    const body = decide(latest)
      .sort((a, b) => Number(b.path === "/portgroup_uuid") - Number(a.path === "/portgroup_uuid"))
      // A group passes a null network on to its ports, but not a removal.
      .map(
        (step): PatchStep => (kind === "portgroups" && isNetwork(step) ? { value: null, ...step, op: "add" } : step),
      );
    if (body.length === 0) return undefined;
    const request = { action: `update ${title}`, method: "PATCH", path: [kind, port.uuid], body } as const;
    return permit(machine.operation, { ...request, assess: () => disconnection(kind, latest, home, body) });
  });
  return patched ?? latest;
}

/** As `patchPort`, for an edit that may change the physical network, which Ironic refuses on a port in a group. */
export async function editPort<K extends PortKind>(
  machine: Machine,
  kind: K,
  port: Collections[K],
  decide: (latest: Collections[K]) => PatchStep[],
  home = machine.node,
): Promise<Collections[K]> {
  const patch = decide(port);
  const [network, move] = [patch.find(isNetwork), patch.find(({ path }) => path === "/portgroup_uuid")];
  let latest = port;
  if (network && move?.value) {
    const before = { physical_network: "", portgroup_uuid: "" };
    const alone = (seen: Bag) => patchFor(seen, { now: { physical_network: network.value }, before });
    latest = await patchPort(machine, kind, port, alone, home);
  } else if (network && !move && typeof port.portgroup_uuid === "string") {
    const group = await readObject("portgroups", port.portgroup_uuid, machine.operation);
    if (group && holdsNetwork(group)) {
      await patchPort(machine, "portgroups", group, () => [network]);
      latest = (await readObject(kind, port.uuid, machine.operation)) ?? port;
    }
  }
  return patchPort(machine, kind, latest, decide, home);
}

export async function deletePort(machine: Machine, kind: PortKind, port: Port | PortGroup): Promise<void> {
  await machine.write(async (again) => {
    const latest = again ? await readObject(kind, port.uuid, machine.operation) : port;
    if (!latest) return undefined;
    const request = { action: `delete ${portTitle(kind, port)}`, method: "DELETE", path: [kind, port.uuid] } as const;
    return permit(machine.operation, { ...request, assess: () => disconnection(kind, latest, machine.node, "delete") });
  });
}
