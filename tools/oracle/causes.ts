// Which harm the program's own edit gives cause for. It reads the inputs as the program wrote them, and no plan.
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import type { Json } from "../lab/ironic-api";
import { describeHarm, type Harm } from "./harm";

/** What one run does to one resource of the program. */
export interface Edit {
  /** A token without its package, such as "ironic:Node". */
  type: string;
  /** The names and ids of the object that it stands for. */
  names: string[];
  /** Its inputs in the last run that finished, and in this one. There are none before its first run. */
  before?: Json;
  after?: Json;
  /** `pulumi destroy` deletes it. */
  destroyed?: boolean;
}

/** The requests that an edit allows, as the judges of `ironic.ts` and `libvirt.ts` word them. */
type Allowed = (RegExp | false | undefined)[];
type Rules = (edit: { first: boolean; after: Json; edited(...inputs: string[]): boolean }) => Allowed;

const STOP_GUEST = /^DOMAIN_(SHUTDOWN|DESTROY)/;
const CLEAN = /^provide in state manageable/;
const STEPS = ["bios", "firmware", "raid", "cleanSteps"];
const DISK = ["image", "liveIso", "userData", "metaData", "networkData", "network", "vendorData", "deploySteps"];
const DATA = ["source", "checksum", "unpack", "content", "cloneOf", "backingVolume", "format"];
const DEVICES = ["disks", "cdroms", "cloudInit", "interfaces"];
const SIZE = ["memory", "maxMemory", "vcpus", "maxVcpus"];

const RULES: Record<string, Rules> = {
  "ironic:Node": ({ first, after, edited }) => [
    first && !after.alreadyDeployed && CLEAN,
    edited("inspectTrigger", "provisionState", ...STEPS) && CLEAN,
    edited(...STEPS) && /^clean /,
    edited(...STEPS) && after.serviceOnChange === "service" && /^service /,
    edited("rebootTrigger") && /^(soft )?rebooting /,
    after.powerState === "off" && /^(soft )?power off /,
  ],
  "ironic:Deployment": ({ first, after, edited }) => [
    first && !after.alreadyDeployed && /^(provide in state manageable|active in state available)/,
    (edited("rebuildTrigger") || (edited(...DISK) && after.onChange === "rebuild")) && /^rebuild /,
    edited("rescue") && /^(un)?rescue /,
    edited("vifs") && /^DELETE vifs/,
  ],
  "libvirt:Volume": ({ after, edited }) => [
    (edited("rebuildTrigger") || (edited(...DATA) && after.onChange === "rebuild")) && /^STORAGE_VOL_(DELETE|UPLOAD)/,
  ],
  "libvirt:Domain": ({ after, edited }) => [
    (after.running === false || (after.restartOnChange && edited(...SIZE, ...DEVICES))) && STOP_GUEST,
    edited(...DEVICES) && /^DOMAIN_(DETACH|UPDATE)_DEVICE/,
    edited("memory") && /^DOMAIN_SET_MEMORY/,
    edited("vcpus") && /^DOMAIN_SET_VCPU/,
  ],
  "libvirt:Snapshot": ({ after, edited }) => [
    edited("revertTrigger") && after.revertTrigger !== undefined && /^DOMAIN_REVERT_TO_SNAPSHOT/,
  ],
  "libvirt:Network": ({ after, edited }) => [
    after.restartOnChange && edited("mode", "cidrs", "mtu") && /^NETWORK_DESTROY/,
  ],
};

const REMOVALS: Record<string, RegExp> = {
  "ironic:Node": /^deleted /,
  "ironic:Deployment": /^deleted /,
  "libvirt:Volume": /^STORAGE_VOL_DELETE/,
  "libvirt:Domain": /^DOMAIN_(SHUTDOWN|DESTROY|UNDEFINE|MANAGED_SAVE_REMOVE)/,
  "libvirt:Snapshot": /^DOMAIN_SNAPSHOT_DELETE/,
};

function allowedBy({ type, before, after, destroyed }: Edit): Allowed {
  // The first run takes the declared values as they are, so it has no edits.
  const edited = (...inputs: string[]) => before && inputs.some((key) => !isDeepStrictEqual(before[key], after[key]));
  return [destroyed && REMOVALS[type], ...((after && RULES[type]?.({ first: !before, after, edited })) ?? [])];
}

/** A guest with `restartOnChange` may be stopped for an edit that rebuilds one of its disks. */
function reImages({ type, after }: Edit, edits: Edit[]): Allowed {
  if (type !== "libvirt:Domain" || !after?.restartOnChange) return [];
  const isItsDisk = ({ names }: Edit) => after.disks?.some(({ volume }: Json) => names.includes(volume));
  const rebuilds = (edit: Edit) => edit.type === "libvirt:Volume" && !edit.destroyed && allowedBy(edit).some(Boolean);
  return [edits.filter(isItsDisk).some(rebuilds) && STOP_GUEST];
}

/** Fails on each harm that no edit to the harmed object asks for. */
export function assertCaused(harms: Harm[], edits: Edit[]): void {
  const isCaused = ({ request, target }: Harm) =>
    edits
      .filter(({ names }) => names.some((name) => target.names.includes(name)))
      .flatMap((edit) => [...allowedBy(edit), ...reImages(edit, edits)])
      .some((allowed) => allowed instanceof RegExp && allowed.test(request));
  const uncaused = harms.filter((harm) => !isCaused(harm)).map(describeHarm);
  assert(uncaused.length === 0, `The program gives no cause: ${uncaused.join("; ")}.`);
}
