import type { Bag } from "../../../core/runtime/values";
import { permit } from "../../../core/safety/permit";
import { type Machine, Vanished } from "../../client/machine";
import { createObject, readObject } from "../../client/objects";
import type { PatchStep } from "../../client/patch";
import type { Collections, Port, PortGroup } from "../../client/types";
import { disconnection, type PortKind, portTitle } from "./plan";

export function createPort<K extends PortKind>(machine: Machine, kind: K, fields: Bag): Promise<Collections[K]> {
  const title = `${portTitle(kind, fields)} on ${machine.title}`;
  return createObject(kind, title, () => ({ ...fields, node_uuid: machine.node.uuid }), machine.operation);
}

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
      throw new Vanished(`The ${title} was deleted while this run was at work on it. Run \`pulumi up --refresh\`.`);
    latest = read;
    // Ironic notices a change of group only in a patch's first step.
    const body = decide(latest).sort(
      (a, b) => Number(b.path === "/portgroup_uuid") - Number(a.path === "/portgroup_uuid"),
    );
    if (body.length === 0) return undefined;
    const request = { action: `update ${title}`, method: "PATCH", path: [kind, port.uuid], body } as const;
    return permit(machine.operation, { ...request, assess: () => disconnection(kind, latest, home, body) });
  });
  return patched ?? latest;
}

export async function deletePort(machine: Machine, kind: PortKind, port: Port | PortGroup): Promise<void> {
  await machine.write(async (again) => {
    const latest = again ? await readObject(kind, port.uuid, machine.operation) : port;
    if (!latest) return undefined;
    const request = { action: `delete ${portTitle(kind, port)}`, method: "DELETE", path: [kind, port.uuid] } as const;
    return permit(machine.operation, { ...request, assess: () => disconnection(kind, latest, machine.node, "delete") });
  });
}
