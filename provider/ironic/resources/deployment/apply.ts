import { ConflictError, ProviderError } from "../../../core/runtime/errors";
import type { Operation, WriteOperation } from "../../../core/runtime/operation";
import { compact } from "../../../core/runtime/values";
import { fingerprintOf } from "../../client/effects";
import { agentLingers } from "../../client/fast-track";
import { Machine } from "../../client/machine";
import { withMaintenance } from "../../client/maintenance";
import { markOf, markPatch } from "../../client/marks";
import { patchFor } from "../../client/patch";
import { isMoving } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { nodeNotes } from "../node/notes";
import { inRollout } from "../rollout";
import { isTurnOpen, membersOf, termsFor } from "../rollout/members";
import { keepFormerRollout } from "../rollout/queue";
import { nextRootDevice } from "./disks";
import { describeImage, identify, isSameImage } from "./image";
import type { DeploymentChange } from "./inputs";
import { dropsSecureBoot, payloadOf } from "./instance-info";
import { type DeploymentStep, membershipOf, planDeployment, type Seen } from "./plan";
import { powerBackOn, powerOff } from "./power";
import { dropLingeringAgent, sendRebuild, turnSecureBootOff } from "./rebuild";
import {
  completedRevision,
  type Declared,
  deploymentNotes,
  isRebuildUnsent,
  ranNotes,
  recordedRevision,
  renewed,
  revisionOf,
  runningImage,
} from "./revision";
import { rewire } from "./vifs";
import { Writer } from "./writer";

const LAST_WRITE_MS = 3000;

type Step<Do> = Extract<DeploymentStep, { do: Do }>;

class Deployer {
  private readonly inputs;
  private readonly membership;
  private readonly writer;
  /** A create leaves a note in the mark until it returns. */
  private readonly unrecorded;

  constructor(
    private readonly change: DeploymentChange,
    private readonly machine: Machine,
    private readonly steps: DeploymentStep[],
    private readonly declared: Declared,
    private readonly seen: Seen,
  ) {
    this.inputs = change.inputs;
    this.membership = membershipOf(change);
    this.writer = new Writer(change, machine);
    this.unrecorded = change.kind === "update" ? undefined : (true as const);
  }

  async run(): Promise<void> {
    const { machine, membership, steps } = this;
    await withMaintenance(machine, false);
    if (steps[0]?.do === "wait") {
      await machine.untilStable();
      throw new ConflictError(
        `Ironic keeps working on ${machine.title}. Run again once the node is in a stable state.`,
      );
    }
    const first = steps.some((step) => step.do === "deploy");
    const takesDown = !first && steps.some(({ effect }) => effect && effect.harm !== "none");
    const work = async () => {
      for (const step of steps) await this.carryOut(step);
    };
    await keepFormerRollout(machine, membership, takesDown);
    if (takesDown) await this.writer.write("info");
    if (first || takesDown || isTurnOpen(machine.node, "instance_info"))
      await inRollout(machine, membership, takesDown, work);
    else await work();
    await this.protect();
  }

  private async carryOut(step: DeploymentStep): Promise<void> {
    const { machine, writer, inputs } = this;
    if (step.do === "keep") await this.keep(step);
    else if (step.do === "record") await this.record();
    else if (step.do === "deploy") await this.deploy(step);
    else if (step.do === "rebuild") await this.rebuild(step);
    else if (step.do === "wire" && !this.reservesFirst) await this.wire(step);
    else if (step.do === "restore") await machine.reach("restored");
    else if (step.do === "rescue") {
      await writer.write("info", () => ({ rescued: true }));
      await machine.reach("rescued", { rescue: { rescue_password: inputs.rescue?.password } });
    }
  }

  /** On a node that runs nothing of ours, VIFs wait until it is reserved. */
  private get reservesFirst(): boolean {
    return this.steps.some((step) => step.do === "deploy" || step.do === "record");
  }

  /** The note goes first, so that a VIF which the program drops is known to be ours whenever the run ends. */
  private async wire(step = this.steps.find((one) => one.do === "wire")): Promise<void> {
    if (!step) return;
    const noted = (node: Node) => [...new Set([...(deploymentNotes(node).vifs ?? []), ...step.attach])];
    await this.writer.write("info", (node) => ({ vifs: noted(node) }));
    await rewire(this.machine, step.attach, step.detach);
  }

