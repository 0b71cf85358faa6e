import { z } from "zod";
import { type Change, defineResource, type Plan, type Step, type Values } from "../../core/resource/contract";
import { ProviderError, Refusal } from "../../core/runtime/errors";
import type { Operation, WriteOperation } from "../../core/runtime/operation";
import { flatten } from "../../core/runtime/text";
import { type Bag, compact } from "../../core/runtime/values";
import { optional, required, text } from "../../core/schema/fields";
import { clientOf } from "../client/client";
import { futureNode } from "../client/effects";
import { expectNode } from "../client/expected";
import { Machine } from "../client/machine";
import { claimPatch, markEntry, markedMap, markOf } from "../client/marks";
import { name, reference, trait } from "../client/names";
import { createObject, readObject } from "../client/objects";
import { type PatchStep, patchFor } from "../client/patch";
import { camelCase, fromWire, toWire } from "../client/spelling";
import { isDeployed } from "../client/states";
import { type Allocation, labelOf, type Node } from "../client/types";
import { DEPLOYMENT, type Dependant, doomedAmong, identityOf, removeDependants, server } from "./common";
import { wasForgotten } from "./deployment/observe";
import { isCleanedBy } from "./node/notes";
import { unlessWrittenOff } from "./write-off";

const POLL_MS = 250;
// Allocating takes Ironic a moment. If its database is busy it drops the work, and the state stays "allocating" for good.
const PATIENCE_MS = 15_000;
const BUSY = /database is locked|deadlock/i;

const editable = {
  name: optional(name, "Its name. Ironic prefers a node of the same name. Defaults to the Pulumi name."),
  extra: optional(markedMap, "Free-form data. Only the keys given here are managed."),
};
const sorted = (items: string[]) => [...new Set(items)].sort();
const criteria = {
  resourceClass: optional(text, "The resource class that the node must have. Needed to allocate."),
  traits: optional(z.array(trait), "The traits that the node must have.", { canonical: sorted }),
  candidateNodes: optional(z.array(reference), "The UUIDs or names of the nodes to choose from.", {
    canonical: sorted,
  }),
  owner: optional(text, "The project that must own the node."),
};
const CRITERIA = Object.keys(criteria) as (keyof typeof criteria)[];
const inputs = { ...editable, ...criteria };
type Inputs = Values<typeof inputs>;

interface Found {
  allocation: Allocation;
  node?: Node;
  /** The candidates' names, where the program gives names. Ironic keeps their UUIDs. */
  aliases: Map<string, string>;
}

async function read(id: string, operation: Operation, known: Inputs = {}): Promise<Found | undefined> {
  const allocation = await readObject("allocations", id, operation);
  if (!allocation) return undefined;
  const aliases = new Map<string, string>();
  for (const given of known.candidateNodes ?? []) {
    const candidate = allocation.candidate_nodes.includes(given)
      ? undefined
      : await readObject("nodes", given, operation);
    if (candidate) aliases.set(candidate.uuid, given);
  }
  return {
    allocation,
    aliases,
    node: allocation.node_uuid ? await readObject("nodes", allocation.node_uuid, operation) : undefined,
  };
}

function candidatesOf({ allocation, aliases }: Found): string[] {
  return sorted(allocation.candidate_nodes.map((uuid) => aliases.get(uuid) ?? uuid));
}

/** The criteria that differ from the allocation's. Ironic cannot edit them. */
async function changedCriteria(
  { inputs, written, found }: Change<Inputs, Found>,
  operation: Operation,
): Promise<string[]> {
  const seen = found && (inputs.candidateNodes ? await read(found.allocation.uuid, operation, inputs) : found);
  if (!seen) return [];
  const { allocation } = seen;
  const have = {
    resourceClass: allocation.resource_class,
    owner: allocation.owner,
    traits: sorted(allocation.traits),
    candidateNodes: candidatesOf(seen),
  };
  return CRITERIA.filter(
    (key) => (inputs[key] ?? written[key]) !== undefined && String(inputs[key] ?? "") !== String(have[key] ?? ""),
  );
}

interface AllocationStep extends Step {
  do: "allocate" | "edit" | "remove dependants" | "delete";
  /** The running node that a lost allocation gets back. */
  backfill?: Node;
}

/** A lost allocation must not pick another node, or its Deployment would start a second machine beside the first. */
function planLost({ mark, state }: Change<Inputs, Found>, node: Node | undefined): Plan<AllocationStep> {
  if (node?.provision_state === "active" && markOf(node, "instance_info")?.owner === mark.owner)
    return { steps: [{ do: "allocate", backfill: node }] };
  const name = state?.nodeName ?? state?.node;
  const note = `Ironic lost the allocation of node ${name}. The first \`pulumi up\` that finds the node active restores the allocation. To pick another node, run with --replace.`;
  return { steps: [], notes: [note] };
}

