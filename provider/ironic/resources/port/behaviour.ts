import type { Behaviour, Change, Remover, Step } from "../../../core/resource/contract";
import { isHarmful } from "../../../core/resource/effect";
import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import type { Bag } from "../../../core/runtime/values";
import { clientOf } from "../../client/client";
import { effectOf, futureNode } from "../../client/effects";
import { Machine, Vanished } from "../../client/machine";
import { allowsMaintenance, planMaintenance, withMaintenance } from "../../client/maintenance";
import { claimPatch, markEntry } from "../../client/marks";
import { portsOf, readObject } from "../../client/objects";
import { fieldsOf, patchFor } from "../../client/patch";
import { camelCase, fromWire, toWire } from "../../client/spelling";
import { type Collections, labelOf, type Node, type PortGroup } from "../../client/types";
import {
  DEPLOYMENT,
  type Dependant,
  doomedAmong,
  identityOf,
  NODE,
  nodeFor,
  nodeIfAny,
  PORT,
  readNode,
  removeDependants,
  sameNode,
  server,
} from "../common";
import { unlessWrittenOff } from "../write-off";
import { createPort, deletePort, editPort, patchPort } from "./edits";
import { assertDeletable, disconnection, guardedPortEdits, type PortKind, portTitle, vifOf } from "./plan";

export interface PortInputs {
  node: string;
  portGroup?: string;
  maintenanceForUpdates?: boolean;
}

export interface PortOutputs {
  uuid: string;
  nodeName?: string;
}

export interface FoundPort<K extends PortKind> {
  port: Collections[K];
  node: Node;
  group?: PortGroup;
}

/** The node and the group that are declared. In a preview, either may be yet to be made. */
interface Seen {
  node?: Node;
  group?: PortGroup;
  maintenanceAllowed?: boolean;
}

interface Particulars<K extends PortKind, In> {
  kind: K;
  /** The inputs that Ironic stores as they are. */
  fields: object;
  names(inputs: Partial<In>): string[];
  find(inputs: In, operation: Operation): Promise<Collections[K] | undefined>;
  lookup(reference: string, operation: Operation): Promise<Collections[K] | undefined>;
}

