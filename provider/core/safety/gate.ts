import { z } from "zod";
import { isHarmful, type ListedEffect, phraseOf, sentenceOf } from "../resource/effect";
import { Refusal } from "../runtime/errors";
import type { Operation } from "../runtime/operation";
import type { Session } from "../runtime/session";
import { parseUrn } from "../runtime/urn";
import { optional } from "../schema/fields";
import type { Journal } from "./journal";
import type { Ledger } from "./ledger";
import { PLAN_VARIABLE, SavedPlan } from "./saved-plan";
import { WipeLimit } from "./wipe-limit";

export const gateConfig = z.object({
  maxWipesPerRun: optional(
    z.int().min(0),
    "The most machines and volumes that one run may clean, re-image, deploy over or rebuild. Deleting a volume does not count. A preview that needs more fails and lists them. Unlimited if unset.",
  ),
  requirePlan: optional(
    z.boolean(),
    "Whether to refuse every erase and interrupt unless `BAREMETAL_PLAN` names a saved plan that lists it. Previews are not affected.",
    { default: false },
  ),
});

const SAVE_A_PLAN = `\`pulumi-baremetal plan --out plan.json\`, read it, and run again with ${PLAN_VARIABLE}=plan.json`;

/** Judges every effect of one run that erases or interrupts. */
export class Gate {
  private readonly saved: SavedPlan | undefined;
  private readonly requirePlan: boolean;
  private readonly limit: WipeLimit;

  constructor(
    session: Session,
    private readonly ledger: Ledger,
    private readonly journal: Journal | undefined,
  ) {
    const { maxWipesPerRun, requirePlan = false } = session.settings(gateConfig);
    // A new plan owes nothing to an old one.
    this.saved = journal ? undefined : SavedPlan.load(session.env);
    this.requirePlan = requirePlan;
    this.limit = new WipeLimit(maxWipesPerRun);
  }

  assertBoundTo(urn: string): void {
    this.saved?.assertOf(parseUrn(urn));
  }

  /** Shows a preview's effects, and fails it where the run would be refused. */
  async announce(effects: ListedEffect[], operation: Operation): Promise<void> {
    for (const effect of effects) {
      operation.warn(sentenceOf(effect));
      this.journal?.({ effect });
    }
    // `pulumi-baremetal plan` wants the whole list, and applies the limit itself.
    if (this.journal) return;
    const harmful = effects.filter(isHarmful);
    for (const effect of harmful) {
      if (effect.certain) this.assertListed(effect);
      this.limit.count(effect);
    }
    if (harmful.length > 0) await this.limit.assertPreviewWithin(operation);
  }

  /** Refuses a harmful effect, or counts it. Asking again about the same effect counts it once. */
  admit(effect: ListedEffect, step: "change" | "removal"): void {
    this.assertListed(effect);
    if (!this.saved && this.requirePlan) {
      throw new Refusal(
        `Refused to ${phraseOf(effect)}: baremetal:requirePlan is set, and this run has no saved plan. Run ${SAVE_A_PLAN}.`,
      );
    }
    const trouble = !this.saved && step === "removal" && this.ledger.troubleFor(effect.resource);
    if (trouble) {
      throw new Refusal(
        `Refused to ${phraseOf(effect)}: ${trouble}, so this delete may be the old half of a rename. ` +
          `Fix that and run again. To delete it regardless, name it alone with --target, or save a plan: run ${SAVE_A_PLAN}.`,
      );
    }
    this.limit.spend(effect);
  }

  private assertListed(effect: ListedEffect): void {
    const verdict = this.saved?.verdictOn(effect) ?? "listed";
    if (verdict === "listed") return;
    const why = verdict === "stale" ? "lists that for what was there when it was made" : "does not list that";
    throw new Refusal(
      `Refused to ${phraseOf(effect)}: the saved plan ${this.saved?.file} ${why}. If it is meant, run ${SAVE_A_PLAN}.`,
    );
  }
}