/** Ironic gives an allocation to a running node only in place of the reservation that its Deployment made. */
function unreserve(node: Node, operation: WriteOperation): Promise<void> {
  return new Machine(node, operation).patch(({ instance_uuid, allocation_uuid }) =>
    instance_uuid && !allocation_uuid ? [{ op: "remove", path: "/instance_uuid" }] : [],
  );
}

/** Tells a preview's Deployments, which do not know the node yet, whether it may be one that is never cleaned. */
async function expectCandidate({ inputs: declared, mark }: Change<Inputs, Found>, operation: Operation): Promise<void> {
  const { name, resourceClass } = declared;
  const query = { resource_class: resourceClass, provision_state: "available", fields: "uuid,automated_clean,extra" };
  const client = clientOf(operation);
  const list = () => client.list("nodes", { query }, operation);
  const pool = await client.cache.share("pool", resourceClass ?? "", operation, list);
  const uncleaned = pool.some((node) => node.automated_clean === false);
  const fields = { name: `of allocation ${name}`, provision_state: "available", automated_clean: !uncleaned };
  expectNode(
    operation,
    futureNode(fields),
    [],
    pool.every((node) => isCleanedBy(mark.owner, node)),
  );
}

/** Sends what `decide` asks for. After a failure it decides again, from a fresh read. */
function write(
  found: Allocation,
  operation: WriteOperation,
  decide: (latest: Allocation) => PatchStep[] | "delete",
): Promise<unknown> {
  const client = clientOf(operation);
  return client.withRetries(operation, async (again) => {
    const latest = again ? await readObject("allocations", found.uuid, operation) : found;
    const edit = latest ? decide(latest) : [];
    const [path, title] = [["allocations", found.uuid], `allocation ${labelOf(found)}`];
    if (edit === "delete") return client.attempt({ action: `delete ${title}`, method: "DELETE", path }, operation);
    return (
      edit.length > 0 && client.attempt({ action: `update ${title}`, method: "PATCH", path, body: edit }, operation)
    );
  });
}

/** Ends `old`, if there is one, and allocates under its UUID, so that the resource keeps its id. */
async function allocate(
  change: Change<Inputs, Found>,
  old: Allocation | undefined,
  operation: WriteOperation,
  backfill?: Node,
): Promise<Allocation> {
  const { inputs: declared, mark } = change;
  if (old) await write(old, operation, () => "delete");
  if (backfill) await unreserve(backfill, operation);
  const fields: Bag = {
    ...toWire(declared, inputs),
    ...compact({ uuid: old?.uuid ?? change.id, node: backfill?.uuid }),
    extra: { ...declared.extra, ...markEntry(mark) },
  };
  const allocation = await createObject("allocations", `allocation ${declared.name}`, () => fields, operation);
  change.saw({ allocation, aliases: new Map() });
  return allocation;
}

/** The allocation once it has a node, or `undefined` if Ironic was too busy to decide by the deadline. */
async function settled(
  change: Change<Inputs, Found>,
  uuid: string,
  deadline: number,
  operation: Operation,
): Promise<Found | undefined> {
  const { name } = change.inputs;
  for (; ; await operation.sleep(POLL_MS)) {
    const found = await read(uuid, operation, change.inputs);
    if (!found) throw new ProviderError(`The allocation ${name} was deleted meanwhile. Run \`pulumi up --refresh\`.`);
    change.saw(found);
    const { state, last_error } = found.allocation;
    if (state === "active") return found;
    if (state === "error" && BUSY.test(last_error ?? "")) {
      operation.progress(`retrying after: ${last_error?.split("\n")[0]}`);
      await operation.sleep(POLL_MS * (1 + 4 * Math.random()));
      return undefined;
    }
    if (state === "error") {
      throw new ProviderError(
        `Could not allocate a node for ${name}: ${flatten(last_error ?? "")} ` +
          "Ironic picks only from available nodes that are unreserved, out of maintenance and of known power state.",
      );
    }
    if (Date.now() > deadline) return undefined;
    operation.progress(`allocation ${name} is ${state}`);
  }
}

