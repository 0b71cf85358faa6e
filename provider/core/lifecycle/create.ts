import { isDeepStrictEqual } from "node:util";
import { type Baseline, newBaseline } from "../resource/causes";
import type { Change } from "../resource/contract";
import { MARK_FORMAT, type Mark, newClaim } from "../resource/mark";
import { ConflictError, Refusal } from "../runtime/errors";
import type { WriteOperation } from "../runtime/operation";
import { parseUrn } from "../runtime/urn";
import type { Bag } from "../runtime/values";
import { admit, describeHolder } from "../safety/ownership";
import { begunIn } from "../safety/permit";
import { type Outcome, type ResourceContext, Unfinished } from "./context";
import { assertReplacementAllowed } from "./delete";
import { approve, MOST_ATTEMPTS, planFor } from "./procedure";

// Neither server has compare-and-set. Of two stacks that mark one object at once, the loser finds out after this pause.
const SETTLE_MS = 400;
const LAST_LOOK_MS = 3000;

type Intent = Omit<Change<Bag, unknown>, "saw" | "defer">;

type Known = { baseline?: Baseline; edits?: string[] };

/** Finds the object and applies the ownership rules. Writes nothing. */
export async function intendCreate(
  context: ResourceContext,
  inputs: Bag,
  { claim = "", baseline = newBaseline(), unknown = [] as string[], without = "" } = {},
): Promise<Intent> {
  const { resource, operation, owner, name, ledger } = context;
  const found = await (without ? resource.findWithout?.(without, inputs, operation) : resource.find(inputs, operation));
  const intent = (kind: Intent["kind"], origin: Mark["origin"], provisioning?: boolean, known: Known = {}): Intent => {
    const accepts = kind === "create" ? undefined : kind === "adopt" ? "adoption" : "claim";
    const { baseline: from = baseline, edits } = known;
    const causes = context.causes(inputs, {
      baseline: provisioning ? { ...from, provisioning } : from,
      accepts,
      edits,
      unknown,
    });
    const mark = context.mark(origin, claim);
    return { kind, inputs, found, mark, causes, digests: causes.digests, written: {}, unfinished: false, unknown };
  };
  if (found === undefined) return intent("create", "created", true);

  const identity = resource.identify(found);
  const twin = ledger
    .holdersOf(resource.token, identity.id)
    .find(({ urn }) => urn !== context.urn && ledger.isDeclared(urn));
  if (twin) {
    throw new Refusal(
      `The ${context.title(found)} already belongs to "${parseUrn(twin.urn).name}" in this program. Declare it once.`,
    );
  }
  const { kind, origin } = admit(resource, identity, { owner, name, adopt: inputs.adopt ?? context.defaults.adopt });
  const provisioning =
    resource.awaitsProvisioning?.(intent(kind, origin), found) ?? (kind === "resume" && identity.unfinished);
  const known = kind === "resume" ? await knownOf(context, intent(kind, origin), found) : {};
  return intent(kind, origin, provisioning, known);
}

/** The earlier values by which a create that finds the stack's own object detects edits. Pulumi applies no `ignoreChanges` to a create. */
async function knownOf(context: ResourceContext, intent: Intent, found: unknown): Promise<Known> {
  const { resource, ledger, urn, run } = context;
  const { id, mark } = resource.identify(found);
  const { stored, compared, id: previousId } = ledger.previous.get(urn) ?? {};
  const baseline = stored?.record.baseline;
  if (baseline && compared && previousId === id && context.owns(found, stored)) {
    // Under `replaceOnChanges`, the diff has seen the inputs as an update would have got them.
    const causes = context.causes(compared, { baseline });
    const isEdit = (input: string) =>
      causes.isEdited(input) && isDeepStrictEqual(compared[input], intent.inputs[input]);
    return { baseline, edits: Object.keys({ ...baseline.applied, ...compared }).filter(isEdit) };
  }
  const edits = (mark?.format === MARK_FORMAT && resource.editsSinceMark?.(intent, found)) || [];
  if (edits.length === 0 || ledger.dropped.has(urn)) return {};
  // Under a rename or `--replace` the state still has the object, and a mark counts only where that is lost.
  return (await run.entriesOf(urn, resource.token, id))?.length === 0 ? { edits } : {};
}

