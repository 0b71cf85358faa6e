import type { Remover, Step } from "../../../core/resource/contract";
import { isHarmful } from "../../../core/resource/effect";
import { Machine, Vanished } from "../../client/machine";
import { withMaintenance } from "../../client/maintenance";
import { portsOf } from "../../client/objects";
import { DEPLOYMENT, type Dependant, doomedAmong, NODE, PORT, removeDependants } from "../common";
import type { FoundPort, PortInputs, PortOutputs } from "./behaviour";
import { deletePort } from "./edits";
import { assertDeletable, disconnection, type PortKind, vifOf } from "./plan";

export function portRemoval<K extends PortKind, In extends PortInputs>(
  kind: K,
): Remover<In, PortOutputs, FoundPort<K>, Dependant[], Step & { do: "remove dependants" | "delete" }> {
  return {
    async observe(removal, operation) {
      const { port, node } = removal.found;
      const all = kind === "portgroups" ? await portsOf("ports", node.uuid, operation) : [];
      const members = all
        .filter((one) => one.portgroup_uuid === port.uuid)
        .map(({ uuid }) => ({ token: PORT, id: uuid }));
      // An undeploy frees the port of its VIF.
      const doomed = await doomedAmong(removal, [
        ...(vifOf(port) ? [{ token: DEPLOYMENT, id: node.uuid }] : []),
        ...members,
      ]);
      // A member that is no resource of its own goes with its node.
      const stays = members.some((member) => !doomed.includes(member));
      return [...doomed, ...(stays ? await doomedAmong(removal, [{ token: NODE, id: node.uuid }]) : [])];
    },

    plan({ found: { port, node }, because }, dependants) {
      if (dependants.length > 0) return { steps: [{ do: "remove dependants" }] };
      assertDeletable(kind, port, node);
      const effect = disconnection(kind, port, node, "delete", because);
      return { steps: [{ do: "delete", effect: isHarmful(effect) ? effect : undefined }] };
    },

    async apply(removal, [step], operation, dependants) {
      if (step?.do === "remove dependants") return removeDependants(removal, dependants, operation);
      const { port, node } = removal.found;
      const machine = new Machine(node, operation);
      // A node takes its ports with it.
      await withMaintenance(machine, false, () => deletePort(machine, kind, port)).catch(Vanished.ignore);
    },
  };
}
