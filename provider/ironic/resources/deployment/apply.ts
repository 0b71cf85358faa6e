import { randomUUID } from "node:crypto";
import type { Mark } from "../../../core/resource/mark";
import { LookAgain } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { type Bag, compact } from "../../../core/runtime/values";
import { bootModeOf, parseCapabilities } from "../../client/capabilities";
import { cannot, Machine } from "../../client/machine";
import { withMaintenance } from "../../client/maintenance";
import { markOf, markPatch } from "../../client/marks";
import { type PatchStep, patchFor } from "../../client/patch";
import { toWire } from "../../client/spelling";
import { isMoving, isRunning, next } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { countWipe } from "../../client/wipes";
import { nodeFor } from "../common";
import { nodeNotes } from "../node/notes";
import { IMAGE_KEYS, imageInfo } from "./image";
import { type DeploymentChange, type DeploymentInputs, driveFields } from "./inputs";
import { courseFor, describeDeferral } from "./plan";
import { awaitReady, probeFor, readyTimeoutMs } from "./readiness";
import {
  completedRevision,
  type DeploymentNotes,
  deploymentNotes,
  isRebuildUnsent,
  recordedRevision,
  revisionOf,
} from "./revision";
import { inRollout } from "./rollout";

/** What goes with every deploy, retry and rebuild. */
function payloadOf(inputs: DeploymentInputs): Bag {
  const drive = toWire(inputs, driveFields);
  const steps = inputs.deploySteps?.map((step) => ({ args: {}, ...step }));
  return compact({
    configdrive: Object.keys(drive).length > 0 ? drive : undefined,
    deploy_steps: steps?.length ? steps : undefined,
  });
}

/** What a deployment needs in `instance_info` beside the image. */
function bootInfo({ liveIso }: DeploymentInputs, node: Node): Bag {
  const secure = bootModeOf(parseCapabilities(node.properties.capabilities)) === "uefi-secure";
  return compact({
    deploy_interface: liveIso && !["ramdisk", "fake"].includes(String(node.deploy_interface)) ? "ramdisk" : undefined,
    // The node's capability only says that it can.
    capabilities: secure ? { secure_boot: "true" } : undefined,
  });
}

class Deployer {
  private readonly inputs: DeploymentInputs;
  readonly machine: Machine;
  /** Whether `instanceInfo` is written, so that its masked values need not be again. */
  private synced = false;

  constructor(
    private readonly change: DeploymentChange,
    node: Node,
    private readonly operation: Operation,
  ) {
    this.inputs = change.inputs;
    this.machine = new Machine(node, operation, (seen) => {
      if (change.found || markOf(seen, "instance_info")) change.saw(seen);
    });
  }

  async run(): Promise<void> {
    const { machine, change, inputs } = this;
    const payload = payloadOf(inputs);
    const underWay = isMoving(machine.node);
    if (underWay) await inRollout(machine, change, false, () => machine.rest());
    const course = courseFor(change, machine.node);

    if (course.do === "keep") {
      if (course.deferred.length > 0) this.operation.warn(describeDeferral(machine.node, course.deferred));
      // A re-image that was prepared and is no longer wanted leaves its image behind in `instance_info`.
      const undo = isRebuildUnsent(machine.node) && course.deferred.length === 0;
      const stays = isRebuildUnsent(machine.node) && !undo;
      await this.write(undo ? "image" : "info", (node) => ({
        revision: completedRevision(inputs, node),
        ...(!stays && { next: undefined }),
      }));
      if (deploymentNotes(machine.node).unready) await inRollout(machine, change, false, () => this.awaitReady());
    } else if (course.do === "record") {
      // The stack did not put the workload there, so by default it must not erase it.
      const mark: Mark = { ...change.mark, origin: change.kind === "create" ? "adopted" : change.mark.origin };
      await this.write("image", (node) => ({ revision: completedRevision(inputs, node) }), mark);
      await machine.reach("adopted");
    } else if (course.do === "deploy") {
      await inRollout(machine, change, false, async () => {
        await this.write("all", (node) => ({
          revision: revisionOf(inputs, node),
          next: undefined,
          uncleaned: undefined,
          unready: probeFor(inputs, node),
        }));
        await machine.reach("active", { active: payload, rebuild: payload });
        await this.awaitReady();
      });
    } else {
      await this.write("info", () => ({}));
      await inRollout(machine, change, true, () => this.rebuild(payload));
    }
    await this.protect();
  }