/** Create, adopt and resume are one path: find, plan, claim, apply. */
export async function create(context: ResourceContext, inputs: Bag): Promise<Outcome> {
  const { resource, operation } = context;
  const claim = newClaim();
  let latest: unknown;
  let writing = false;
  let whereabouts = { server: "" };
  let first: Intent | undefined;
  const baseline = newBaseline();

  const isOurs = (found: unknown) => found !== undefined && resource.identify(found).mark?.claim === claim;
  const saw = (found: unknown) => {
    const { mark, id } = resource.identify(found);
    latest = isOurs(found) ? found : mark ? undefined : latest;
    if (latest !== undefined) context.hold(id, "create");
    else if (mark) throw new ConflictError(`The ${context.title(found)} ${describeHolder(mark)}.`);
  };
  const outcome = (found: unknown, after: Baseline, unfinished?: true): Outcome => {
    const { id, mark } = resource.identify(found);
    const origin = mark?.origin ?? "created";
    const record = { claim, origin, ...whereabouts, written: inputs, unfinished, baseline: after };
    return { id, view: context.view(found, inputs, after), record };
  };

  async function attempt(): Promise<Outcome> {
    const deferred: string[] = [];
    const defer = (...more: string[]) => void deferred.push(...more);
    const change = { ...(await intendCreate(context, inputs, { claim, baseline })), saw, defer };
    const claimed = isOurs(change.found);
    // A retry finds our own mark. It keeps the first attempt's causes, so that an adopted object is not treated as newly created.
    if (first && claimed) Object.assign(change, { causes: first.causes }, first.kind === "adopt" && { kind: "adopt" });
    else first = change;
    whereabouts = await context.whereabouts();
    // Taking over one of the stack's own objects makes nothing, and another resource may yet take over the replaced object, as in a swap of names.
    if (change.kind !== "resume") await assertReplacementAllowed(context, change.found);
    const plan = await planFor(context, resource, change);
    const writer = await approve(context, plan, change);
    writing = true;
    if (change.found !== undefined && !claimed) change.found = await takeOn(context, change, isOurs, writer);
    if (change.found !== undefined) saw(change.found);
    const found = await resource.apply(change, plan.steps, writer, plan.seen);
    saw(found);
    return outcome(found, change.causes.afterSuccess({ ...plan, deferred: [...(plan.deferred ?? []), ...deferred] }));
  }

  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof ConflictError && attempts < MOST_ATTEMPTS) continue;
      if (writing && latest === undefined) {
        // The write that created or marked the object may have succeeded although its reply was lost.
        const found = await operation
          .aside(LAST_LOOK_MS, (aside) => resource.find(inputs, aside))
          .catch(() => undefined);
        if (isOurs(found)) latest = found;
      }
      if (latest === undefined || !first) throw error;
      throw new Unfinished(error, outcome(latest, first.causes.afterFailure(begunIn(operation)), true));
    }
  }
}

async function takeOn(
  context: ResourceContext,
  { found, mark, kind, inputs }: Intent,
  isOurs: (found: unknown) => boolean,
  operation: WriteOperation,
) {
  const { resource } = context;
  const title = context.title(found);
  await resource.writeMark(found, mark, operation);
  if (kind === "adopt") await operation.sleep(SETTLE_MS);
  const marked = await resource.get(resource.identify(found).id, operation, inputs);
  if (!isOurs(marked))
    throw new ConflictError(
      `The ${title} was claimed by another stack or resource while it was being adopted. Check who owns it, and run again.`,
    );
  operation.info(`adopted ${title}${kind === "resume" ? ", which this stack already owned" : ""}`);
  return marked;
}
