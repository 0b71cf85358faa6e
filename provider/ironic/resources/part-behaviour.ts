import type { Change } from "../../core/resource/contract";
import type { LegacyBehaviour } from "../../core/resource/legacy";
import { Refusal } from "../../core/runtime/errors";
import type { Operation } from "../../core/runtime/operation";
import type { Bag } from "../../core/runtime/values";
import { clientOf } from "../client/client";
import { Machine, Vanished } from "../client/machine";
import { allowsMaintenance, planMaintenance, withMaintenance } from "../client/maintenance";
import { claimPatch, markEntry } from "../client/marks";
import { readObject } from "../client/objects";
import { patchFor } from "../client/patch";
import { camelCase, fromWire, toWire } from "../client/spelling";
import { type Collections, labelOf, type Node, type PortGroup } from "../client/types";
import { identityOf, nodeFor, nodeIfAny, readNode, sameNode, server } from "./common";
import { createPart, deletePart, guardedEdits, type Part, partTitle, patchPart } from "./parts";

interface Inputs {
  node: string;
  portGroup?: string;
  maintenanceForUpdates?: boolean;
}

interface Found<C extends Part> {
  part: Collections[C];
  node: Node;
  group?: PortGroup;
}

interface Particulars<C extends Part, In> {
  collection: C;
  /** The inputs that Ironic stores as they are. */
  fields: object;
  names(inputs: Partial<In>): string[];
  find(inputs: In, operation: Operation): Promise<Collections[C] | undefined>;
  lookup(reference: string, operation: Operation): Promise<Collections[C] | undefined>;
}

/** The behaviour of a port or port group that is a resource of its own. */
export function partBehaviour<C extends Part, In extends Inputs>(
  particulars: Particulars<C, In>,
): LegacyBehaviour<In, { uuid: string; nodeName?: string }, Found<C>> {
  const { collection, fields } = particulars;

  async function locate(part: Collections[C] | undefined, operation: Operation): Promise<Found<C> | undefined> {
    const node = part && (await readNode(part.node_uuid, operation));
    if (!part || !node) return undefined;
    const group =
      typeof part.portgroup_uuid === "string"
        ? await readObject("portgroups", part.portgroup_uuid, operation)
        : undefined;
    return { part, node, group };
  }

  async function wantedOn(node: Node, { inputs, written }: Change<In, Found<C>>, operation: Operation) {
    const group =
      inputs.portGroup === undefined ? undefined : await readObject("portgroups", inputs.portGroup, operation);
    if (inputs.portGroup && !group && !operation.preview)
      throw new Refusal(`There is no port group ${inputs.portGroup}.`);
    const now: Bag = {
      ...toWire(inputs, fields),
      node_uuid: node.uuid,
      ...(inputs.portGroup && { portgroup_uuid: group?.uuid ?? "" }),
    };
    return {
      now,
      group,
      before: { ...toWire(written, fields), ...(written.portGroup && { portgroup_uuid: written.portGroup }) },
    };
  }

  return {
    server,
    names: particulars.names,
    equivalent: sameNode,
    get: async (id, operation) => locate(await readObject(collection, id, operation), operation),
    lookup: async (reference, operation) => locate(await particulars.lookup(reference, operation), operation),
    identify: ({ part }) => identityOf(part, collection === "ports" ? String(part.address) : labelOf(part)),

    async find(inputs, operation) {
      const found = await locate(await particulars.find(inputs, operation), operation);
      if (!found || [found.node.uuid, found.node.name].includes(inputs.node)) return found;
      const declared = await readObject("nodes", inputs.node, operation);
      throw new Refusal(
        `The ${partTitle(collection, found.part)} is on node ${labelOf(found.node)}, but is declared on node ${declared ? labelOf(declared) : inputs.node}. Neither was changed.`,
      );
    },

    describe: ({ part, node, group }, known) => ({
      ...fromWire(part, fields, known),
      node: node.uuid,
      portGroup: group && (group.name === known.portGroup ? group.name : group.uuid),
      uuid: part.uuid,
      nodeName: node.name ?? undefined,
    }),

    async plan(change, operation) {
      const { inputs, found } = change;
      (await clientOf(operation).version(operation)).requireFields(collection, toWire(inputs, fields), camelCase);
      const node = found && (await nodeIfAny(inputs.node, operation));
      if (!found || !node) return [];
      const edits = guardedEdits(
        collection,
        found.part,
        patchFor(found.part, await wantedOn(node, change, operation)),
        node,
      );
      return planMaintenance(node, edits, inputs.maintenanceForUpdates ?? allowsMaintenance(node, operation));
    },

    async converge(change, operation) {
      const { inputs, found, mark } = change;
      const machine = new Machine(await nodeFor(inputs.node, operation), operation);
      const { group, ...wanted } = await wantedOn(machine.node, change, operation);
      if (!found) {
        const extra = { ...(wanted.now.extra as Bag), ...markEntry(mark) };
        return { part: await createPart(machine, collection, { ...wanted.now, extra }), node: machine.node, group };
      }
      const edits = guardedEdits(collection, found.part, patchFor(found.part, wanted), machine.node);
      let latest = found;
      await withMaintenance(machine, edits.length > 0, async () => {
        const part = await patchPart(machine, collection, found.part, (seen) => patchFor(seen, wanted));
        latest = { part, node: machine.node, group: group ?? (part.portgroup_uuid ? found.group : undefined) };
        change.saw(latest);
      });
      return latest;
    },

    async setMark({ part, node }, mark, operation) {
      await patchPart(new Machine(node, operation), collection, part, (latest) => claimPatch(part, latest, mark));
    },

    async remove({ part, node }, _, operation) {
      const machine = new Machine(node, operation);
      // A node takes its ports with it.
      await withMaintenance(machine, false, () => deletePart(machine, collection, part)).catch(Vanished.ignore);
    },
  };
}