export const allocation = defineResource(
  {
    token: "baremetal:ironic:Allocation",
    noun: "allocation",
    description:
      "Reserves an available node that fits some criteria. Pass its `node` to a Deployment. Ironic ends the allocation when the node is undeployed.",
    importId: "name or UUID",
    named: true,
    timeouts: { create: 10, update: 10, delete: 10 },
    inputs,
    outputs: {
      uuid: required(z.string(), "The allocation's UUID."),
      node: required(z.string(), "The UUID of the node that was reserved.", { follows: CRITERIA }),
      nodeName: optional(z.string(), "That node's name.", { follows: CRITERIA }),
      state: required(z.string(), '"allocating", "active" or "error".'),
    },
  },
  {
    server,
    names: ({ name }) => [`allocation ${name}`],
    find: (declared, operation) => read(declared.name ?? "", operation, declared),
    get: read,
    lookup: read,
    identify: ({ allocation }: Found) => identityOf(allocation),
    remakes: ({ inputs: declared, written, unfinished }) =>
      unfinished || CRITERIA.some((key) => String(declared[key]) !== String(written[key])),
    diff: (_, { state }) => ({ drift: state === "active" ? [] : ["resourceClass"] }),

    describe: (found, known) => ({
      ...fromWire(found.allocation, inputs, known),
      candidateNodes: candidatesOf(found),
      uuid: found.allocation.uuid,
      node: found.allocation.node_uuid ?? "",
      nodeName: found.node?.name ?? undefined,
      state: found.allocation.state,
    }),

    async observe(change, operation) {
      const version = await clientOf(operation).version(operation);
      version.require(57, "An Allocation");
      version.requireFields("allocations", toWire(change.inputs, inputs), camelCase);
      const changed = await changedCriteria(change, operation);
      if (change.lost && !change.found) {
        const node = await readObject("nodes", String(change.state?.node), operation);
        if (node?.provision_state !== "available") return { changed, lost: { node } };
      }
      if (operation.preview && (!change.found?.node || changed.length > 0)) await expectCandidate(change, operation);
      return { changed, lost: undefined };
    },

    isLost: async (_, { node }, operation, inState) =>
      !!node && (await wasForgotten(node, operation)) && (await inState(DEPLOYMENT, node)) !== false,

    plan(change, { changed, lost }): Plan<AllocationStep> {
      if (lost) return planLost(change, lost.node);
      const { found, inputs: declared, unknown, kind } = change;
      if (!found && !declared.resourceClass && !unknown.includes("resourceClass")) {
        throw new Refusal("resourceClass is required to allocate a node. Set it on the Allocation.");
      }
      const anew = !found || found.allocation.state === "error" || changed.length > 0;
      const node = changed.length > 0 ? found?.node : undefined;
      if (node && (isDeployed(node) || kind === "adopt")) {
        throw new Refusal(
          `Changing ${changed.join(", ")} would give up node ${labelOf(node)}, which is in use. Undo the change, or undeploy the node first.`,
        );
      }
      const step: AllocationStep = { do: anew ? "allocate" : "edit" };
      return { steps: [step], notes: node ? [`will give up node ${labelOf(node)} and allocate anew`] : [] };
    },

    // An allocation only reserves a node.

    async apply(change, [step], operation) {
      // Ironic reserves the node in the background, so an earlier reply may not show the reservation.
      clientOf(operation).cache.disable("enrolled");
      const { inputs: declared, written } = change;
      let allocation = change.found?.allocation;
      if (!allocation || step?.do === "allocate")
        allocation = await allocate(change, allocation, operation, step?.backfill);
      else {
        const wanted = { now: toWire(declared, editable), before: toWire(written, editable) };
        await write(allocation, operation, (latest) => patchFor(latest, wanted));
      }
      for (let tries = 1; ; tries++) {
        const found = await settled(change, allocation.uuid, Date.now() + tries * PATIENCE_MS, operation);
        if (found) return found;
        allocation = await allocate(change, allocation, operation, step?.backfill);
      }
    },

    async writeMark({ allocation }, mark, operation) {
      await write(allocation, operation, (latest) => claimPatch(allocation, latest, mark));
    },

    removal: unlessWrittenOff(
      {
        // Ironic keeps the allocation of a deployed node, and ends it with the undeploy.
        observe: (removal) => {
          const { node } = removal.found;
          return doomedAmong(removal, node && isDeployed(node) ? [{ token: DEPLOYMENT, id: node.uuid }] : []);
        },
        plan: (_, dependants: Dependant[]) => ({
          steps: [{ do: dependants.length > 0 ? "remove dependants" : "delete" } as AllocationStep],
        }),
        async apply(removal, [step]: AllocationStep[], operation, dependants: Dependant[]) {
          if (step?.do === "remove dependants") await removeDependants(removal, dependants, operation);
          await write(removal.found.allocation, operation, () => "delete");
        },
      },
      ({ node }: Found) => node,
    ),
  },
);
