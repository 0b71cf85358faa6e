import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { HARMS, isHarmful, isSameObject, type ListedEffect, UNNAMED } from "../resource/effect";
import { messageOf, Refusal } from "../runtime/errors";
import type { Environment } from "../runtime/session";
import type { Urn } from "../runtime/urn";
import { child } from "../runtime/values";

/** A plan of format 1 has no values, so it binds a run only to the actions that it lists. */
export const PLAN_FORMAT = 2;
export const PLAN_VARIABLE = "BAREMETAL_PLAN";

const planSchema = z.object({
  format: z.literal([1, PLAN_FORMAT]),
  stack: z.string(),
  project: z.string().optional(),
  effects: z.array(
    z.object({
      harm: z.enum(HARMS),
      action: z.string(),
      object: z.object({ server: z.string(), noun: z.string(), name: z.string(), id: z.string().optional() }),
      fingerprint: z.string().optional(),
      resource: z.string().optional(),
      certain: z.boolean().optional(),
      poweredOn: z.boolean().optional(),
      disk: z.string().optional(),
      rollout: z.object({ group: z.string(), maxUnavailable: z.number() }).optional(),
      terms: z.string().optional(),
      changes: z
        .array(
          z.object({
            input: z.string(),
            old: z.unknown().optional(),
            new: z.unknown().optional(),
            from: z.string().optional(),
            unknown: z.boolean().optional(),
          }),
        )
        .optional(),
    }),
  ),
});

type Saved = z.output<typeof planSchema>["effects"][number];

/** How an effect differs from what the plan showed of it, if it does. */
function departure(saved: Saved, effect: ListedEffect): string | undefined {
  const edited = effect.changes?.find((change) => {
    const shown = saved.changes?.find(({ input }) => input === change.input);
    if (!shown) return true;
    // A first provisioning has no old values, and may have been begun since.
    const sameOld = shown.old === undefined || change.old === undefined || isDeepStrictEqual(shown.old, change.old);
    const sameFrom = shown.from === undefined || change.from === undefined || shown.from === change.from;
    return !sameOld || !sameFrom || !(shown.unknown || change.unknown || isDeepStrictEqual(shown.new, change.new));
  });
  if (edited) return `${edited.input} has changed`;
  const otherTerms = saved.terms !== undefined && effect.terms !== undefined && saved.terms !== effect.terms;
  if (otherTerms || (saved.certain && saved.rollout && !isDeepStrictEqual(saved.rollout, effect.rollout)))
    return "its rollout or readyWhen has changed";
  return saved.certain && saved.disk !== effect.disk ? "its rootDevice has changed" : undefined;
}

const unusable = (file: string, why: string) =>
  new Refusal(
    `${PLAN_VARIABLE} names ${JSON.stringify(file)}, which ${why}. Nothing was changed. Save a new plan with \`pulumi-baremetal plan --out FILE\`.`,
  );

/** The file that `pulumi-baremetal plan --out` wrote. It is only ever read. */
export class SavedPlan {
  private constructor(
    readonly file: string,
    private readonly plan: z.output<typeof planSchema>,
  ) {}

  static load(env: Environment): SavedPlan | undefined {
    const file = env[PLAN_VARIABLE];
    if (file === undefined) return undefined;
    let content: unknown;
    try {
      // A plugin starts in the project's folder, and PWD is still where the user typed the path.
      const places = [resolve(env.PWD ?? "", file), resolve(file)];
      content = JSON.parse(new TextDecoder().decode(readFileSync(places.find(existsSync) ?? file)));
    } catch (error) {
      throw unusable(file, error instanceof SyntaxError ? "is not JSON" : `cannot be read (${messageOf(error)})`);
    }
    const format = child(content, "format");
    if (format !== 1 && format !== PLAN_FORMAT) {
      const found = typeof format === "number" ? `has format ${format}` : "has no format number";
      throw unusable(file, `${found}, and this version reads plans up to format ${PLAN_FORMAT}`);
    }
    const { data, error } = planSchema.safeParse(content);
    if (!data) throw unusable(file, `is damaged at ${error.issues[0]?.path.join(".")}`);
    return new SavedPlan(file, data);
  }

  assertOf({ project, stack }: Urn): void {
    const { project: itsProject = project, stack: itsStack } = this.plan;
    if (itsProject === project && itsStack === stack) return;
    throw unusable(this.file, `is a plan for the stack ${itsProject}/${itsStack}, and this is ${project}/${stack}`);
  }

  /** Why the plan does not permit an effect, or `undefined` if it does. */
  objectionTo(effect: ListedEffect): string | undefined {
    const candidates = this.plan.effects.filter(({ object, resource, harm }) => {
      if (harm !== "erase" && harm !== effect.harm && isHarmful(effect)) return false;
      if (object.server ? object.server !== effect.object.server : resource !== effect.resource) return false;
      return object.name === UNNAMED ? resource === effect.resource : isSameObject(object, effect.object);
    });
    const finished = (saved: Saved) => effect.finishes?.some((action) => action === saved.action);
    if (candidates.some((saved) => finished(saved) && [undefined, saved.fingerprint].includes(effect.fingerprint)))
      return undefined;

    const sameAction = candidates.filter(({ action }) => action === effect.action);
    const since = `since ${this.file} was saved`;
    const unlisted = `the saved plan ${this.file} does not list that step`;
    // A harmless step needs no listing, but one that is listed is bound to its values.
    if (sameAction.length === 0) return isHarmful(effect) || effect.needsNaming ? unlisted : undefined;
    const current = sameAction.filter(({ fingerprint }) => !isHarmful(effect) || fingerprint === effect.fingerprint);
    if (current.length === 0) return `it has been deployed, rebuilt or replaced ${since}`;
    if (effect.poweredOn && !current.some(({ poweredOn }) => poweredOn))
      return `the machine is powered on, and the saved plan ${this.file} does not show that it is`;
    if (this.plan.format === 1) return undefined;
    const own = current.filter(({ resource }) => resource === effect.resource);
    const departures = (own.length > 0 ? own : current).map((saved) => departure(saved, effect));
    return departures.includes(undefined) ? undefined : `${departures[0]} ${since}`;
  }
}
