import { ProviderError } from "../../../core/runtime/errors";
import type { WriteOperation } from "../../../core/runtime/operation";
import type { WriteHost } from "../../client/host";
import { changeHost } from "../../client/host";
import { handingOver } from "../creating";
import { findUnlisted } from "../storage/volumes";
import { define } from "./define";
import type { DomainChange, FoundDomain } from "./found";
import { applyLive } from "./hotplug";
import { loadDomain } from "./load";
import { writeNotes } from "./mark";
import type { Surroundings } from "./observe";
import { type DomainStep, inputsBehind, keepsRunning, waitsForRestart } from "./plan";
import { resetNvram, shutDown } from "./power";
import { awaitGuest, boot } from "./ready";
import { pendingChanges } from "./xml/differences";
import { hasStaleNvram } from "./xml/firmware";

export function applyDomain(
  change: DomainChange,
  steps: DomainStep[],
  operation: WriteOperation,
  surroundings: Surroundings,
): Promise<FoundDomain> {
  if (steps[0]?.do === "find volumes") return findUnlisted(operation, surroundings.unlisted ?? []);
  return perform(change, steps, operation, surroundings).catch(
    handingOver(operation, change.kind !== "update", async (host) => {
      const found = await loadDomain(host, { name: change.inputs.name, uuid: change.found?.uuid ?? change.mark.claim });
      if (found?.mark?.claim === change.mark.claim) await finishCreating(host, found);
    }),
  );
}

/** Clears `creating`, the note by which a destroy recognises a domain that a killed run left out of state. */
async function finishCreating(host: WriteHost, found: FoundDomain): Promise<FoundDomain> {
  if (!found.notes.creating) return found;
  await writeNotes(host, found, { creating: undefined });
  return { ...found, notes: { ...found.notes, creating: undefined } };
}

/** Every step looks first, so any may be repeated after the connection broke. */
async function perform(
  change: DomainChange,
  steps: DomainStep[],
  operation: WriteOperation,
  surroundings: Surroundings,
): Promise<FoundDomain> {
  const { inputs, mark } = change;
  const ref = { name: inputs.name, uuid: change.found?.uuid ?? mark.claim };
  const leftToBmc = inputs.managedByBmc === true;
  async function reload(host: WriteHost): Promise<FoundDomain> {
    const found = await loadDomain(host, ref);
    if (!found)
      throw new ProviderError(
        `The domain ${inputs.name} was deleted while it was being changed. Run \`pulumi up --refresh\`.`,
      );
    change.saw(found);
    return found;
  }

  let found = await changeHost(operation, async (host, again) => {
    const before = again ? await (change.found ? reload(host) : loadDomain(host, ref)) : change.found;
    if (before) change.saw(before);
    return define(host, change, surroundings, before, () => reload(host));
  });
  let reasons: string[] = [];
  let rebooting = false;
  let booted = change.unfinished || change.found?.notes.creating === true;

  const actions = {
    // After a reboot that was not needed, a guest that somebody paused stays so.
    start: async (host, index) => {
      booted ||= !found.live && !found.saved;
      if (rebooting || steps[index]?.effect || !found.live) await boot(host, found);
    },
    "shut down": (host) => shutDown(host, found, "shut down", inputs.shutdownTimeout),
    "reset nvram": async (host) => {
      if (!hasStaleNvram(found)) return;
      await resetNvram(host, found);
      await writeNotes(host, found, { nvramKeys: undefined });
    },
    "change live": async (host) => {
      reasons = await applyLive(
        host,
        found,
        leftToBmc,
        steps.filter((step) => step.do === "change live"),
      );
    },
    reboot: async (host, index) => {
      const pending = pendingChanges(found, leftToBmc);
      // If the guest took this run's edit live, an older pending change is no reason to restart it.
      const due = inputsBehind(pending, found).some((input) => steps[index]?.effect?.because.includes(input));
      if (!due && found.state !== "crashed" && !hasStaleNvram(found)) return;
      if (pending.length > 0) operation.info(`rebooting domain ${found.name} for its new ${pending.join(", ")}`);
      rebooting = true;
      // If this run dies before the start, the note makes the next run start the guest, even with `running` unset.
      const note = () => writeNotes(host, found, { restarting: true });
      await shutDown(host, found, "reboot", inputs.shutdownTimeout, note);
    },
  } satisfies Record<string, (host: WriteHost, index: number) => unknown>;

  for (const [index, step] of steps.entries()) {
    const action = step.do;
    // One pass makes all the live changes.
    if (action === "define" || action === "find volumes" || action === steps[index - 1]?.do) continue;
    found = await changeHost(operation, async (host, again) => {
      if (again) found = await reload(host);
      await actions[action](host, index);
      return reload(host);
    });
  }

  return changeHost(operation, async (host) => {
    if (found.notes.restarting) {
      await writeNotes(host, found, { restarting: undefined });
      found = await reload(host);
    }
    const pending = pendingChanges(found, leftToBmc);
    change.defer(...inputsBehind(pending, found));
    if (pending.length > 0) operation.warn([waitsForRestart(found.name, pending, change), ...reasons].join("\n"));
    else if (reasons.length > 0 && !rebooting) {
      operation.warn([waitsForRestart(found.name, ["memory"], change), ...reasons].join("\n"));
    }
    if (found.live && inputs.running === false && !leftToBmc) operation.warn(keepsRunning(found.name));
    return finishCreating(host, await awaitGuest(host, found, booted, inputs.readyWhen));
  });
}
