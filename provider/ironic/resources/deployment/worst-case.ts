import { reviewForCloudInit } from "../../../cloud-init";
import type { BlindChange } from "../../../core/resource/contract";
import { type Effect, UNNAMED } from "../../../core/resource/effect";
import type { Operation } from "../../../core/runtime/operation";
import { effectOf, futureNode } from "../../client/effects";
import { anonymousNodes, type Expected, expectedNode } from "../../client/expected";
import { isRunning } from "../../client/states";
import { whyPreserved } from "../node/notes";
import { imageFlaw } from "./image-check";
import type { DeploymentInputs } from "./inputs";
import { alreadyDeployedRefusal, deployEffects, rebuildCauses } from "./plan";
import { powerOffEffect } from "./power";

type Change = BlindChange<DeploymentInputs, { nodeName?: string; currentProvisionState: string }>;

export function worstCase(change: Change, operation: Operation): Effect[] {
  const { group, maxUnavailable = 1 } = (change.old && change.inputs.rollout) || {};
  return worstEffects(change, operation).map((effect) =>
    group ? { ...effect, rollout: { group, maxUnavailable } } : effect,
  );
}

function worstEffects(change: Change, operation: Operation): Effect[] {
  const { inputs, unknown, old } = change;
  if (old && !unknown.includes("node")) return worstUpdate(change, old);
  const flaw = imageFlaw(inputs);
  if (flaw && !inputs.alreadyDeployed) operation.warn(`with Ironic's direct deploy interface, ${flaw}`);
  const named = inputs.node === undefined ? undefined : expectedNode(inputs.node, operation);
  const candidates = unknown.includes("node") ? anonymousNodes(operation) : named ? [named] : [];
  const node = futureNode({ name: (!unknown.includes("node") && inputs.node) || UNNAMED });
  const rescue = inputs.rescue ? [effectOf("rescue", node)] : [];
  if (inputs.alreadyDeployed) {
    assertPreserved(candidates);
    return rescue;
  }
  for (const note of reviewForCloudInit(inputs, unknown)) operation.warn(note);
  if (candidates.length > 0) return [...onOneOf(candidates, node.name ?? UNNAMED), ...rescue];
  return [effectOf("provide", node), effectOf("active", { ...node, automated_clean: false }), ...rescue];
}

/** Each Node is previewed before its Deployment, so every machine that already runs has a Node that preserves its disks. */
function assertPreserved(candidates: Expected[]): void {
  const preserved = candidates.find(({ erased, taken }) => !erased && !taken);
  const erased = candidates.filter(({ erased }) => erased).map(({ node }) => node.name);
  if (preserved) preserved.taken = true;
  else if (erased.length > 0)
    throw alreadyDeployedRefusal(erased.length === 1 ? `node ${erased[0]}` : `its node (one of ${erased.join(", ")})`);
}

/** The worst of a deploy on any of these nodes. A node that would be erased is counted for only one Deployment. */
function onOneOf(candidates: Expected[], name: string): Effect[] {
  const effects = new Map<string, Effect>();
  let counted = true;
  for (const candidate of candidates) {
    if (whyPreserved(candidate.node)) continue;
    for (const effect of [
      ...deployEffects(candidate.node, candidate.cleaned),
      powerOffEffect(candidate.node) ?? [],
    ].flat()) {
      if (effect.harm === "erase" || !effects.has(effect.action)) effects.set(effect.action, effect);
      if (effect.harm !== "erase" || candidate.erased || candidate.taken || !counted) continue;
      candidate.taken = true;
      counted = false;
    }
  }
  return [...effects.values()].map(({ unverifiable: _, uncertainty: __, ...effect }) => ({
    ...effect,
    object: { noun: "node", name },
    counted,
  }));
}

function worstUpdate(
  { inputs, unknown }: Change,
  { id, state, written, edited }: NonNullable<Change["old"]>,
): Effect[] {
  const node = futureNode({ uuid: id, name: state.nodeName ?? id });
  const causes = rebuildCauses(edited, inputs.onChange === "rebuild" || unknown.includes("onChange"));
  const running = isRunning({ provision_state: state.currentProvisionState ?? "" });
  // `onChange` alone may let a deferred change through.
  const released = inputs.onChange === "rebuild" && edited.includes("onChange");
  const detaches = edited.includes("vifs") && written.vifs?.some((vif) => !inputs.vifs?.includes(vif));
  return [
    ...(running ? [] : [effectOf("provide", node)]),
    ...(causes.length > 0 || released || !running ? [{ ...effectOf("rebuild", node), because: causes }] : []),
    ...(edited.includes("rescue") ? [effectOf(inputs.rescue ? "rescue" : "unrescue", node)] : []),
    ...(detaches ? [effectOf("detach", { ...node, provision_state: "active" })] : []),
  ];
}
