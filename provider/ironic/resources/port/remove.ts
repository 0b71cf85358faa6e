import type { Remover } from "../../../core/resource/contract";
import { isHarmful } from "../../../core/resource/effect";
import { LookAgain } from "../../../core/runtime/errors";
import { Machine, Vanished } from "../../client/machine";
import { withMaintenance } from "../../client/maintenance";
import { DEPLOYMENT } from "../common";
import { awaitUndeploy } from "../deployment/remove";
import type { FoundPort, PortInputs, PortOutputs } from "./behaviour";
import { deletePort } from "./edits";
import { assertDeletable, disconnection, type PortKind, vifOf } from "./plan";

export function portRemoval<K extends PortKind, In extends PortInputs>(
  kind: K,
): Remover<In, PortOutputs, FoundPort<K>> {
  return {
    // Nothing orders a port's delete after that of the Deployment, whose undeploy frees the port.
    async observe({ found: { port, node } }, operation) {
      if (!vifOf(port) || operation.preview) return undefined;
      const machine = new Machine(node, operation);
      await awaitUndeploy(machine);
      if (machine.node.provision_state !== node.provision_state) throw new LookAgain(`The ${machine.title} moved on.`);
      return undefined;
    },

    plan({ found: { port, node }, because, alsoRemoves }) {
      if (alsoRemoves(DEPLOYMENT, node.uuid)) return { steps: [] };
      assertDeletable(kind, port, node);
      return {
        steps: [disconnection(kind, port, node, "delete", because)].filter(isHarmful).map((effect) => ({ effect })),
      };
    },

    // Only maintenance would let a delete cut the machine off, and the gate then refuses what no plan named.
    planBlind: () => [],

    async apply({ found: { port, node } }, _, operation) {
      const machine = new Machine(node, operation);
      // A node takes its ports with it.
      await withMaintenance(machine, false, () => deletePort(machine, kind, port)).catch(Vanished.ignore);
    },
  };
}
