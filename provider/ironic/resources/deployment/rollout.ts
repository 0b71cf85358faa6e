import { messageOf, ProviderError } from "../../../core/runtime/errors";
import { Locks } from "../../../core/runtime/locks";
import type { Operation } from "../../../core/runtime/operation";
import { clientOf } from "../../client/client";
import type { Machine } from "../../client/machine";
import { markOf } from "../../client/marks";
import { isMoving } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { describeImage, identify, isSameImage } from "./image";
import type { DeploymentChange } from "./inputs";
import { readyTimeoutMs, whyNotReady } from "./readiness";
import { deploymentNotes, isRebuildUnsent } from "./revision";

const POLL_MS = 500;
// How long a member that is down for good may take to turn up for its own repair.
const GRACE_MS = 5000;

/** One group, as this run sees it. Who else is down is always asked of Ironic, so the limit holds across runs. */
class Group {
  readonly queue = new Locks();
  readonly working = new Set<string>();
  readonly failed = new Map<string, string>();
}

const groups = () => new Map<string, Group>();

async function membersOf({ inputs, mark }: DeploymentChange, operation: Operation): Promise<Node[]> {
  const query = { fields: "uuid,name,provision_state,provision_updated_at,instance_info" };
  const nodes = await clientOf(operation).list("nodes", { query }, operation);
  return nodes.filter(
    (node) =>
      deploymentNotes(node).rollout === inputs.rollout?.group && markOf(node, "instance_info")?.owner === mark.owner,
  );
}

async function isDown(node: Node, operation: Operation): Promise<boolean> {
  if (node.provision_state !== "active") return true;
  const { unready } = deploymentNotes(node);
  return !!unready && !isRebuildUnsent(node) && (await whyNotReady(unready, operation)) !== undefined;
}

/** Returns once taking this node down keeps the group within its limit. */
async function awaitTurn(group: Group, change: DeploymentChange, { node, operation, title }: Machine): Promise<void> {
  const { group: name, maxUnavailable = 1, maxFailures = 1 } = change.inputs.rollout ?? {};
  const untouched = (why: string) =>
    new ProviderError(`The ${title} was left untouched, and still runs its old image: ${why}.`);
  for (let hopeful = Date.now(); ; await operation.sleep(POLL_MS)) {
    if (group.failed.size >= maxFailures)
      throw untouched(`rollout "${name}" stopped after ${[...group.failed.values()].join(", ")} failed`);
    if (group.working.size >= maxUnavailable) {
      hopeful = Date.now();
      continue;
    }
    const down: Node[] = [];
    for (const member of await membersOf(change, operation)) {
      if (member.uuid !== node.uuid && !group.working.has(member.uuid) && (await isDown(member, operation)))
        down.push(member);
    }
    if (group.failed.size >= maxFailures) continue;
    if (new Set([...group.working, ...down.map(({ uuid }) => uuid)]).size < maxUnavailable) return;

    // Members that no operation of this run is at work on may never come back, and with --parallel 1 none can be.
    if (group.working.size > 0 || down.some(isMoving)) hopeful = Date.now();
    const booting = down.some((member) => member.provision_state === "active" && !group.failed.has(member.uuid));
    if (Date.now() - hopeful > (booting ? readyTimeoutMs(change.inputs) : GRACE_MS)) {
      throw untouched(
        `in rollout "${name}", ${down.map(labelOf).join(", ")} must be up first (mend that with --target)`,
      );
    }
  }
}

/** Runs `work`, which takes the node down or brings it back up, within the limits of its rollout group. */
export async function inRollout(
  machine: Machine,
  change: DeploymentChange,
  takesDown: boolean,
  work: () => Promise<void>,
): Promise<void> {
  const name = change.inputs.rollout?.group;
  if (name === undefined) return work();
  const { operation, node } = machine;
  const all = operation.session.service(groups);
  const group = all.get(name) ?? new Group();
  all.set(name, group);

  if (takesDown && !(await isDown(node, operation))) {
    operation.progress(`${machine.title} is waiting for its turn in rollout "${name}"`);
    const admission = group.queue.hold(name, operation, async () => {
      await awaitTurn(group, change, machine);
      group.working.add(node.uuid);
    });
    await operation.untimed(admission);
  }
  group.working.add(node.uuid);
  try {
    await work();
  } catch (error) {
    group.failed.set(node.uuid, labelOf(node));
    if (!takesDown || operation.signal.aborted) throw error;
    throw new ProviderError(messageOf(error) + (await describeOthers(group, change, operation).catch(() => "")));
  } finally {
    group.working.delete(node.uuid);
  }
}

/** The engine starts nothing new after a failure, so members that it never reached are named here. */
async function describeOthers(group: Group, change: DeploymentChange, operation: Operation): Promise<string> {
  const wanted = identify(change.inputs);
  const behind = (await membersOf(change, operation)).filter(
    (member) => !group.working.has(member.uuid) && !isSameImage(identify(describeImage(member)), wanted),
  );
  return behind.length > 0
    ? `\nIn rollout "${change.inputs.rollout?.group}", these still run the old image: ${behind.map(labelOf).sort().join(", ")}.`
    : "";
}
