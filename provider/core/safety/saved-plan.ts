import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { HARMS, isSameObject, type ListedEffect, UNNAMED } from "../resource/effect";
import { messageOf, Refusal } from "../runtime/errors";
import type { Environment } from "../runtime/session";
import type { Urn } from "../runtime/urn";
import { child } from "../runtime/values";

export const PLAN_FORMAT = 1;
export const PLAN_VARIABLE = "BAREMETAL_PLAN";

const planSchema = z.object({
  stack: z.string(),
  project: z.string().optional(),
  effects: z.array(
    z.object({
      harm: z.enum(HARMS),
      action: z.string(),
      object: z.object({ server: z.string(), noun: z.string(), name: z.string(), id: z.string().optional() }),
      fingerprint: z.string().optional(),
      resource: z.string().optional(),
    }),
  ),
});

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
    if (format !== PLAN_FORMAT) {
      const found = typeof format === "number" ? `has format ${format}` : "has no format number";
      throw unusable(file, `${found}, and this version reads plans of format ${PLAN_FORMAT}`);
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

  /** "stale" if it lists the action, but for something that has since been replaced. */
  verdictOn(effect: ListedEffect): "listed" | "stale" | "unlisted" {
    const candidates = this.plan.effects.filter(({ object, resource, harm }) => {
      if (harm !== "erase" && harm !== effect.harm) return false;
      if (object.server ? object.server !== effect.object.server : resource !== effect.resource) return false;
      return object.name === UNNAMED ? resource === effect.resource : isSameObject(object, effect.object);
    });
    const listed = candidates.some(({ action, fingerprint }) =>
      effect.finishes?.includes(action)
        ? [undefined, fingerprint].includes(effect.fingerprint)
        : action === effect.action && fingerprint === effect.fingerprint,
    );
    if (listed) return "listed";
    return candidates.some(({ action }) => action === effect.action) ? "stale" : "unlisted";
  }
}
