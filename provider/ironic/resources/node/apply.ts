import { ConflictError, messageOf } from "../../../core/runtime/errors";
import type { WriteOperation } from "../../../core/runtime/operation";
import { clientOf } from "../../client/client";
import { readHardware } from "../../client/inventory";
import { withMaintenance } from "../../client/maintenance";
import { patchFor } from "../../client/patch";
import { isDeployed } from "../../client/states";
import { inRollout } from "../rollout";
import { isTurnOpen } from "../rollout/members";
import { keepFormerRollout } from "../rollout/queue";
import { inspectInOwnMode, keepBootMode } from "./boot-mode";
import { applySettings, recordOutcome, syncRaidTarget } from "./configure";
import { verifyCredentials } from "./credentials";
import { assertDisksFound } from "./disks";
import { enrol, syncFields, syncTraits } from "./edits";
import { type FoundNode, type NodeChange, withDetails } from "./find";
import { edited } from "./forecast";
import { isTaken, NodeMachine } from "./notes";
import { canStepBack, guardedEdits, type NodeStep, remarks, type Seen, takesDown } from "./plan";
import { syncPorts } from "./ports";
import { applyPower } from "./power";
import { provisioningFor } from "./provisioning";
import { isOursFromEmpty, unapplied } from "./settings";
import { membershipOf } from "./standing-notes";

class NodeRun {
  private readonly inputs;
  private readonly machine;
  /** The change once its fields are written, after which masked values need not be written again. */
  private readonly synced;

  constructor(
    private readonly change: NodeChange,
    private readonly found: FoundNode,
    private readonly seen: Seen,
    operation: WriteOperation,
  ) {
    this.inputs = change.inputs;
    this.synced = { ...change, found, written: change.inputs, unfinished: false };
    this.machine = new NodeMachine(found.node, operation, (node) => {
      change.saw({ ...found, node });
      found.node = node;
    });
  }

  /** Edits come first, so that a node gets new credentials before it is asked to use them, and a dead BMC blocks none. */
  async run(steps: NodeStep[]): Promise<void> {
    const { machine, inputs, change, seen } = this;
    if (inputs.maintenance === false) await machine.setMaintenance(false);
    if (steps[0]?.do === "wait") {
      await machine.untilStable();
      throw new ConflictError(
        `Ironic keeps working on ${machine.title}. Run again once the node is in a stable state.`,
      );
    }
    await keepFormerRollout(machine, membershipOf(change), isDeployed(machine.node) && steps.some(takesDown));
    await recordOutcome(machine, change, seen);
    await this.edit();
    await this.provision(steps);
    await this.runInTurn(steps);
    await this.noteStatus();
    if (inputs.maintenance && (inputs.maintenanceReason || !machine.node.maintenance)) {
      if (!machine.node.maintenance) await machine.untilStable();
      await machine.setMaintenance(inputs.maintenanceReason ?? null);
    }
  }

  /** Lets `status --wide` show these from one list of nodes. */
  private noteStatus(): Promise<void> {
    const { machine, change, found } = this;
    const pending = unapplied(change, machine.node, found);
    const versions = Object.keys(found.firmware ?? {}).length > 0 ? found.firmware : undefined;
    return machine.note({ pending: pending.length > 0 ? pending : undefined, firmwareVersions: versions });
  }

  private async edit(): Promise<void> {
    const { machine, change, inputs, found } = this;
    if (inputs.retired && !machine.node.retired && !isDeployed(machine.node)) {
      await machine.untilStable();
      if (machine.node.provision_state === "available") await machine.reach("manageable");
    }
    if (inputs.portGroups?.length && change.found) await this.readPorts();
    if (canStepBack(machine.node) && guardedEdits(change, found, this.seen.isEnabled).length > 0)
      await machine.reach("manageable");
    await this.write(change.found ? change : this.synced);
    await syncTraits(machine, change);
    await verifyCredentials(machine, change);
    // A RAID edit that failed and was taken back has left its layout as the target.
    const keepsArray = inputs.raid && !unapplied(change, machine.node, this.seen).includes("raid");
    if (change.unfinished && keepsArray && !isTaken(machine.node)) await syncRaidTarget(machine, inputs);
  }

