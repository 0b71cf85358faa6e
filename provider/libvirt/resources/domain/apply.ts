import { ProviderError } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { type Host, onHost } from "../../client/host";
import { waitForAddresses } from "./addresses";
import { define } from "./define";
import { type DomainChange, type FoundDomain, isRunning } from "./found";
import { applyLive } from "./hotplug";
import { loadDomain } from "./load";
import { writeNotes } from "./mark";
import type { Surroundings } from "./observe";
import { type DomainStep, waitsForRestart } from "./plan";
import { resetNvram, shutDown, start } from "./power";
import { pendingChanges } from "./xml/differences";
import { hasStaleNvram } from "./xml/firmware";
import { memoryOf } from "./xml/settings";

/** Every step looks first, so any may be repeated after the connection broke. */
export async function applyDomain(
  change: DomainChange,
  steps: DomainStep[],
  operation: Operation,
  surroundings: Surroundings,
): Promise<FoundDomain> {
  const { inputs, written, mark } = change;
  const ref = { name: inputs.name, uuid: change.found?.uuid ?? mark.claim };
  const leftToBmc = inputs.managedByBmc === true;
  async function reload(host: Host): Promise<FoundDomain> {
    const found = await loadDomain(host, ref);
    if (!found) throw new ProviderError(`The domain ${inputs.name} was deleted while it was being changed.`);
    change.saw(found);
    return found;
  }

  let { found, macs } = await onHost(operation, async (host, again) => {
    const before = again ? await (change.found ? reload(host) : loadDomain(host, ref)) : change.found;
    if (before) change.saw(before);
    return define(host, change, surroundings, before, () => reload(host));
  });
  const resized =
    (change.found && memoryOf(change.found.xml)[0]) !== memoryOf(found.xml)[0] ||
    (change.kind === "update" && written.memory !== inputs.memory);
  let reasons: string[] = [];
  let rebooting = false;

  const perform = {
    // After a reboot that was not needed, a guest that somebody paused stays so.
    start: (host, index) =>
      rebooting || steps[index]?.effect || !found.live ? start(host, found, found.state) : undefined,
    "shut down": (host) => shutDown(host, found, "shut down", inputs.shutdownTimeout),
    "reset nvram": async (host) => {
      if (!hasStaleNvram(found)) return;
      await resetNvram(host, found);
      await writeNotes(host, found, { nvramKeys: undefined });
    },
    "change live": async (host) => {
      reasons = await applyLive(host, found, leftToBmc, resized);
    },
    reboot: async (host) => {
      const pending = pendingChanges(found, leftToBmc);
      if (pending.length === 0 && found.state !== "crashed" && !hasStaleNvram(found)) return;
      if (pending.length > 0) operation.info(`rebooting domain ${found.name} for its new ${pending.join(", ")}`);
      rebooting = true;
      // Should this run die before the start, the next one makes it, whatever `running` says.
      const note = () => writeNotes(host, found, { restarting: true });
      await shutDown(host, found, "reboot", inputs.shutdownTimeout, note);
    },
  } satisfies Record<string, (host: Host, index: number) => unknown>;

  for (const [index, step] of steps.entries()) {
    const action = step.do;
    // One pass makes all the live changes.
    if (action === "define" || action === steps[index - 1]?.do) continue;
    found = await onHost(operation, async (host, again) => {
      if (again) found = await reload(host);
      await perform[action](host, index);
      return reload(host);
    });
  }

  return onHost(operation, async (host) => {
    if (found.notes.restarting) {
      await writeNotes(host, found, { restarting: undefined });
      found = await reload(host);
    }
    const pending = pendingChanges(found, leftToBmc);
    if (pending.length > 0) operation.warn([waitsForRestart(found.name, pending, change), ...reasons].join("\n"));
    else if (reasons.length > 0 && !rebooting) {
      operation.warn([waitsForRestart(found.name, ["memory"], change), ...reasons].join("\n"));
    }
    const awaited = macs.filter((_, index) => inputs.interfaces?.[index]?.waitForIp);
    if (awaited.length === 0 || !isRunning(found.state)) return found;
    await waitForAddresses(host, found, awaited);
    return reload(host);
  });
}
