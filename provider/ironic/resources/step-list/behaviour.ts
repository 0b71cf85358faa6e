import { isDeepStrictEqual } from "node:util";
import type { Behaviour, Change, Step } from "../../../core/resource/contract";
import { ProviderError, Refusal } from "../../../core/runtime/errors";
import type { Operation, WriteOperation } from "../../../core/runtime/operation";
import type { Bag } from "../../../core/runtime/values";
import { clientOf } from "../../client/client";
import { claimPatch, markEntry } from "../../client/marks";
import { mergeTraits, trait } from "../../client/names";
import { createObject, readObject } from "../../client/objects";
import { type PatchStep, patchFor } from "../../client/patch";
import { camelCase, fromWire, toWire } from "../../client/spelling";
import { type ListedStep, labelOf, type StepList } from "../../client/types";
import { identityOf, server } from "../common";
import { assertNothingLost, completed, describeSteps, holds, mayHideEdit, nameOf } from "./steps";

interface Inputs {
  name?: string;
  steps: ListedStep[];
  extra?: Bag;
  traits?: string[];
}

interface Particulars {
  collection: "runbooks" | "deploy_templates";
  noun: string;
  /** The API version that brought it. */
  since: number;
  /** The inputs that Ironic stores as they are. */
  fields: object;
}

interface ListStep extends Step {
  do: "create" | "edit" | "rewrite steps";
}

/** The behaviour of a named list of steps. Storing one runs nothing, so no change to it has an effect. */
export function stepListBehaviour<In extends Inputs>(
  particulars: Particulars,
): Behaviour<In, { uuid: string }, StepList, undefined, ListStep> {
  const { collection, noun, since, fields } = particulars;

  async function read(reference: string, operation: Operation): Promise<StepList | undefined> {
    (await clientOf(operation).version(operation)).require(since, `A ${noun}`);
    return readObject(collection, reference, operation);
  }

  function patch(
    found: StepList,
    operation: WriteOperation,
    decide: (latest: StepList) => PatchStep[],
  ): Promise<StepList> {
    const client = clientOf(operation);
    return client.withRetries(operation, async (again) => {
      const latest = again ? await read(found.uuid, operation) : found;
      if (!latest)
        throw new ProviderError(
          `The ${noun} ${labelOf(found)} was deleted while this run was changing it. Run \`pulumi up --refresh\`.`,
        );
      const [action, path, body] = [`update ${noun} ${labelOf(found)}`, [collection, found.uuid], decide(latest)];
      return body.length > 0 ? client.attempt<StepList>({ action, method: "PATCH", path, body }, operation) : latest;
    });
  }

  const stepsPatch = (steps: ListedStep[]): PatchStep[] => [{ op: "add", path: "/steps", value: steps }];

  function rewritesSteps({ inputs, written, unfinished }: Change<In, StepList>, { steps: held }: StepList): boolean {
    return !holds(held, inputs.steps) || mayHideEdit(held, inputs.steps, unfinished ? undefined : written.steps);
  }

  async function edit(
    change: Change<In, StepList>,
    found: StepList,
    rewrites: boolean,
    operation: WriteOperation,
  ): Promise<StepList> {
    const { inputs, written } = change;
    const steps = completed(inputs.steps);
    const wanted = { now: toWire(inputs, fields), before: toWire(written, fields), distrust: change.unfinished };
    let latest = await patch(found, operation, (seen) => [
      ...patchFor(seen, wanted),
      ...(rewrites ? stepsPatch(steps) : []),
    ]);
    change.saw(latest);
    const edited = rewrites || (written.steps && !isDeepStrictEqual(written.steps, inputs.steps));
    if (collection !== "runbooks" || !edited || isDeepStrictEqual(latest.steps.map(nameOf), steps.map(nameOf)))
      return latest;
    // Ironic runs a runbook in the order of its rows, whatever `order` says, and keeps the rows that an edit leaves alone.
    for (let count = 1; count <= steps.length; count++) {
      latest = await patch(latest, operation, () => stepsPatch(steps.slice(0, count)));
      change.saw(latest);
    }
    return latest;
  }

  return {
    server,
    names: ({ name }) => [`${noun} ${name}`],
    find: ({ name = "" }, operation) => read(name, operation),
    get: read,
    lookup: read,
    identify: (found) => identityOf(found),
    describe: (found, known) => ({
      ...fromWire(found, fields, known),
      steps: describeSteps(found.steps, known.steps),
      traits: found.traits,
      uuid: found.uuid,
    }),

    async observe({ inputs }, operation) {
      const version = await clientOf(operation).version(operation);
      version.requireFields(collection, toWire(inputs, { ...fields, traits: true }), camelCase);
      if (!version.has(collection, "traits") && !trait.safeParse(inputs.name).success)
        throw new Refusal(
          `Ironic API ${version} takes only a trait, such as "CUSTOM_WIPE", as a ${noun}'s name. Change \`name\`.`,
        );
      return undefined;
    },

    plan(change) {
      const { found, inputs, written } = change;
      if (!found) return { steps: [{ do: "create" }] };
      if (!rewritesSteps(change, found)) return { steps: [{ do: "edit" }] };
      assertNothingLost(found.steps, inputs.steps, written.steps);
      return { steps: [{ do: "rewrite steps" }] };
    },

    async apply(change, [step], operation) {
      const { inputs, written, mark } = change;
      const extra = { ...inputs.extra, ...markEntry(mark) };
      const body = () => ({ ...toWire(inputs, fields), steps: completed(inputs.steps), extra });
      const found = change.found
        ? await edit(change, change.found, step?.do === "rewrite steps", operation)
        : await createObject(collection, `${noun} ${inputs.name}`, body, operation);
      change.saw(found);
      const traits = mergeTraits(found.traits, inputs.traits, written.traits);
      if (!traits) return found;
      const [action, path] = [`set the traits of ${noun} ${inputs.name}`, [collection, found.uuid, "traits"]];
      await clientOf(operation).call({ action, method: "PUT", path, body: { traits } }, operation);
      return { ...found, traits };
    },

    async writeMark(found, mark, operation) {
      await patch(found, operation, (latest) => claimPatch(found, latest, mark));
    },

    removal: {
      plan: () => ({ steps: [] }),
      async apply({ found }, _, operation) {
        const [action, path] = [`delete ${noun} ${labelOf(found)}`, [collection, found.uuid]];
        await clientOf(operation).callIfThere({ action, method: "DELETE", path }, operation);
      },
    },
  };
}
