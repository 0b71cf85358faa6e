import type { BlindChange, Plan, Step } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import type { Ref } from "../../client/rpc/procedures";
import type { Xml } from "../../client/xml";
import { changingDevice, resettingNvram, type Size, shrinking, starting, stopping, unplugging } from "./effects";
import { type Definition, type DomainChange, type FoundDomain, isRunning } from "./found";
import { DEVICE_INPUTS, type DomainInputs, RESTART_INPUTS, SIZE_INPUTS } from "./inputs";
import type { Surroundings } from "./observe";
import { assertEditable, assertResettable, assertRunnable, assertWaitsCanEnd } from "./refusals";
import { deviceChanges, devicesOf, differences } from "./xml/differences";
import { type Draft, draft } from "./xml/draft";
import { hasStaleNvram } from "./xml/firmware";
import { SIZE_OF } from "./xml/settings";
import { skeleton } from "./xml/skeleton";

export interface LiveStep extends Step {
  do: "change live";
  /** "memory", "vcpus", or a device's name in the guest. */
  part: string;
}

export type DomainStep =
  | LiveStep
  /** "reboot" stops the guest if an edit still waits for that, and a later "start" completes it. */
  | (Step & { do: "find volumes" | "define" | "start" | "shut down" | "reboot" | "reset nvram" });

type Guess = Pick<BlindChange<DomainInputs, object>, "inputs" | "unknown" | "causes">;

export function waitsForRestart(name: string, what: string[], { inputs, causes }: DomainChange): string {
  const edited = RESTART_INPUTS.some((input) => causes.isEdited(input));
  const remedy =
    edited && !inputs.restartOnChange
      ? ", or set restartOnChange"
      : ", since no edit of the program asks for a restart";
  return `domain ${name} needs a restart for its new ${what.join(", ")}; restart it when it suits${remedy}`;
}

export const keepsRunning = (name: string) =>
  `domain ${name} keeps running, since it ran before this stack declared running: false; shut it down when it suits`;

/** Whether the domain should run, or `undefined` where that is not this program's business. */
export function wantsRunning({ inputs, kind, mark, found }: DomainChange): boolean | undefined {
  if (inputs.managedByBmc) return kind === "create" ? inputs.running : undefined;
  return inputs.running ?? (mark.origin === "created" || found?.notes.restarting ? true : undefined);
}

export function planDomain(
  change: DomainChange,
  { capabilities, resolved, transient, unlisted = [] }: Surroundings,
): Plan<DomainStep> {
  const { found, inputs, unknown, causes } = change;
  if (unlisted.length > 0) return { steps: [{ do: "find volumes" }] };
  const running = wantsRunning(change);
  const steps: DomainStep[] = [{ do: "define" }];
  if (!found) {
    assertRunnable(inputs, capabilities);
    // Drafting the definition now makes the preview refuse what the run would.
    if (unknown.length === 0) {
      assertWaitsCanEnd(change, draft(skeleton(inputs, change.mark.claim, capabilities), change, resolved), running);
    }
    return { steps: running ? [...steps, { do: "start" }] : steps };
  }

  // A migration without --persistent leaves the stack's own guest transient, and "define" mends that.
  assertEditable(found, inputs, transient && (change.kind !== "update" || found.mark?.claim !== change.mark.claim));
  const wanted = draft(found, change, resolved);
  if (unknown.length === 0 && (running ?? found.live)) assertWaitsCanEnd(change, wanted, true);
  const guest = found.live ?? found.saved;
  const { cold, hot } = differences(wanted, guest, inputs.managedByBmc);
  const askedFor = (what: string[]) =>
    causes.inputsFor("reboot").filter((input) => inputsBehind(what, wanted).includes(input));
  // A `running: false` that was only accepted at an adoption does not stop the guest.
  const stops = running === false && (causes.isEdited("running") || causes.isApplied("running"));
  const effect = resettingNvram(found, causes.inputsFor("reset the firmware of"));
  const reset: DomainStep[] = hasStaleNvram(wanted) ? [{ do: "reset nvram", effect }] : [];
  if (reset.length > 0) assertResettable(found, change, stops || askedFor(cold).length > 0);
  const plan = (lacking: string[] = [], deferred: string[] = []): Plan<DomainStep> => {
    const stays = found.live && running === false && !stops;
    return {
      steps: [...steps, ...guesses(change, steps, wanted)],
      notes: [
        ...(lacking.length > 0 ? [waitsForRestart(found.name, lacking, change)] : []),
        ...(stays ? [keepsRunning(found.name)] : []),
      ],
      deferred: [...inputsBehind(lacking, wanted), ...deferred, ...(stays ? ["running"] : [])],
    };
  };

  if (found.live && stops) {
    steps.push({ do: "shut down", effect: stopping(found, "shut down", ["running"]) }, ...reset);
    return plan();
  }
  if (found.state === "crashed" && running) {
    steps.push({
      do: "reboot",
      effect: { ...stopping(found, "reboot", ["running"]), purpose: "since it has crashed" },
    });
    steps.push(...reset, { do: "start" });
    return plan();
  }
  if (!guest) steps.push(...reset);
  if (running && !isRunning(found.state)) {
    steps.push({ do: "start", effect: starting(found, found.live ? "resume" : "start") });
  }
  if (!guest) return plan();
  if (!found.live && !running) return plan([...cold, ...hot]);

  // The reboot applies every change, so none is tried live first.
  if (askedFor(cold).length > 0) {
    steps.push({ do: "reboot", effect: stopping(found, "reboot", askedFor([...cold, ...hot])) }, ...reset, {
      do: "start",
    });
    return plan();
  }
  const { allowed, unasked } = liveSteps(change, found, wanted, guest);
  steps.push(...allowed);
  if (askedFor(hot).length > 0) {
    const uncertainty = "only if the guest does not take the change while it runs";
    steps.push({ do: "reboot", effect: { ...stopping(found, "reboot", askedFor(hot)), uncertainty } }, { do: "start" });
  }
  return plan(cold, unasked);
}