  /** The notes that hold once the steps for the disk and the VIFs are done. */
  private settledNotes(node: Node) {
    const rescued = node.provision_state.includes("rescue") ? deploymentNotes(node).rescued : undefined;
    return { unrecorded: undefined, vifs: this.inputs.vifs, rescued, checkedAt: node.provision_updated_at };
  }

  private async keep({ deferred }: Step<"keep">): Promise<void> {
    const { declared, machine } = this;
    await powerBackOn(machine);
    await this.powerOffIfDue();
    // A re-image that was prepared and is no longer wanted leaves its image behind in `instance_info`.
    const unsent = isRebuildUnsent(machine.node);
    const undo = unsent && deferred.length === 0;
    await this.writer.write(undo ? "image" : "info", (node) => {
      const { next } = deploymentNotes(node);
      const accepted = deferred.filter((input) => !declared.causes.isEdited(input));
      const stillPrepared = !undo && next && { after: next.after, revision: renewed(declared, node, next.revision) };
      const { reimaged } = this.seen;
      return {
        ...this.settledNotes(node),
        accepted: accepted.length > 0 ? accepted : undefined,
        deferred: deferred.length > 0 ? deferred : undefined,
        // No note tells by which hints the image of a killed run, or of somebody else, was written.
        ...(next && !unsent && { rootDevice: undefined, reimagedAt: undefined }),
        ...(reimaged?.certain && { rootDevice: undefined, reimagedAt: reimaged.at }),
        ...(unsent ? { next: stillPrepared || undefined } : ranNotes(node)),
        revision: { ...(!unsent && { shown: ranNotes(node).revision?.shown }), ...completedRevision(declared, node) },
      };
    });
  }

  private async record(): Promise<void> {
    const { change, writer, declared } = this;
    // The stack did not put the workload there, so by default it must not erase it.
    if (change.kind === "create") writer.mark = { ...change.mark, origin: "adopted" };
    await writer.write("image", (node) => ({ revision: completedRevision(declared, node), ran: true, recorded: true }));
    await this.wire();
    await this.machine.reach("adopted");
    await writer.write("info", (node) => ({ checkedAt: node.provision_updated_at }));
  }

  private payload() {
    const { inputs, seen } = this;
    return payloadOf({ ...inputs, network: seen.network ?? inputs.network }, this.machine.node);
  }

  private async deploy({ forced }: Step<"deploy">): Promise<void> {
    const { machine, unrecorded } = this;
    const payload = this.payload();
    await this.writer.write("all", (node) => ({
      revision: revisionOf(this.declared, node),
      ...{ next: undefined, uncleaned: undefined, ran: undefined, kept: undefined },
      unready: termsFor(this.membership, node, false).unready,
      forced,
      unrecorded,
    }));
    // Before it cleans, Ironic deletes each Neutron port that has one of the node's MACs, as an attached VIF does.
    await machine.reach("available");
    await this.wire();
    await machine.reach("active", { active: payload, rebuild: payload });
    await this.finishImaging();
  }

  /** The note goes first. Whether the request followed can then be told from the node, so it is sent exactly once. */
  private async rebuild({ effect }: Step<"rebuild">): Promise<void> {
    const { machine, inputs } = this;
    // This comes before the write, which takes away the only sign that secure boot is on.
    if (machine.node.provision_state === "active" && dropsSecureBoot(inputs, machine.node))
      await turnSecureBootOff(machine);
    const lingers = agentLingers(machine.node);
    await this.writer.write("all", (node) => {
      const failed = node.provision_state === "deploy failed";
      const fingerprint = fingerprintOf(node) ?? (failed && fingerprintOf({ ...node, provision_state: "active" }));
      if (isMoving(node) || fingerprint !== effect?.fingerprint)
        throw new ConflictError(
          `The ${machine.title} changed before it could be re-imaged. Preview again to see its present state.`,
        );
      // Another try belongs to the re-image that failed, and keeps what that noted of the old system.
      const earlier = failed ? deploymentNotes(node) : {};
      return {
        revision: renewed(this.declared, node, earlier.revision ?? recordedRevision(node)),
        next: {
          revision: revisionOf(this.declared, node),
          after: earlier.next ? earlier.next.after : node.provision_updated_at,
          poweredOff: lingers || (isRebuildUnsent(node) && deploymentNotes(node).next?.poweredOff) || undefined,
        },
      };
    });
    try {
      if (lingers) await dropLingeringAgent(machine);
      await sendRebuild(machine, this.payload(), () => this.writer.write("all"));
    } catch (error) {
      if (lingers) await powerBackOn(machine).catch(() => {});
      throw error;
    }
    await this.finishImaging();
  }

