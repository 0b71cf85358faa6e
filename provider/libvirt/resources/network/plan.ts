import type { BlindChange, Plan, Step } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import { Refusal } from "../../../core/runtime/errors";
import type { Ref } from "../../client/rpc/procedures";
import { needsNatIpv6, readNetwork } from "./definition";
import { draft, type NetworkChange } from "./draft";
import { titlesOf } from "./guests";
import { COLD, type NetworkInputs } from "./inputs";
import { awaitingRestart } from "./load";

/** Besides these steps, every change stores the definition and updates the running network's entries. */
export interface NetworkStep extends Step {
  do: "start" | "restart";
}

const effectOn = ({ name, uuid }: Ref, harm: Effect["harm"], action: Effect["action"], because: string[]): Effect => ({
  harm,
  action,
  object: { noun: "network", name, id: uuid },
  because,
  fingerprint: uuid,
});

const cuttingOff = (guests: string[]) => (guests.length > 0 ? `, which cuts off ${titlesOf(guests)}` : "");

export const purposeOf = (reasons: string[], guests: string[]) =>
  `for its new ${reasons.join(", ")}${cuttingOff(guests)}`;

export function stopping(network: Ref, action: "restart" | "stop", because: string[], guests: string[]): Effect {
  const effect = effectOn(network, guests.length > 0 ? "interrupt" : "none", action, because);
  return { ...effect, purpose: purposeOf(because, guests) };
}

export const waitsForRestart = (name: string, reasons: string[], guests: string[]) =>
  `network ${name} needs a restart for its new ${reasons.join(", ")}${cuttingOff(guests)}; restart it when it suits, since the provider restarts a network only for an edit made with restartOnChange: true`;

/** What the plan and the run both say of a network whose guests cannot reach out over IPv6. */
export function ipv6Warnings({ name, natIpv6 }: NetworkInputs, settings: ReturnType<typeof readNetwork>): string[] {
  if (natIpv6 !== undefined || settings.natIpv6 || !needsNatIpv6(settings)) return [];
  return [
    `network ${name} does not masquerade its private IPv6 subnet; set natIpv6 to true, or to false if it is routed`,
  ];
}

/** The inputs for which a preview that cannot tell has to expect a restart. */
function mayRestartFor({
  inputs,
  unknown,
  causes,
}: Pick<BlindChange<NetworkInputs, object>, "inputs" | "unknown" | "causes">) {
  if (causes.accepts || !(inputs.restartOnChange || unknown.includes("restartOnChange"))) return [];
  return COLD.filter((input) => causes.isEdited(input) || unknown.some((one) => one === input));
}

/** `guests` run on the network. */
export function planNetwork(change: NetworkChange, guests: string[]): Plan<NetworkStep> {
  const { found, inputs, unknown, kind, mark, causes } = change;
  if (unknown.length > 0) {
    const because = mayRestartFor(change);
    if (!found || because.length === 0 || guests.length === 0) return { steps: [] };
    const uncertainty = `${unknown.join(", ")} is not known yet`;
    return { steps: [{ do: "restart", effect: { ...effectOn(found, "interrupt", "restart", because), uncertainty } }] };
  }

  const { xml } = draft(change, found);
  const settings = readNetwork(xml);
  const { mode = "", cidrs } = settings;
  if (["nat", "route", "open"].includes(mode) && cidrs.length === 0 && !xml.find("ip")) {
    throw new Refusal(`The network ${inputs.name} needs \`cidrs\` in mode "${mode}", such as ["10.0.0.0/24"].`);
  }
  const notes = ipv6Warnings(inputs, settings);
  if (!found?.live) return { steps: [{ do: "start", effect: found && effectOn(found, "none", "start", []) }], notes };

  const reasons = awaitingRestart(xml, found.live);
  if (reasons.length === 0) return { steps: [], notes };
  // A restart is harmless while no guest runs on a network that the stack made. Otherwise it must be asked for.
  const asked = causes.inputsFor("restart").some((input) => reasons.includes(input));
  if (asked || (kind !== "adopt" && guests.length === 0 && mark.origin === "created")) {
    return { steps: [{ do: "restart", effect: stopping(found, "restart", reasons, guests) }], notes };
  }
  return { steps: [], notes: [...notes, waitsForRestart(found.name, reasons, guests)], deferred: reasons };
}

export function worstCase(change: BlindChange<NetworkInputs, object>): Effect[] {
  const { old } = change;
  if (!old) return [];
  const because = mayRestartFor(change);
  const network = { name: old.state.name ?? old.id, uuid: old.id };
  return because.length > 0 ? [effectOn(network, "interrupt", "restart", because)] : [];
}
