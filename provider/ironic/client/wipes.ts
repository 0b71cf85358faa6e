import { Refusal } from "../../core/runtime/errors";
import type { Operation } from "../../core/runtime/operation";
import { gateConfig } from "../../core/safety/gate";

// How long a preview must go without a new wipe before its list counts as complete.
const QUIET_MS = 1500;

const tally = () => ({ machines: new Map<string, string>(), reported: false });

/**
 * Counts a machine against `maxWipesPerRun`, once however often it is named, and refuses the one too many.
 * `id` is its UUID, or its name if it has none yet.
 */
export async function countWipe(id: string, label: string, operation: Operation): Promise<void> {
  const { maxWipesPerRun: limit } = operation.session.settings(gateConfig);
  const run = operation.session.service(tally);
  const { machines } = run;
  if (limit === undefined || machines.has(id)) return;
  const list = () => [...machines.values()].sort((a, b) => a.localeCompare(b, "en", { numeric: true })).join(", ");
  const remedy = "Raise baremetal:maxWipesPerRun, or do fewer at a time with --target.";

  if (!operation.preview && machines.size >= limit) {
    const spent = limit > 0 ? `, and this run has already taken ${list()}` : "";
    throw new Refusal(`Node ${label} was not cleaned or re-imaged: maxWipesPerRun is ${limit}${spent}. ${remedy}`);
  }
  machines.set(id, label);
  if (machines.size <= limit || run.reported) return;

  // The first over the limit waits for the rest of the preview, so that one error can list them all.
  run.reported = true;
  for (let counted = 0; counted !== machines.size && operation.remainingMs > 2 * QUIET_MS; ) {
    counted = machines.size;
    await operation.sleep(QUIET_MS);
  }
  throw new Refusal(
    `This run would clean or re-image ${machines.size} machines, and maxWipesPerRun is ${limit}: ${list()}. ${remedy}`,
  );
}