  private write(change: NodeChange): Promise<void> {
    const { machine, found } = this;
    const { isEnabled } = this.seen;
    return withMaintenance(machine, guardedEdits(change, found, isEnabled).length > 0, async () => {
      await syncFields(machine, change, isEnabled);
      await syncPorts(machine, change, found);
    });
  }

  private async readPorts(): Promise<void> {
    const { portGroups } = this.inputs;
    const { ports, groups } =
      (await withDetails(this.machine.node, { portGroups }, this.machine.operation)) ?? this.found;
    Object.assign(this.found, { ports, groups });
  }

  private async provision(steps: NodeStep[]): Promise<void> {
    const { machine, inputs, change } = this;
    const returns = steps.some((step) => step.do === "rest" && step.goal === "available");
    if (returns && machine.node.provision_state === "available" && !isOursFromEmpty(machine.node))
      await machine.note({ returns: true });
    const first = steps.find((step) => ["configure", "inspect", "rest"].includes(step.do));
    if (first) await keepBootMode(machine, first.do === "inspect");
    for (const step of steps) {
      if (step.do === "configure") await applySettings(machine, change, this.found, step);
      else if (step.do === "rest") await machine.reach(step.goal);
      else if (step.do === "inspect") {
        if (inputs.inspectTrigger !== undefined && change.causes.isEdited("inspectTrigger")) {
          const { uuid, inspection_finished_at: before } = machine.node;
          await machine.note({
            inspected: { value: change.digests.of("inspectTrigger", uuid, inputs.inspectTrigger), before },
          });
        }
        await this.inspect();
      } else continue;
      // Inspection overwrites properties and ports, and deleting an array drops the root device hint.
      await this.write(this.synced);
      if (step.do === "inspect") assertDisksFound(this.synced, machine.node, false);
    }
  }

  private async inspect(): Promise<void> {
    const { machine, found } = this;
    await inspectInOwnMode(machine).catch(async (error) => {
      // Ironic's root-device hook fails on a hint that matches nothing, and the inventory that would say why is lost.
      if (!this.inputs.rootDevice || !messageOf(error).includes("No disks satisfied root device hints")) throw error;
      await machine.patch((node) => patchFor(node, { now: {}, before: { properties: { root_device: {} } } }));
      await machine.reach("inspected");
    });
    await this.readPorts();
    found.hardware = await readHardware(machine.node, machine.operation);
  }

  private async runInTurn(steps: NodeStep[]): Promise<void> {
    const { machine, change } = this;
    const work = async () => {
      for (const step of steps) {
        if (step.do === "service") await applySettings(machine, change, this.found, step);
        if (step.do === "service" || step.do === "restore") await machine.reach("restored");
      }
      await recordOutcome(machine, change, {});
      await applyPower(machine, change);
    };
    const down = isDeployed(machine.node) && steps.some(takesDown);
    if (down || isTurnOpen(machine.node, "extra")) await inRollout(machine, membershipOf(change), down, work);
    else await work();
  }
}

export async function applyNode(
  change: NodeChange,
  steps: NodeStep[],
  operation: WriteOperation,
  seen: Seen,
): Promise<FoundNode> {
  const planned = edited(change, seen.isEnabled);
  if (steps[0]?.do !== "wait")
    for (const remark of remarks(change, planned, provisioningFor(change, planned, seen), seen)) operation.warn(remark);
  const found: FoundNode = change.found ?? {
    node: await enrol(change, planned, seen.isEnabled, operation),
    ports: [],
    groups: [],
  };
  found.firmware = seen.firmware ?? found.firmware;
  found.bios = seen.bios ?? found.bios;
  change.saw(found);
  await new NodeRun(change, found, seen, operation).run(steps);
  if (!change.found && found.node.provision_state === "available")
    clientOf(operation).cache.set("enrolled", found.node.uuid, found.node);
  return found;
}