  /** The note goes first. Whether the request followed can then be told from the node, so it is sent exactly once. */
  private async rebuild(payload: Bag): Promise<void> {
    const { machine, inputs } = this;
    if (inputs.rollout) await machine.look();
    await machine.rest();
    const first = next(machine.node, "rebuilt", []);
    if (first.do === "fail") throw cannot("rebuilt", machine.node, first.reason);
    await countWipe(machine.node.uuid, labelOf(machine.node), this.operation);
    await this.write("all", (node) => ({
      revision: recordedRevision(node),
      next: { revision: revisionOf(inputs, node), after: node.provision_updated_at },
      unready: probeFor(inputs, node),
    }));
    await machine.reach("rebuilt", { rebuild: payload });
    await this.awaitReady();
  }

  private async awaitReady(): Promise<void> {
    const probe = probeFor(this.inputs, this.machine.node);
    if (probe) await awaitReady(probe, readyTimeoutMs(this.inputs), this.machine.title, this.operation);
    await this.write("info", () => ({ unready: undefined }));
  }

  /** Writes the mark and `instanceInfo`; also the image; or also all else that Ironic is about to deploy from. */
  private async write(
    scope: "info" | "image" | "all",
    notes: (node: Node) => Partial<DeploymentNotes>,
    mark = this.change.mark,
  ): Promise<void> {
    const { inputs, change } = this;
    const stale =
      scope === "info" ? [] : [...IMAGE_KEYS, ...(scope === "all" ? ["configdrive", "deploy_interface"] : [])];
    await this.machine.patch((node): PatchStep[] => {
      const now = {
        ...(scope !== "info" && imageInfo(inputs)),
        ...(scope === "all" && bootInfo(inputs, node)),
        ...inputs.instanceInfo,
      };
      const before = {
        ...Object.fromEntries(stale.map((key) => [key, ""])),
        ...(this.synced ? inputs : change.written).instanceInfo,
      };
      // Ironic refuses to overwrite `instance_uuid`, which makes it the one compare-and-set there is.
      const reserve =
        scope !== "info" && !node.instance_uuid && !isRunning(node) ? { instance_uuid: randomUUID() } : {};
      return [
        ...patchFor(node, {
          now: { instance_info: now, ...reserve },
          before: { instance_info: before },
          distrust: change.unfinished && !this.synced,
        }),
        ...markPatch(node, mark, { rollout: inputs.rollout?.group, ...notes(node) }, "instance_info"),
      ];
    });
    this.synced = true;
  }

  /** Ironic protects only a deployed node, so a Node that declares `protected` leaves that to its Deployment. */
  private protect(): Promise<void> {
    return this.machine.patch((node) => {
      const { protect } = nodeNotes(node);
      const due = protect && !node.protected && node.provision_state === "active";
      return due ? patchFor(node, { now: compact({ protected: true, protected_reason: protect.reason }) }) : [];
    });
  }
}

export async function convergeDeployment(change: DeploymentChange, operation: Operation): Promise<Node> {
  const waiting = new Machine(change.found ?? (await nodeFor(change.inputs.node, operation)), operation);
  await withMaintenance(waiting, false);
  if (!change.found) {
    await waiting.rest();
    if (isRunning(waiting.node) || markOf(waiting.node, "instance_info"))
      throw new LookAgain(`Something else is deploying ${waiting.title}.`);
  }
  const deployer = new Deployer(change, waiting.node, operation);
  await deployer.run();
  return deployer.machine.node;
}
