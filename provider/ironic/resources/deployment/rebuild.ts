// Sends Ironic's `rebuild`, and makes up for what that verb leaves undone.
import { ProviderError } from "../../../core/runtime/errors";
import { flatten } from "../../../core/runtime/text";
import type { Bag } from "../../../core/runtime/values";
import { isRejected, REBUILD_BUG } from "../../client/answers";
import { partOfRebuild, powerRequest, secureBootRequest } from "../../client/guarded";
import type { Machine } from "../../client/machine";
import { patchFor } from "../../client/patch";
import type { Node } from "../../client/types";
import { awaitPower } from "./power";

const SECURE_BOOT_SINCE = 76;
const POLL_MS = 1000;

/** Ironic turns secure boot on at any deploy that asks for it, and off only at an undeploy. The BMC may reboot for it. */
export async function turnSecureBootOff(machine: Machine): Promise<void> {
  const { operation, client, title } = machine;
  // Ironic has never been able to read the setting, so it has not set it either.
  if (machine.node.secure_boot === null) return;
  (await client.version(operation)).require(SECURE_BOOT_SINCE, "Turning secure boot off in a re-image");
  await machine.command(partOfRebuild(machine, secureBootRequest(machine, false)), () => false);
  // Ironic shows this work only by holding the node's lock.
  for (await machine.look(); machine.node.reservation; await machine.look()) {
    operation.progress(`${title} is turning secure boot off`);
    await operation.sleep(POLL_MS);
  }
  const { last_error } = machine.node;
  if (last_error)
    throw new ProviderError(`The ${title} was not re-imaged, as secure boot is still on: ${flatten(last_error)}`);
}

/** After a fast-track deploy, Ironic takes the agent for alive and would not boot a new one. A power-off ends that. */
export async function dropLingeringAgent(machine: Machine): Promise<void> {
  const reboots = machine.node.disable_power_off === true;
  const request = partOfRebuild(machine, powerRequest(machine, reboots ? "rebooting" : "power off"));
  const outcome = await machine.command(
    request,
    (node) => !!node.target_power_state || node.power_state === "power off",
  );
  await awaitPower(machine, reboots ? "power on" : "power off", outcome);
}

/**
 * Ironic 39 answers 500 to a `rebuild` with no `image_source`, and allows none beside a live ISO. An undeploy would
 * clean the disks. But from "deploy failed" Ironic takes `active`, and a rebuild with no steps leads there.
 */
async function failEmptyRebuild(machine: Machine): Promise<void> {
  machine.operation.info(
    `Ironic cannot rebuild ${machine.title} from a live ISO, so it is deployed by way of the state "deploy failed". No disk is touched.`,
  );
  // This is never fetched. Ironic remembers an image's type, and after a whole-disk image it would boot from the disk.
  const url = machine.node.instance_info.boot_iso;
  const standIn = { image_source: url, kernel: url, ramdisk: url, image_type: "partition" };
  await machine.patch((node) =>
    patchFor(node, { now: { instance_info: standIn }, before: { instance_info: { boot_iso: "", traits: [] } } }),
  );
  const { provision_updated_at: before } = machine.node;
  const hasFailed = ({ provision_state, provision_updated_at }: Node) =>
    provision_state === "deploy failed" && provision_updated_at !== before;
  const deploy_steps = [{ interface: "deploy", step: "deploy", args: {}, priority: 0 }];
  await machine.reach("rebuilt", { rebuild: { deploy_steps } }).catch((error) => {
    if (!hasFailed(machine.node)) throw error;
  });
  if (!hasFailed(machine.node))
    throw new ProviderError(
      `Ironic did not boot the new ISO on ${machine.title}. Remove the Deployment and declare it again.`,
    );
}

/** `rewrite` gives `instance_info` the declared image again. */
export async function sendRebuild(machine: Machine, payload: Bag, rewrite: () => Promise<void>): Promise<void> {
  const { instance_info: info, driver_internal_info: internal } = machine.node;
  const live = info.boot_iso && !info.image_source;
  if (!live || !internal.is_whole_disk_image) {
    try {
      return await machine.reach("rebuilt", { rebuild: payload });
    } catch (error) {
      if (!live || !isRejected(error, 500) || !REBUILD_BUG.test(error.reason)) throw error;
    }
  }
  const prepared = machine.node.provision_state === "deploy failed" && internal.is_whole_disk_image === false;
  if (!prepared) await failEmptyRebuild(machine).finally(rewrite);
  await machine.reach("active", { active: payload });
}