/** The behaviour of a port or port group that is a resource of its own. */
export function portBehaviour<K extends PortKind, In extends PortInputs>(
  particulars: Particulars<K, In>,
): Behaviour<In, PortOutputs, FoundPort<K>, Seen, Step & { do: "create" | "edit" }> {
  const { kind, fields } = particulars;

  async function locate(port: Collections[K] | undefined, operation: Operation): Promise<FoundPort<K> | undefined> {
    const node = port && (await readNode(port.node_uuid, operation));
    if (!port || !node) return undefined;
    const group =
      typeof port.portgroup_uuid === "string"
        ? await readObject("portgroups", port.portgroup_uuid, operation)
        : undefined;
    return { port, node, group };
  }

  function wantedOn(node: Node, group: PortGroup | undefined, { inputs, written, found }: Change<In, FoundPort<K>>) {
    const joins = group?.physical_network && group.uuid !== found?.group?.uuid;
    const now: Bag = {
      ...(joins ? { physical_network: group.physical_network } : {}),
      ...toWire(inputs, fields),
      node_uuid: node.uuid,
      ...(inputs.portGroup && { portgroup_uuid: group?.uuid ?? "" }),
    };
    return {
      now,
      before: { ...toWire(written, fields), ...(written.portGroup && { portgroup_uuid: written.portGroup }) },
    };
  }

  return {
    server,
    names: particulars.names,
    diff: (inputs, state) => ({ equivalent: sameNode(inputs, state) }),
    get: async (id, operation) => locate(await readObject(kind, id, operation), operation),
    lookup: async (reference, operation) => locate(await particulars.lookup(reference, operation), operation),
    identify: ({ port }) => identityOf(port, kind === "ports" ? String(port.address) : labelOf(port)),
    removal: unlessWrittenOff(portRemoval<K, In>(kind), ({ node }) => node),

    async find(inputs, operation) {
      const found = await locate(await particulars.find(inputs, operation), operation);
      if (!found || [found.node.uuid, found.node.name].includes(inputs.node)) return found;
      const declared = await readObject("nodes", inputs.node, operation);
      throw new Refusal(
        `The ${portTitle(kind, found.port)} is on node ${labelOf(found.node)}, but is declared on node ${declared ? labelOf(declared) : inputs.node}. Neither was changed. Correct \`node\`, or delete it from the other node first.`,
      );
    },

    describe: ({ port, node, group }, known) => ({
      ...fromWire(port, fields, known),
      node: node.uuid,
      portGroup: group && (group.name === known.portGroup ? group.name : group.uuid),
      uuid: port.uuid,
      nodeName: node.name ?? undefined,
    }),

    async observe({ inputs, found }, operation) {
      (await clientOf(operation).version(operation)).requireFields(kind, toWire(inputs, fields), camelCase);
      if (operation.preview && !found) return {};
      const node = await (operation.preview ? nodeIfAny : nodeFor)(inputs.node, operation);
      const group = inputs.portGroup ? await readObject("portgroups", inputs.portGroup, operation) : undefined;
      if (inputs.portGroup && !group && !operation.preview)
        throw new Refusal(
          `There is no port group ${inputs.portGroup}. If this program declares it, pass its \`id\`, so that it is made first.`,
        );
      const maintenanceAllowed = inputs.maintenanceForUpdates ?? (node && allowsMaintenance(node, operation));
      return { node, group, maintenanceAllowed };
    },

    plan(change, { node, group, maintenanceAllowed }) {
      const { found } = change;
      if (!found || !node) return { steps: [{ do: found ? "edit" : "create" }] };
      const patch = patchFor(found.port, wantedOn(node, group, change));
      const cut = disconnection(
        kind,
        found.port,
        found.node,
        patch,
        ["address", "node"].filter((input) => change.causes.isEdited(input)),
      );
      return {
        steps: [{ do: "edit", effect: isHarmful(cut) ? cut : undefined }],
        notes: [
          ...planMaintenance(node, guardedPortEdits(kind, found.port, patch, node), maintenanceAllowed),
          ...(group && group.uuid === found.group?.uuid && fieldsOf(patch).includes("physical_network")
            ? [`the physicalNetwork of every port in port group ${labelOf(group)} changes with this one`]
            : []),
        ],
      };
    },

    worstCase({ old }) {
      const because = old?.edited.filter((input) => ["address", "node"].includes(input)) ?? [];
      if (!old || because.length === 0) return [];
      const { node: uuid = "", nodeName: name = uuid } = old.state;
      const { object } = effectOf("detach", futureNode({ uuid, name }));
      return [{ harm: "interrupt", action: "disconnect", object, because }];
    },

    async apply(change, [step], operation, { node, group }) {
      const { inputs, found, mark } = change;
      const machine = new Machine(node ?? (await nodeFor(inputs.node, operation)), operation);
      const wanted = wantedOn(machine.node, group, change);
      if (step?.do === "create" || !found) {
        const extra = { ...(wanted.now.extra as Bag), ...markEntry(mark) };
        return { port: await createPort(machine, kind, { ...wanted.now, extra }), node: machine.node, group };
      }
      const patch = patchFor(found.port, wanted);
      let latest = found;
      await withMaintenance(machine, guardedPortEdits(kind, found.port, patch, machine.node).length > 0, async () => {
        const port = await editPort(machine, kind, found.port, (seen) => patchFor(seen, wanted), found.node);
        latest = { port, node: machine.node, group: group ?? (port.portgroup_uuid ? found.group : undefined) };
        change.saw(latest);
      });
      return latest;
    },

    async writeMark({ port, node }, mark, operation) {
      await patchPort(new Machine(node, operation), kind, port, (latest) => claimPatch(port, latest, mark));
    },
  };
}

function portRemoval<K extends PortKind, In extends PortInputs>(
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
      // A member port that is not a Port resource is deleted with its node.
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
