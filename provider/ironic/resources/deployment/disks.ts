// Which disks a deploy or a re-image erases, in the words of the plan.
import type { Effect } from "../../../core/resource/effect";
import type { Operation } from "../../../core/runtime/operation";
import { Denied } from "../../client/answers";
import { assertDisksSafe, chosenRoot, diskChoiceOf, lossByCleaning } from "../../client/disk-choice";
import { rootDeviceOf } from "../../client/effects";
import { readObject } from "../../client/objects";
import type { ListedStep, Node } from "../../client/types";
import type { DeploymentInputs } from "./inputs";
import { deploymentNotes } from "./revision";

/** A deploy template that the deploy uses. `steps` is absent if this login may not read it. */
export interface Template {
  name: string;
  steps?: ListedStep[];
}

const withInstanceInfo = ({ instanceInfo }: DeploymentInputs, node: Node): Node => ({
  ...node,
  instance_info: { ...node.instance_info, ...instanceInfo },
});

/** The hints by which the next deploy picks its disk. */
export const nextRootDevice = (inputs: DeploymentInputs, node: Node) => rootDeviceOf(withInstanceInfo(inputs, node));

/** Ironic adds the steps of each deploy template that is named like one of the instance's traits. */
export async function readTemplates(inputs: DeploymentInputs, node: Node, operation: Operation): Promise<Template[]> {
  const { traits } = withInstanceInfo(inputs, node).instance_info;
  const templates = (Array.isArray(traits) ? traits.map(String) : []).map((name) =>
    readObject("deploy_templates", name, operation).then(
      (template) => ({ name, steps: template?.steps ?? [] }),
      (error) => Denied.ignore(error) ?? { name },
    ),
  );
  return Promise.all(templates);
}

const wipesDisks = ({ interface: from, step, priority = 0 }: ListedStep) =>
  priority > 0 && (from === "raid" || /^(erase_devices|burnin_disk)/.test(step));

/** Refuses a deploy that could write to the wrong disk, or erase one that its Node keeps. */
export function assertSafeToWrite(inputs: DeploymentInputs, node: Node, templates: Template[] = []): void {
  const steps = [...(inputs.deploySteps ?? []), ...templates.flatMap(({ steps = [] }) => steps)].filter(wipesDisks);
  assertDisksSafe("active", withInstanceInfo(inputs, node), steps);
}

/** What writing the declared image takes from the node's disks, and what it leaves. */
export function diskLoss(
  inputs: DeploymentInputs,
  node: Node,
  templates: Template[] = [],
): Pick<Effect, "erases" | "keeps" | "disk"> {
  const wipe = [...(inputs.deploySteps ?? []), ...templates.flatMap(({ steps = [] }) => steps)].find(wipesDisks);
  if (wipe) {
    const { erases, keeps } = diskChoiceOf(node).kept
      ? lossByCleaning(node)
      : { erases: "all its disks", keeps: undefined };
    return { erases: `${erases} (by the deploy step ${wipe.step})`, keeps };
  }

  const disk = nextRootDevice(inputs, node);
  const unread = templates.find(({ steps }) => !steps);
  if (unread) {
    const erases = `its root disk and perhaps the others (this login may not read the deploy template ${unread.name})`;
    return { erases, keeps: undefined, disk };
  }
  if (inputs.liveIso) return { erases: "what its system holds in memory", keeps: "its disks", disk };

  const { rootDevice: before } = deploymentNotes(node);
  const named = chosenRoot(withInstanceInfo(inputs, node))?.label;
  if (before === (disk ?? "") || (before === undefined && !disk))
    return { erases: named ? `its root disk ${named}` : "its root disk", keeps: "its other disks", disk };
  const picked = named ?? (disk ? `the disk with ${disk}` : "its smallest disk over 4 GiB");
  const erases = before === undefined ? picked : `${picked} (rootDevice has changed, so this may be a data disk)`;
  return { erases, keeps: "its other disks", disk };
}
