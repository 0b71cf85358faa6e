// Adds to each plan of a Node or a Deployment what its steps do to the machine's child nodes.
import type { Plan, Procedure, Resource, Step } from "../../core/resource/contract";
import { type Effect, isHarmful } from "../../core/resource/effect";
import { cutsPower, effectsOnChildren, readChildren } from "../client/children";
import type { Node } from "../client/types";

interface Seen {
  own: unknown;
  children: Node[];
}

/** Of the effects that cut the machine's power, picks one to pass on to its children: the worst, preferring those that are certain. */
function powerCutIn({ steps }: Plan): Effect | undefined {
  const rank = (effect: Effect) =>
    Number(effect.uncertainty !== undefined && !effect.unverifiable) * 4 +
    Number(effect.action === "reboot") * 2 +
    Number(!isHarmful(effect));
  const cuts = steps.flatMap(({ effect }) => (effect && cutsPower(effect) ? effect : []));
  return cuts.sort((a, b) => rank(a) - rank(b))[0];
}

function withChildren<Goal, Result>(own: Procedure<Goal, unknown, Step, Result>): Procedure<Goal, Seen, Step, Result> {
  return {
    async observe(goal, operation) {
      const seen = await own.observe?.(goal, operation);
      const parent = powerCutIn(own.plan(goal, seen))?.object.id;
      return { own: seen, children: parent ? await readChildren(parent, operation) : [] };
    },
    plan(goal, seen) {
      const plan = own.plan(goal, seen.own);
      const cut = powerCutIn(plan);
      const more = cut ? effectsOnChildren(cut, seen.children).map((effect) => ({ effect, onChild: true })) : [];
      return { ...plan, steps: [...plan.steps, ...more] };
    },
    apply: (goal, steps, operation, seen) =>
      own.apply(
        goal,
        steps.filter((step) => !("onChild" in step)),
        operation,
        seen.own,
      ),
  };
}

export const withChildSteps = (resource: Resource): Resource => ({
  ...resource,
  ...withChildren(resource),
  removal: { ...resource.removal, ...withChildren(resource.removal) },
});
