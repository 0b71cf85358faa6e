import { isDeepStrictEqual } from "node:util";
import { ProviderError } from "../../../core/runtime/errors";
import { Denied, Rejected, RetryableStatus } from "../../client/answers";
import { Machine } from "../../client/machine";
import { patchFor } from "../../client/patch";
import type { NodeChange } from "./find";
import type { NodeInputs } from "./inputs";
import { wireFields } from "./wire";

// More failed logins could lock the BMC's account.
const MOST_TRIES = 2;
const RESTORE_MS = 60_000;

function accessOf(inputs: NodeInputs) {
  const { driver, driver_info } = wireFields({ bmc: inputs.bmc, driver: inputs.driver, driverInfo: inputs.driverInfo });
  return { driver, driver_info };
}

/** Why Ironic cannot use the BMC, if it cannot. Asking for the boot device logs in, changes nothing, and works in any state. */
async function loginFailure({ client, node, operation, title }: Machine): Promise<string | undefined> {
  const request = {
    action: `reach the BMC of ${title}`,
    path: ["nodes", node.uuid, "management", "boot_device"],
    unqueued: true,
  };
  let tries = 0;
  return client.withRetries(operation, async () => {
    try {
      await client.attempt(request, operation);
      return undefined;
    } catch (error) {
      if (error instanceof Denied) {
        operation.warn(`The BMC credentials of ${title} are written, but bmc.verify cannot try them: ${error.reason}.`);
        return undefined;
      }
      if (error instanceof Rejected) return error.reason;
      if (error instanceof RetryableStatus && error.status === 500 && error.reason && ++tries >= MOST_TRIES)
        return error.reason;
      throw error;
    }
  });
}

/** With `bmc.verify`, proves credentials that were just written, and puts the old ones back if they fail. */
export async function verifyCredentials(machine: Machine, { inputs, written, unfinished }: NodeChange): Promise<void> {
  const [now, before] = [accessOf(inputs), accessOf(written)];
  const changed = !isDeepStrictEqual(now, before);
  if (!inputs.bmc?.verify || (!changed && !unfinished && written.bmc?.verify)) return;
  machine.operation.progress(`logging in to the BMC of ${machine.title}`);
  const reason = await loginFailure(machine);
  if (!reason) return;

  const failure = `Ironic could not log in to the BMC of ${machine.title}${changed ? " with the new credentials" : ""}: ${reason}`;
  if (!changed || !before.driver)
    throw new ProviderError(
      `${failure}\nNo earlier credentials are known, so the new ones stay in place. Correct the Node's \`bmc\`.`,
    );
  await machine.operation.aside(RESTORE_MS, (aside) =>
    new Machine(machine.node, aside).patch((node) => patchFor(node, { now: before, before: now })),
  );
  await machine.look();
  throw new ProviderError(`${failure}\nThe old credentials were put back.`);
}
