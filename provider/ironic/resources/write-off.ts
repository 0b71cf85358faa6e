import type { Removal, Remover, Step } from "../../core/resource/contract";
import { ConflictError, ProviderError, Refusal } from "../../core/runtime/errors";
import { cannot } from "../client/machine";
import { obstacle } from "../client/states";
import { labelOf, type Node } from "../client/types";

// A machine that will never answer again cannot be undeployed. `baremetal:writeOff` lets its resources go without that.

const WRITTEN_OFF = Symbol("written off");

export const notCleaned = (node: Node) =>
  `The disks of node ${labelOf(node)} were not cleaned, and may still hold data. If the machine comes back, it boots its old system.`;

function addAdvice(error: unknown, node: Node | undefined): unknown {
  if (node && error instanceof ProviderError && !(error instanceof ConflictError)) {
    error.message += `\nIf the machine will never answer again, add "${node.uuid}" to the list baremetal:writeOff in the stack's config. The node is then deleted from Ironic with its disks not cleaned: see docs/troubleshooting/repairs.md.`;
  }
  return error;
}

/** Ironic deletes no protected node, so that is refused before any of the node's resources is dropped. */
function assertUnprotected(node: Node): void {
  const reason = obstacle({ ...node, maintenance: false }, "deleted");
  if (reason) throw cannot("removable", node, reason);
}

/**
 * Wraps the removal of something that lives on a node. Where that node is written off, `instead` is used,
 * and by default nothing is sent: Ironic deletes a node's deployment, ports and allocation with it.
 */
export function unlessWrittenOff<Inputs, Outputs, Found, Seen, S extends Step>(
  remover: Remover<Inputs, Outputs, Found, Seen, S>,
  nodeOf: (found: Found) => Node | undefined,
  instead: Pick<Remover<Inputs, Outputs, Found>, "plan" | "apply"> = {
    plan: () => ({ steps: [] }),
    apply: async () => {},
  },
): Remover<Inputs, Outputs, Found, unknown> {
  const nodeIn = ({ found }: Removal<Inputs, Found>) => nodeOf(found);
  return {
    ...remover,
    async observe(removal, operation) {
      const node = nodeIn(removal);
      if (!node || !(await removal.isWrittenOff(node.uuid))) return remover.observe?.(removal, operation);
      assertUnprotected(node);
      return WRITTEN_OFF;
    },
    plan(removal, seen) {
      if (seen === WRITTEN_OFF) return instead.plan(removal, undefined);
      try {
        return remover.plan(removal, seen as Seen);
      } catch (error) {
        throw nodeIn(removal)?.fault === "power failure" ? addAdvice(error, nodeIn(removal)) : error;
      }
    },
    apply(removal, steps, operation, seen) {
      if (seen === WRITTEN_OFF) return instead.apply(removal, steps, operation, undefined);
      return remover.apply(removal, steps as S[], operation, seen as Seen).catch((error) => {
        // The gate has passed the plan by now, so a refusal is a step that Ironic could not carry out.
        throw error instanceof Refusal && steps.some(({ effect }) => effect?.harm === "erase")
          ? addAdvice(error, nodeIn(removal))
          : error;
      });
    },
  };
}

/** What a written-off Deployment does in place of its undeploy. */
export const forgetDeployment: Pick<Remover<unknown, unknown, Node>, "plan" | "apply"> = {
  plan: ({ found }) => ({
    steps: [],
    notes: [`node ${labelOf(found)} is written off, so it will not be undeployed or cleaned`],
  }),
  apply: async ({ found }, _, operation) => operation.warn(notCleaned(found)),
};
