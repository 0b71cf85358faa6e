import type { BlindChange } from "../../../core/resource/contract";
import { type Effect, UNNAMED } from "../../../core/resource/effect";
import type { Operation } from "../../../core/runtime/operation";
import { effectOf, futureNode } from "../../client/effects";
import { expectNode } from "../../client/expected";
import { MARK_KEY } from "../../client/spelling";
import { isDeployed } from "../../client/states";
import type { Node } from "../../client/types";
import type { NodeInputs } from "./inputs";
import { isTaken } from "./notes";

type Key = keyof NodeInputs;

/** The inputs whose change may take an idle node through a cleaning. */
const CLEANING: Key[] = ["provisionState", "alreadyDeployed", "inspect", "inspectTrigger", "retired", "maintenance"];
const ERASING: Key[] = ["raid", "cleanSteps"];
const SERVICED: Key[] = ["bios", "firmware"];

/** The worst that may follow from the inputs in `open`, whatever their values. Triggers do nothing at `first`. */
export function possibleEffects(inputs: NodeInputs, open: Key[], node: Node, first: boolean): Effect[] {
  const among = (...keys: Key[]) => open.filter((key) => keys.includes(key) && !(first && key.endsWith("Trigger")));
  const running = { ...node, provision_state: isDeployed(node) ? node.provision_state : "active", power_state: null };
  const may = (effect: Effect, because: Key[]) =>
    because.length > 0 ? [{ ...effect, because, purpose: undefined }] : [];
  const power = [
    ...may(effectOf("rebooting", running), among("rebootTrigger")),
    ...may(effectOf("power off", running), among("powerState")),
  ];
  if (isTaken(node)) {
    const services = !first && (inputs.serviceOnChange === "service" || open.includes("serviceOnChange"));
    const causes = services && (inputs.bios || inputs.firmware) ? among("serviceOnChange") : [];
    return [...may(effectOf("service", running, []), services ? [...among(...SERVICED), ...causes] : []), ...power];
  }
  if (inputs.alreadyDeployed && !open.includes("alreadyDeployed")) return power;
  const staysUncleaned =
    ["enroll", "manageable"].includes(inputs.provisionState ?? "") && !open.includes("provisionState");
  const cleans = !staysUncleaned && (node.automated_clean !== false || open.includes("automatedClean"));
  const provides = node.provision_state !== "available" ? among("automatedClean") : [];
  const because = [...among(...ERASING), ...(cleans ? [...among(...CLEANING, ...SERVICED), ...provides] : [])];
  return may(effectOf("provide", { ...node, automated_clean: null }), because);
}

type State = { currentProvisionState: string; restingState?: string; pendingSettings?: string[] };

export function worstCase({ inputs, unknown, old }: BlindChange<NodeInputs, State>, operation: Operation): Effect[] {
  const name = inputs.name ?? UNNAMED;
  const { automatedClean: automated_clean } = inputs;
  if (old) {
    const { currentProvisionState: state = "enroll", restingState, pendingSettings = [] } = old.state;
    const node = futureNode({ uuid: old.id, name, automated_clean, provision_state: state });
    const behind = restingState === "available" && state !== "available" ? ["provisionState"] : [];
    const open = [...new Set([...old.edited, ...behind, ...pendingSettings])].filter(
      (key) => key !== "powerState" || inputs.powerState === "off" || unknown.includes(key),
    ) as Key[];
    // State is as old as the last refresh, so the node may have been deployed or undeployed since.
    const either = ["available", "active"].map((provision_state) => ({ ...node, provision_state }));
    return either.flatMap((guess) => possibleEffects(inputs, open, guess, false));
  }

  const extra = { [MARK_KEY]: { notes: { spared: "declared" } } };
  const node = futureNode({ name, automated_clean });
  const given = ERASING.filter((key) => inputs[key]);
  const provides = !inputs.provisionState || inputs.provisionState === "available" ? (["provisionState"] as const) : [];
  const stays =
    inputs.provisionState && provides.length === 0 ? { ...inputs } : { ...inputs, provisionState: undefined };
  const open = [...new Set([...unknown, ...given, ...provides])];
  const effects = possibleEffects(stays, open, node, true);
  const state = inputs.alreadyDeployed ? "enroll" : (inputs.provisionState ?? "available");
  expectNode(operation, { ...node, provision_state: state, ...(inputs.alreadyDeployed && { extra }) }, effects, true);
  return effects;
}