/** The inputs that cause the `differences` between the running guest and its definition. */
export function inputsBehind(lacking: string[], { notes }: Pick<Definition, "notes">): string[] {
  const inputs: Record<string, string[] | undefined> = { ...SIZE_INPUTS, ...DEVICE_INPUTS, settings: notes.coldEdits };
  return lacking.flatMap((what) => inputs[what] ?? []);
}

/** What to try on the running guest. A change that takes something from it needs an edit, or else waits as `unasked`. */
function liveSteps({ inputs, causes }: DomainChange, found: FoundDomain, wanted: Draft, guest: Xml) {
  const steps = deviceChanges(wanted, guest, inputs.managedByBmc).map(
    (one): LiveStep => ({ do: "change live", part: one.slot, effect: changingDevice(found, guest, one) }),
  );
  for (const size of ["vcpus", "memory"] as const) {
    const [[amount], [stored], [has, most]] = [
      SIZE_OF[size](wanted.xml),
      SIZE_OF[size](found.xml),
      SIZE_OF[size](guest),
    ];
    // The balloon moves in its own time, and others may move it, so it is set only when the program has changed.
    const due = size === "vcpus" || amount !== stored || causes.isEdited("memory");
    if (!due || amount === has || amount > most) continue;
    steps.unshift({ do: "change live", part: size, effect: amount < has ? shrinking(found, size) : undefined });
  }
  const [allowed, unasked]: [LiveStep[], string[]] = [[], []];
  for (const step of steps) {
    const { effect } = step;
    const because = effect ? causes.inputsFor(effect.action) : [];
    if (effect && because.length === 0) unasked.push(...effect.because);
    else allowed.push({ ...step, effect: effect && { ...effect, because } });
  }
  return { allowed, unasked };
}

/** In a preview, the steps that may follow from inputs that are not known yet. */
function guesses(change: DomainChange, steps: DomainStep[], wanted: Draft): DomainStep[] {
  const { found, inputs, unknown, causes } = change;
  if (!found || unknown.length === 0 || causes.accepts) return [];
  const guest = found.live ?? found.saved;
  const effects = worstEffects(found, change, unknown, guest !== undefined);
  for (const { slot } of guest ? devicesOf(guest, wanted, inputs.managedByBmc) : []) {
    const effect = guest && changingDevice(found, guest, { verb: "detach", slot });
    if (effect && unknown.some((input) => effect.because.includes(input))) effects.push(effect);
  }
  const uncertainty = `${unknown.join(", ")} is not known yet`;
  return effects
    .filter(({ action, part }) => !steps.some(({ effect }) => effect?.action === action && effect.part === part))
    .map((effect) => ({ do: "change live", part: effect.part ?? "", effect: { ...effect, uncertainty } }));
}

/** `open` are the inputs whose effect cannot be seen. */
function worstEffects(domain: Ref, { inputs, unknown, causes }: Guess, open: string[], live: boolean): Effect[] {
  /** The inputs that may be a cause under a policy, which may itself be unknown. */
  const under = (policy: "restartOnChange" | "resetNvram", candidates: string[]) =>
    candidates.filter((input) =>
      unknown.includes(policy)
        ? open.includes(input) || causes.isEdited(input)
        : inputs[policy] && open.includes(input),
    );
  const [reboots, resets] = [under("restartOnChange", RESTART_INPUTS), under("resetNvram", ["secureBoot", "firmware"])];
  const stops = unknown.includes("running") || (inputs.running === false && open.length > 0);
  const shrinks = (size: Size) =>
    live && SIZE_INPUTS[size].some((input) => open.includes(input)) && shrinking(domain, size);
  return [
    live && stops && !inputs.managedByBmc && stopping(domain, "shut down", ["running"]),
    shrinks("memory"),
    shrinks("vcpus"),
    live && reboots.length > 0 && stopping(domain, "reboot", reboots),
    resets.length > 0 && resettingNvram(domain, resets),
  ].filter((effect) => typeof effect === "object");
}

/** A create has no worst case: it may find a domain of that name, but an adoption harms nothing. */
export function worstCase(change: BlindChange<DomainInputs, object>): Effect[] {
  const { old, unknown, causes } = change;
  if (!old) return [];
  const domain = { name: old.state.name ?? old.id, uuid: old.id };
  const edits = causes.accepts ? [] : [...RESTART_INPUTS.filter((input) => causes.isEdited(input)), ...unknown];
  const devices = Object.values(DEVICE_INPUTS)
    .flat()
    .filter((input) => edits.includes(input));
  const effects = worstEffects(domain, change, [...edits, "running"], true);
  return devices.length > 0 ? [...effects, unplugging(domain, devices)] : effects;
}
