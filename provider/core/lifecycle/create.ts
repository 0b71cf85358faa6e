import { randomUUID } from "node:crypto";
import type { Change } from "../resource/contract";
import { LookAgain, Refusal } from "../runtime/errors";
import { parseUrn } from "../runtime/urn";
import type { Bag } from "../runtime/values";
import { admit, describeHolder } from "../safety/ownership";
import { type Outcome, type ResourceContext, Unfinished } from "./context";
import { approve, MOST_LOOKS, planFor } from "./procedure";

// Neither server has compare-and-set. Of two stacks that mark one object at once, the loser finds out after this pause.
const SETTLE_MS = 400;
const LAST_LOOK_MS = 3000;

type Intent = Omit<Change<Bag, unknown>, "saw">;

/** Finds the object and applies the ownership rules. Writes nothing. */
export async function intendCreate(context: ResourceContext, inputs: Bag, claim: string): Promise<Intent> {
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

/** Create, adopt and resume are one path: find, plan, claim, apply. */
export async function create(context: ResourceContext, inputs: Bag): Promise<Outcome> {
  const { resource, operation } = context;
  const claim = randomUUID();
  let latest: unknown;
  let writing = false;
  let whereabouts = { server: "" };
  let adopting = false;

  const isOurs = (found: unknown) => found !== undefined && resource.identify(found).mark?.claim === claim;
  const saw = (found: unknown) => {
    const { mark, id } = resource.identify(found);
    latest = isOurs(found) ? found : mark ? undefined : latest;
    if (latest !== undefined) context.hold(id);
    else if (mark) throw new LookAgain(`The ${context.title(found)} ${describeHolder(mark)}.`);
  };
  const outcome = (found: unknown, unfinished?: true): Outcome => {
    const { id, mark } = resource.identify(found);
    const record = { claim, origin: mark?.origin ?? "created", ...whereabouts, written: inputs, unfinished };
    return { id, view: context.view(found, inputs), record };
  };

  async function attempt(): Promise<unknown> {
    const change = { ...(await intendCreate(context, inputs, claim)), saw };
    const claimed = isOurs(change.found);
    // A second look finds our own mark, and must spare whatever an adoption spares.
    if (adopting && claimed) change.kind = "adopt";
    adopting = change.kind === "adopt";
    whereabouts = await context.whereabouts();
    const { steps, seen } = await approve(context, await planFor(context, resource, change), "change");
    writing = true;
    if (change.found !== undefined && !claimed) change.found = await takeOn(context, change, isOurs);
    if (change.found !== undefined) saw(change.found);
    return resource.apply(change, steps, operation, seen);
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
