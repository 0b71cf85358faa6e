import type { BlindChange, Plan, Step } from "../../../core/resource/contract";
import { type Effect, isHarmful, UNNAMED } from "../../../core/resource/effect";
import type { Xml } from "../../client/xml";
import { changingDevice, resettingNvram, type Stop, starting, stopping, unplugging } from "./effects";
import { type DomainChange, type FoundDomain, isRunning } from "./found";
import type { DomainInputs } from "./inputs";
import type { Surroundings } from "./observe";
import { assertEditable, assertResettable, assertRunnable } from "./refusals";
import { deviceChanges, devicesOf, differences } from "./xml/differences";
import { type Draft, draft } from "./xml/draft";
import { hasStaleNvram } from "./xml/firmware";
import { skeleton } from "./xml/skeleton";

export interface DomainStep extends Step {
  /** "reboot" stops the guest if an edit still waits for that, and a later "start" completes it. */
  do: "define" | "start" | "change live" | "shut down" | "reboot" | "reset nvram";
}

const DEVICE_INPUTS = ["disks", "cdroms", "cloudInit", "interfaces"];

export function waitsForRestart(name: string, what: string[], { inputs, kind }: DomainChange): string {
  const remedy =
    inputs.restartOnChange && kind === "adopt"
      ? "adopting it restarts nothing, but the next run will"
      : "restart it when it suits, or set restartOnChange";
  return `domain ${name} needs a restart for its new ${what.join(", ")}; ${remedy}`;
}

/** Whether the domain should run, or `undefined` where that is not this program's business. */
function wantsRunning({ inputs, kind, mark, found }: DomainChange): boolean | undefined {
  if (inputs.managedByBmc) return kind === "create" ? inputs.running : undefined;
  return inputs.running ?? (mark.origin === "created" || found?.notes.restarting ? true : undefined);
}

export function planDomain(
  change: DomainChange,
  { capabilities, resolved, transient }: Surroundings,
): Plan<DomainStep> {
  const { found, inputs, unknown } = change;
  const running = wantsRunning(change);
  const steps: DomainStep[] = [{ do: "define" }];
  if (!found) {
    assertRunnable(inputs, capabilities);
    // Drafted for the sake of its refusals.
    if (unknown.length === 0) draft(skeleton(inputs, change.mark.claim, capabilities), change, resolved);
    return { steps: running ? [...steps, { do: "start" }] : steps };
  }

  assertEditable(found, inputs, transient);
  const wanted = draft(found, change, resolved);
  const mayReboot = inputs.restartOnChange === true && change.kind !== "adopt";
  const reset: DomainStep[] = hasStaleNvram(wanted) ? [{ do: "reset nvram", effect: resettingNvram(found) }] : [];
  if (reset.length > 0) assertResettable(found, change, running === false || mayReboot);
  const stop = (action: Stop & DomainStep["do"], because: string[], doubt?: string): DomainStep => ({
    do: action,
    effect: { ...stopping(found, action, because), doubt },
  });

  const guest = found.live ?? found.saved;
  const { cold, hot } = differences(wanted, guest, inputs.managedByBmc);
  const waiting = (what: string[]) => (what.length > 0 ? [waitsForRestart(found.name, what, change)] : []);
  if (found.live && running === false) steps.push(stop("shut down", ["running"]), ...reset);
  else if (found.state === "crashed" && running) {
    steps.push({ do: "reboot", effect: { ...stopping(found, "reboot"), purpose: "since it has crashed" } });
    steps.push(...reset, { do: "start" });
  } else {
    if (!guest) steps.push(...reset);
    if (running && !isRunning(found.state)) {
      steps.push({ do: "start", effect: starting(found, found.live ? "resume" : "start") });
    }
    if (!guest) return { steps: [...steps, ...guesses(change, steps, wanted)] };
    if (!found.live && !running) return { steps, notes: waiting([...cold, ...hot]) };

    const because = reset.length > 0 ? ["secureBoot"] : cold;
    // What a reboot applies anyway is not forced on the guest before it.
    if (!mayReboot || because.length === 0) steps.push(...liveSteps(found, wanted, guest, inputs));
    if (mayReboot && [...because, ...hot].length > 0) {
      const doubt = because.length > 0 ? undefined : "only if the guest does not take the change while it runs";
      steps.push(stop("reboot", because.length > 0 ? because : hot, doubt), ...reset, { do: "start" });
    }
  }
  const notes = mayReboot || running === false ? [] : waiting(cold);
  return { steps: [...steps, ...guesses(change, steps, wanted)], notes };
}

function liveSteps(found: FoundDomain, wanted: Draft, guest: Xml, inputs: DomainInputs): DomainStep[] {
  const effects = deviceChanges(wanted, guest, inputs.managedByBmc).map((one) => changingDevice(found, guest, one));
  const harmful = effects.filter(isHarmful);
  return harmful.length > 0 ? harmful.map((effect) => ({ do: "change live", effect })) : [{ do: "change live" }];
}

/** In a preview, what hangs on inputs that are not known yet. */
function guesses({ found, inputs, unknown, kind }: DomainChange, steps: DomainStep[], wanted: Draft): DomainStep[] {
  if (!found || unknown.length === 0) return [];
  const guest = found.live ?? found.saved;
  const effects = worstEffects(found, inputs, unknown, unknown, guest !== undefined, kind !== "adopt");
  for (const { slot } of guest ? devicesOf(guest, wanted, inputs.managedByBmc) : []) {
    const effect = guest && changingDevice(found, guest, { verb: "detach", slot });
    const lists = effect?.because[0] === "cdroms" ? ["cdroms", "cloudInit"] : effect?.because;
    if (effect && unknown.some((input) => lists?.includes(input))) effects.push(effect);
  }
  const doubt = `${unknown.join(", ")} is not known yet`;
  return effects
    .filter(({ action }) => !steps.some(({ effect }) => effect?.action === action))
    .map((effect) => ({ do: "change live", effect: { ...effect, doubt } }));
}

function worstEffects(
  domain: { name: string; uuid: string },
  inputs: Partial<DomainInputs>,
  edited: string[],
  unknown: string[],
  live: boolean,
  ours: boolean,
): Effect[] {
  const may = (input: "restartOnChange" | "resetNvram") => ours && (inputs[input] || unknown.includes(input));
  const stops = (inputs.running === false && edited.length > 0) || unknown.includes("running");
  return [
    live && stops && !inputs.managedByBmc && stopping(domain, "shut down", ["running"]),
    live && may("restartOnChange") && stopping(domain, "reboot", edited),
    may("resetNvram") && edited.includes("secureBoot") && resettingNvram(domain),
  ].filter((effect) => typeof effect === "object");
}

export function planBlind({ inputs, unknown, old, doubt }: BlindChange<DomainInputs, object>): Effect[] {
  if (doubt === "it is deleted first") return [];
  // With no state, it may meet a domain of that name. Adopting one restarts nothing and takes no device away.
  if (!old) {
    const effects = worstEffects({ name: inputs.name ?? UNNAMED, uuid: "" }, inputs, ["running"], unknown, true, false);
    return effects.map((effect) => ({
      ...effect,
      object: { ...effect.object, id: undefined },
      fingerprint: undefined,
    }));
  }
  const domain = { name: old.state.name ?? old.id, uuid: old.id };
  const devices = old.edited.filter((input) => DEVICE_INPUTS.includes(input));
  const effects = worstEffects(domain, inputs, old.edited, unknown, true, true);
  return devices.length > 0 ? [...effects, unplugging(domain, devices)] : effects;
}
