import { isSameObject, type ListedEffect, titleOf, UNNAMED } from "../resource/effect";
import { Refusal } from "../runtime/errors";
import type { Operation } from "../runtime/operation";
import type { Action } from "../schema/actions";

// How long a preview must go without a new wipe before its list counts as complete.
const QUIET_MS = 1500;
const ROLL_BACK: Action = "roll back";
const REMEDY = "Raise baremetal:maxWipesPerRun, or do fewer at a time with --target.";

const isMachine = ({ object }: ListedEffect) => object.noun === "node";

/** The machines and volumes that one run wipes, each counted once however often it is named. */
export class WipeLimit {
  private readonly wipes: ListedEffect[] = [];
  private reported = false;

  constructor(private readonly limit: number | undefined) {}

  /** Counts an effect that is about to happen, and refuses the one too many. */
  spend(effect: ListedEffect): void {
    if (this.limit === undefined || !this.isNew(effect)) return;
    if (this.wipes.length >= this.limit) {
      const title = titleOf(effect).replace(/^./, (first) => first.toUpperCase());
      const spent = this.limit > 0 ? `, and this run has already taken ${this.names()}` : "";
      throw new Refusal(
        `${title} was not ${isMachine(effect) ? "cleaned or re-imaged" : "erased"}: maxWipesPerRun is ${this.limit}${spent}. ${REMEDY}`,
      );
    }
    this.wipes.push(effect);
  }

  /** Counts an effect that is only planned. */
  count(effect: ListedEffect): void {
    if (this.limit !== undefined && this.isNew(effect)) this.wipes.push(effect);
  }

  /** Why what was counted is too much, if it is. */
  get excess(): string | undefined {
    const { wipes, limit } = this;
    if (limit === undefined || wipes.length <= limit) return undefined;
    const [verb, things] = wipes.every(isMachine)
      ? ["clean or re-image", "machines"]
      : ["erase", wipes.some(isMachine) ? "machines and volumes" : "volumes"];
    const mood = wipes.every(({ certain }) => certain) ? "would" : "may";
    return `This run ${mood} ${verb} ${wipes.length} ${things}, and maxWipesPerRun is ${limit}: ${this.names()}. ${REMEDY}`;
  }

  /** The first over the limit waits for the rest of the preview, so that one error can list them all. */
  async assertPreviewWithin(operation: Operation): Promise<void> {
    if (this.reported || !this.excess) return;
    this.reported = true;
    for (let counted = 0; counted !== this.wipes.length && operation.remainingMs > 2 * QUIET_MS; ) {
      counted = this.wipes.length;
      await operation.sleep(QUIET_MS).catch(() => {});
    }
    throw new Refusal(this.excess);
  }

  private isNew({ harm, action, counted, object, resource }: ListedEffect): boolean {
    // A domain's definition and a pool hold no data of their own, but a rollback erases the guest's disks.
    const holdsData = ["node", "volume"].includes(object.noun) || action === ROLL_BACK;
    if (harm !== "erase" || counted || !holdsData) return false;
    return !this.wipes.some((wipe) =>
      object.name === UNNAMED
        ? wipe.resource === resource
        : wipe.object.server === object.server && isSameObject(wipe.object, object),
    );
  }

  private names(): string {
    const names = this.wipes.map(({ object }) => object.name);
    return names.sort((a, b) => a.localeCompare(b, "en", { numeric: true })).join(", ");
  }
}
