import { randomUUID } from "node:crypto";
import type { Change } from "../resource/contract";
import { LookAgain, Refusal } from "../runtime/errors";
import { parseUrn } from "../runtime/urn";
import type { Bag } from "../runtime/values";
import { admit, describeHolder } from "../safety/ownership";
import { type Outcome, type ResourceContext, Unfinished } from "./context";
import { deletePolicy } from "./delete";

const MOST_LOOKS = 5;
// Neither server has compare-and-set. Of two stacks that mark one object at once, the loser finds out after this pause.
const SETTLE_MS = 400;
const LAST_LOOK_MS = 3000;

type Intent = Omit<Change<Bag, unknown>, "saw">;

/** Finds the object and applies the ownership rules. Writes nothing. */
async function intend(context: ResourceContext, inputs: Bag, claim: string): Promise<Intent> {
  const { resource, operation, owner, name } = context;
  const found = await resource.find(inputs, operation);
  const common = { inputs, found, written: {}, unfinished: false, unknown: [] };
  if (found === undefined) return { ...common, kind: "create", mark: context.mark("created", claim) };

  const identity = resource.identify(found);
  const twin = context.otherHolders(identity.id).find((urn) => context.ledger.isDeclared(urn));
  if (twin) {
    throw new Refusal(
      `The ${context.title(found)} already belongs to "${parseUrn(twin).name}" in this program. Declare it once.`,
    );
  }
  const { kind, origin } = admit(resource, identity, { owner, name, adopt: inputs.adopt ?? context.defaults.adopt });
  return { ...common, kind, mark: context.mark(origin, claim) };
}

/** Says what a create would do. Returns the id of the object that it would take on, if any. */
export async function previewCreate(
  context: ResourceContext,
  inputs: Bag,
  unknown: string[],
): Promise<string | undefined> {
  const { resource, operation } = context;
  const old = context.ledger.replaced.get(context.urn);
  if (old?.deleteFirst) return undefined;
  const intent = await intend(context, inputs, "");
  const { found, kind } = intent;
  const effects = (await resource.plan?.({ ...intent, unknown, saw: () => {} }, operation)) ?? [];
  if (found !== undefined) {
    operation.info(`will adopt ${context.title(found)}${kind === "resume" ? ", which this stack already owns" : ""}`);
  }
  const id = found === undefined ? undefined : resource.identify(found).id;
  if (old && old.id !== id && resource.removalEffect && deletePolicy(context, old.stored) !== "release") {
    effects.push(resource.removalEffect(old.stored.view));
  }
  for (const effect of effects) operation.warn(effect);
  return id;
}

/** Create, adopt and resume are one path: find, claim, converge. */
export async function create(context: ResourceContext, inputs: Bag): Promise<Outcome> {
  const { resource, operation } = context;
  const claim = randomUUID();
  let latest: unknown;
  let writing = false;
  let server = "";

  const isOurs = (found: unknown) => found !== undefined && resource.identify(found).mark?.claim === claim;
  const saw = (found: unknown) => {
    const { mark, id } = resource.identify(found);
    latest = isOurs(found) ? found : mark ? undefined : latest;
    if (latest !== undefined) context.hold(id);
    else if (mark) throw new LookAgain(`The ${context.title(found)} ${describeHolder(mark)}.`);
  };
  const outcome = (found: unknown, unfinished?: true): Outcome => {
    const { id, mark } = resource.identify(found);
    const record = { claim, origin: mark?.origin ?? "created", server, written: inputs, unfinished };
    return { id, view: context.view(found, inputs), record };
  };

  async function attempt(): Promise<unknown> {
    const change = { ...(await intend(context, inputs, claim)), saw };
    server = await resource.server(operation);
    await resource.plan?.(change, operation);
    writing = true;
    if (change.found !== undefined) change.found = await takeOn(context, change, isOurs);
    if (change.found !== undefined) saw(change.found);
    return resource.converge(change, operation);
  }

  for (let looks = 1; ; looks++) {
    try {
      const found = await attempt();
      saw(found);
      return outcome(found);
    } catch (error) {
      if (error instanceof LookAgain && looks < MOST_LOOKS) continue;
      if (writing && latest === undefined) {
        // The write that made or marked it may have gone through unseen.
        const found = await operation
          .aside(LAST_LOOK_MS, (aside) => resource.find(inputs, aside))
          .catch(() => undefined);
        if (isOurs(found)) latest = found;
      }
      throw latest === undefined ? error : new Unfinished(error, outcome(latest, true));
    }
  }
}

async function takeOn(
  context: ResourceContext,
  { found, mark, kind, inputs }: Intent,
  isOurs: (found: unknown) => boolean,
) {
  const { resource, operation } = context;
  const title = context.title(found);
  await resource.setMark(found, mark, operation);
  if (kind === "adopt") await operation.sleep(SETTLE_MS);
  const marked = await resource.get(resource.identify(found).id, operation, inputs);
  if (!isOurs(marked)) throw new LookAgain(`The ${title} changed hands while it was being adopted.`);
  operation.info(`adopted ${title}${kind === "resume" ? ", which this stack already owned" : ""}`);
  return marked;
}
