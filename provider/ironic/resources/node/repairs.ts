import { isDeepStrictEqual } from "node:util";
import { flatten } from "../../../core/runtime/text";
import { markOf } from "../../client/marks";
import { isDeployed, isRunning } from "../../client/states";
import type { NodeChange } from "./find";
import { macsAfter } from "./ports";

/** What the user must know of an edit that is half of a repair. */
export function repairRemarks(change: NodeChange): string[] {
  const { found, mark, kind, inputs, written } = change;
  if (!found) return [];
  const remarks: string[] = [];
  const deployment = markOf(found.node, "instance_info");
  const takesOver = kind === "adopt" || (kind === "update" && written.name === undefined);
  if (takesOver && deployment && deployment.owner !== mark.owner) {
    remarks.push(
      flatten(
        `its deployment belongs to ${deployment.owner} (as "${deployment.resource}"), which can still re-image or erase it. `,
      ) +
        ' To take the running machine over, also declare its Deployment here, with adopt: "always" (see docs/troubleshooting/repairs.md)',
    );
  }
  const [before, after] = [found.ports.map(({ address }) => address), macsAfter(change)];
  if (
    isRunning(found.node) &&
    before.some((mac) => !after.includes(mac)) &&
    after.some((mac) => !before.includes(mac))
  ) {
    remarks.push(
      "its new MACs are assumed to be those of a new NIC or board, and the disks are kept, so the system on them may still expect the old MACs. " +
        "If another machine replaces this one, set `spare` (see docs/troubleshooting/repairs.md)",
    );
  }
  const [hints, oldHints] = [inputs, written].map((one) => one.rootDevice ?? one.properties?.root_device);
  if (isDeployed(found.node) && written.name !== undefined && !isDeepStrictEqual(hints, oldHints)) {
    remarks.push(
      "rootDevice reaches the machine at its next re-image; after a new root disk, also change rebuildTrigger on its Deployment (see docs/troubleshooting/repairs.md)",
    );
  }
  return remarks;
}