  /** Comes before the notes that say that the deploy is over, so that it stays due if the run dies. */
  private async powerOffIfDue(): Promise<void> {
    if (this.steps.some((step) => step.do === "power off")) await powerOff(this.machine);
  }

  private async finishImaging(): Promise<void> {
    await this.powerOffIfDue();
    this.machine.client.limiter.giveWay(this.machine.operation);
    await this.writer.write("info", (node) => ({
      ...ranNotes(node),
      ...this.settledNotes(node),
      ...{ kept: undefined, recorded: undefined, accepted: undefined, deferred: undefined, reimagedAt: undefined },
      macs: this.seen.macs?.present,
      rootDevice: this.inputs.liveIso ? deploymentNotes(node).rootDevice : (nextRootDevice(this.inputs, node) ?? ""),
    }));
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

/** The engine starts nothing new after a failure, so members that it never reached are named here. */
async function describeOthers({ inputs, mark }: DeploymentChange, operation: Operation): Promise<string> {
  if (!inputs.rollout) return "";
  const members = await membersOf(inputs.rollout.group, mark.owner, operation);
  const behind = members.filter((member) => !isSameImage(identify(describeImage(member)), identify(inputs)));
  return behind.length > 0
    ? `\nIn rollout "${inputs.rollout.group}", these still run the old image: ${behind.map(labelOf).sort().join(", ")}.`
    : "";
}

export async function applyDeployment(
  change: DeploymentChange,
  steps: DeploymentStep[],
  operation: WriteOperation,
  seen: Seen,
): Promise<Node> {
  const node = change.found ?? seen.node;
  if (!node)
    throw new ProviderError(
      `Ironic has no node ${change.inputs.node}. Give the Deployment's \`node\` the \`id\` of a Node, or the name or UUID of an enrolled node.`,
    );
  const machine = new Machine(node, operation, (latest) => {
    if (change.found || markOf(latest, "instance_info")) change.saw(latest);
  });
  if (steps[0]?.do !== "wait") for (const note of planDeployment(change, seen).notes ?? []) operation.warn(note);
  try {
    await new Deployer(change, machine, steps, { ...change, listed: seen.listed }, seen).run();
  } catch (error) {
    if (error instanceof ConflictError || !(error instanceof ProviderError)) throw error;
    // The failure puts the deployment in state.
    await operation.aside(LAST_WRITE_MS, (aside) => noteRecorded(change, machine.node, aside)).catch(() => {});
    if (error.message.includes("No suitable device was found"))
      error.message +=
        " After a new root disk, correct rootDevice on its Node and change rebuildTrigger: see docs/troubleshooting/repairs.md.";
    const down =
      steps.some((step) => step.do === "rebuild") && !isSameImage(runningImage(node), runningImage(machine.node));
    if (down && !operation.signal.aborted) error.message += await describeOthers(change, operation).catch(() => "");
    throw error;
  }
  return { ...machine.node, vifs: change.inputs.vifs };
}

async function noteRecorded({ mark }: DeploymentChange, node: Node, operation: WriteOperation): Promise<void> {
  const isDue = (latest: Node) =>
    deploymentNotes(latest).unrecorded && markOf(latest, "instance_info")?.claim === mark.claim;
  if (!isDue(node) || isMoving(node)) return;
  await new Machine(node, operation).patch((latest) =>
    isDue(latest) ? markPatch(latest, markOf(latest, "instance_info"), { unrecorded: undefined }, "instance_info") : [],
  );
}
