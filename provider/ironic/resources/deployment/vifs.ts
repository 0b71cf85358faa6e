import { ProviderError } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { permit } from "../../../core/safety/permit";
import { isRejected, Rejected, RetryableStatus } from "../../client/answers";
import { clientOf } from "../../client/client";
import { detachRequest } from "../../client/guarded";
import type { Machine } from "../../client/machine";
import { labelOf, type Node } from "../../client/types";

const NO_FREE_PORT = /not enough free physical ports/;

/** Whether a deploy without a VIF fails, which Ironic finds out only after powering the machine off. */
export function needsVif({ network_interface: network, deploy_interface: deploy }: Node): boolean {
  return (network === "flat" || network === "neutron") && deploy !== "fake";
}

export async function listVifs(node: Node, operation: Operation): Promise<string[]> {
  const request = { action: `list the VIFs of node ${labelOf(node)}`, path: ["nodes", node.uuid, "vifs"] };
  const answer = await clientOf(operation).callIfThere<{ vifs: { id: string }[] }>(request, operation);
  return answer?.vifs.map(({ id }) => id) ?? [];
}

/** The node, with `vifs` if the program manages any. */
export async function withVifs(node: Node | undefined, known: { vifs?: string[] }, operation: Operation) {
  return node && known.vifs ? { ...node, vifs: await listVifs(node, operation) } : node;
}

/** Ironic checks a port only as it attaches it, which may need the place of an old one. If that fails, the old return. */
export async function rewire(machine: Machine, attach: string[], detach: string[]): Promise<void> {
  const [leaving, left] = [[...detach], [] as string[]];
  for (const id of attach) {
    for (let attached = false; !attached; ) {
      try {
        await attachVif(machine, id);
        attached = true;
      } catch (error) {
        const old = isRejected(error, 400) && NO_FREE_PORT.test(error.reason) && leaving.shift();
        if (!old) {
          for (const vif of left) await attachVif(machine, vif).catch(() => {});
          throw error;
        }
        await detachVif(machine, old);
        left.push(old);
      }
    }
    left.length = 0;
  }
  for (const id of leaving) await detachVif(machine, id);
}

async function attachVif(machine: Machine, id: string): Promise<void> {
  const { operation, title } = machine;
  const isAttached = async () => (await listVifs(machine.node, operation)).includes(id);
  const request = { action: `attach the VIF ${id} to ${title}`, path: ["nodes", machine.node.uuid, "vifs"] };
  await machine.write(
    async (again) => (again && (await isAttached()) ? undefined : { ...request, method: "POST", body: { id } }),
    async (error) => {
      // Ironic records a VIF before it binds it. One that it failed to bind carries nothing, yet would pass for attached.
      const failed = (error instanceof Rejected || error instanceof RetryableStatus) && error.status === 500;
      if (!failed || !error.reason || !(await isAttached())) return;
      await machine.client.call(await permit(operation, detachRequest(machine, id, { bound: false })), operation);
    },
  );
  if (await isAttached()) return;
  throw new ProviderError(
    `Ironic accepted the VIF ${id} for ${title}, and does not list it. Give the port's UUID, and the node the networkInterface "flat" or "neutron".`,
  );
}

export async function detachVif(machine: Machine, id: string): Promise<void> {
  await machine.write(async (again) =>
    again && !(await listVifs(machine.node, machine.operation)).includes(id)
      ? undefined
      : permit(machine.operation, detachRequest(machine, id)),
  );
}
