import { randomUUID } from "node:crypto";
import { ConflictError, Refusal } from "../../../core/runtime/errors";
import { Denied } from "../../client/answers";
import type { Machine } from "../../client/machine";
import { markOf, markPatch } from "../../client/marks";
import { type PatchStep, patchFor } from "../../client/patch";
import { isRunning } from "../../client/states";
import type { Node } from "../../client/types";
import { DROPPED_DEPLOYMENT_NOTES } from "../format-1";
import { withDueBootMode } from "../node/boot-mode";
import { rolloutNotes } from "../rollout/members";
import type { DeploymentChange } from "./inputs";
import { instanceInfoFor, type Scope } from "./instance-info";
import { membershipOf } from "./plan";
import type { DeploymentNotes } from "./revision";

/** Patches a node. A lessee may not touch `instance_uuid`, and then the mark alone is the reservation. */
export async function patchReserving(machine: Machine, decide: (node: Node) => PatchStep[]): Promise<void> {
  await machine.patch(decide).catch((error) => {
    if (!(error instanceof Denied) || error.right !== "baremetal:node:update:instance_uuid") throw error;
    return machine.patch((node) => decide(node).filter(({ path }) => path !== "/instance_uuid"));
  });
}

/** Writes one deployment's `instance_info`, with its mark. */
export class Writer {
  /** Whether `instanceInfo` is written, so that its masked values need not be again. */
  private synced = false;
  private readonly planned: Node;
  mark;

  constructor(
    private readonly change: DeploymentChange,
    private readonly machine: Machine,
  ) {
    this.planned = machine.node;
    this.mark = change.mark;
  }

  async write(scope: Scope, notes: (node: Node) => Partial<DeploymentNotes> = () => ({})): Promise<void> {
    const { change, machine } = this;
    const { inputs } = change;
    const { minor } = await machine.client.version(machine.operation);
    await patchReserving(machine, (node) => {
      this.assertStillOurs(node);
      const due = scope === "all" ? withDueBootMode(node) : node;
      const { now, stale } = instanceInfoFor(scope, inputs, due, minor);
      const before = {
        ...Object.fromEntries(stale.map((key) => [key, ""])),
        ...(this.synced ? inputs : change.written).instanceInfo,
      };
      // Ironic refuses to overwrite `instance_uuid`, which makes it the one compare-and-set there is.
      const reserves = scope !== "info" && !node.instance_uuid && !isRunning(node);
      return [
        ...patchFor(node, { now: { properties: due.properties }, before: { properties: node.properties } }),
        ...patchFor(node, {
          now: { instance_info: now, ...(reserves && { instance_uuid: randomUUID() }) },
          before: { instance_info: before },
          distrust: change.unfinished && !this.synced,
        }),
        ...markPatch(
          node,
          this.mark,
          { ...DROPPED_DEPLOYMENT_NOTES, ...rolloutNotes(membershipOf(change), node), ...notes(node) },
          "instance_info",
        ),
      ];
    });
    this.synced = true;
  }

  private assertStillOurs(node: Node): void {
    const { title } = this.machine;
    const mark = markOf(node, "instance_info");
    if (mark?.claim === this.mark.claim) return;
    if (mark || isRunning(node) || markOf(this.planned, "instance_info"))
      throw new ConflictError(`Something else is deploying or undeploying ${title}. Run again once that has finished.`);
    if (node.instance_uuid && node.instance_uuid !== this.planned.instance_uuid) {
      throw new Refusal(
        `The ${title} was left alone: another tool has just reserved it for the instance ${node.instance_uuid}. Deploy on another node.`,
      );
    }
  }
}
