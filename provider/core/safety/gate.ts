import { z } from "zod";
import type { Causes } from "../resource/causes";
import { type Effect, isHarmful, type ListedEffect, phraseOf, sentenceOf } from "../resource/effect";
import { Refusal } from "../runtime/errors";
import type { Operation } from "../runtime/operation";
import type { Session } from "../runtime/session";
import { parseUrn } from "../runtime/urn";
import { optional } from "../schema/fields";
import type { Journal } from "./journal";
import { type RemovalRequest, unnamedRemoval } from "./removals";
import { PLAN_VARIABLE, SavedPlan } from "./saved-plan";
import { WipeLimit } from "./wipe-limit";

export const gateConfig = z.object({
  maxWipesPerRun: optional(
    z.int().min(0),
    "The most machines and volumes that one run may erase: clean, re-image, deploy over, undeploy, rebuild or delete. A preview that needs more fails and lists them. Unlimited if unset.",
  ),
  requirePlan: optional(
    z.boolean(),
    "Whether to refuse every erase and interrupt unless `BAREMETAL_PLAN` names a saved plan that lists it. Previews are not affected.",
    { default: false },
  ),
});

const SAVE_A_PLAN = `\`pulumi-baremetal apply\`; or run \`pulumi-baremetal plan --out plan.json\`, read it, and run again with ${PLAN_VARIABLE}=plan.json`;

/** On what grounds a resource acts: the causes of a change, or what is known of a removal. */
export type Grounds = { causes: Causes } | { removal: RemovalRequest };

/** Judges every effect of one run that erases or interrupts. */
export class Gate {
  private readonly saved: SavedPlan | undefined;
  private readonly requirePlan: boolean;
  private readonly limit: WipeLimit;

  constructor(
    session: Session,
    private readonly journal: Journal | undefined,
  ) {
    const { maxWipesPerRun, requirePlan = false } = session.settings(gateConfig);
    // Making a new plan is not restricted by an earlier saved plan.
    this.saved = journal ? undefined : SavedPlan.load(session.env);
    this.requirePlan = requirePlan;
    this.limit = new WipeLimit(maxWipesPerRun);
  }

  assertBoundTo(urn: string): void {
    this.saved?.assertOf(parseUrn(urn));
  }

  get isBound(): boolean {
    return this.saved !== undefined;
  }

  /** Shows a preview's effects, and fails it where the run would be refused. */
  async announce(effects: [Effect, ListedEffect][], grounds: Grounds, operation: Operation): Promise<void> {
    for (const [effect, listed] of effects) {
      operation.warn(sentenceOf(listed));
      this.journal?.({ effect: listed, unnamed: isUnnamed(listed, grounds) || undefined });
      if (listed.certain) assertCaused(effect, listed, grounds);
    }
    // `pulumi-baremetal plan` wants the whole list, and applies the limit itself.
    if (this.journal) return;
    for (const [, listed] of effects) {
      if (listed.certain || listed.unverifiable) this.assertConfirmed(listed, grounds);
      this.limit.count(listed);
    }
    if (effects.some(([effect]) => isHarmful(effect))) await this.limit.assertPreviewWithin(operation);
  }

  /** Refuses an effect, or counts it. Asking again about the same effect counts it once. */
  admit(effect: Effect, listed: ListedEffect, grounds: Grounds): void {
    assertCaused(effect, listed, grounds);
    this.assertConfirmed(listed, grounds);
    if (isHarmful(effect) && !this.saved && this.requirePlan) {
      throw new Refusal(
        `Refused to ${phraseOf(listed)}: baremetal:requirePlan is set, and this run has no saved plan. Run ${SAVE_A_PLAN}.`,
      );
    }
    this.limit.spend(listed);
  }

  /** A saved plan must list the effect. Without one, a removal must be named, and a machine that was found powered on is refused. */
  assertConfirmed(effect: ListedEffect, grounds: Grounds): void {
    if (this.saved) {
      const objection = this.saved.objectionTo(effect);
      if (objection)
        throw new Refusal(`Refused to ${phraseOf(effect)}: ${objection}. If you intend this, run ${SAVE_A_PLAN}.`);
    } else if ("removal" in grounds) {
      if (isUnnamed(effect, grounds)) throw unnamedRemoval(effect, grounds.removal);
    } else if (effect.poweredOn && isHarmful(effect)) {
      throw new Refusal(
        `Refused to ${phraseOf(effect)}: the machine was already powered on when Ironic first reached it, so it may be in use. Check the BMC's address. ` +
          "If the machine may be erased, set alreadyDeployed: false on its Node, or run `pulumi-baremetal apply`. To keep what it runs, set alreadyDeployed: true.",
      );
    }
  }
}

const isUnnamed = (effect: ListedEffect, grounds: Grounds) =>
  "removal" in grounds && !grounds.removal.named && (isHarmful(effect) || effect.needsNaming === true);

function assertCaused(effect: Effect, listed: ListedEffect, grounds: Grounds): void {
  if (!isHarmful(effect) || "removal" in grounds || grounds.causes.of(effect).length > 0) return;
  throw new Refusal(
    `Refused to ${phraseOf(listed)}: no edit of the program asks for that step. Run \`pulumi refresh\` to see what has changed on the server.`,
  );
}
