// The engine shows providers no delete in a preview, so they are planned here, from the stack's state.
import pLimit from "p-limit";
import { catalog } from "../../catalog";
import { Handlers } from "../../core/lifecycle/handlers";
import { ProviderError } from "../../core/runtime/errors";
import type { Log } from "../../core/runtime/operation";
import { parseUrn } from "../../core/runtime/urn";
import { type Bag, child, filterValues, isBag, mapValues } from "../../core/runtime/values";
import { GUARDS, isDefaultProvider } from "../../core/safety/guards";
import type { Hold, SignedEntry } from "../../core/safety/journal";
import { isSecret, secret } from "../../core/schema/secrets";
import { isDynamic, pluginUrn, tokenOf, withoutCarried } from "../../hosts/dynamic/context";
import { MASK, providerUrn, type ResourceState } from "../pulumi";
import type { Stack } from "../stack";
import type { Preview, Step } from "./preview";
import type { Request } from "./request";

// Enough to share list requests, and few enough that none waits out its time limit in a queue.
const AT_ONCE = 200;

type Removed = Parameters<Handlers["expect"]>[0][number];
type Delete = Step & { oldState: ResourceState };

const isDelete = ({ op }: Step) => op === "delete" || op === "delete-replaced";

export const isOurs = ({ type }: Pick<ResourceState, "type">) =>
  catalog.resources.some(({ token }) => token === tokenOf(type));

/** As the journal calls the provider that serves a resource. */
export function providerName({ type, provider }: ResourceState): string {
  return isDynamic(type) ? "" : parseUrn(providerUrn(provider)).name;
}

function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

/**
 * The URNs that the engine deletes ahead of something they are tied to, which is itself deleted before it is replaced.
 * Such a delete comes before the program has declared the resource, so nothing can take its object over.
 */
function sweptAlong(steps: Step[], state: ResourceState[]): Set<string> {
  const indexOf = (op: string) => new Map(steps.flatMap((step, at) => (step.op === op ? [[step.urn, at]] : [])));
  const [deleted, replaced] = [indexOf("delete-replaced"), indexOf("replace")];
  const goesFirst = (urn: string) => (deleted.get(urn) ?? Infinity) < (replaced.get(urn) ?? Infinity);
  const swept = state.filter(({ urn, provider, replaceWith = [], dependencies = [] }) => {
    const ties = [...replaceWith, ...dependencies, providerUrn(provider)];
    return goesFirst(urn) && ties.some((tie) => goesFirst(tie) && (deleted.get(tie) ?? 0) > (deleted.get(urn) ?? 0));
  });
  return new Set(swept.map(({ urn }) => urn));
}

/** Masked values are taken from `known`, which is what state or the stack's config has in the same place. */
function unmasked(shown: unknown, known: unknown): unknown {
  // The engine's events, which an inline program's preview gives, mask a secret in another way than its JSON does.
  if (shown === MASK || child(shown, "ciphertext") !== undefined)
    return known === undefined ? secret(MASK) : isSecret(known) ? known : secret(known);
  if (Array.isArray(shown)) return shown.map((item, at) => unmasked(item, child(known, at)));
  return isBag(shown) ? mapValues(shown, (value, key) => unmasked(value, child(known, key))) : shown;
}

/** The config that the run will give the provider of a resource. */
async function configOf(old: ResourceState, preview: Preview, stack: Stack): Promise<Bag> {
  if (isDynamic(old.type)) return stack.dynamicConfig();
  const [urn, name] = [providerUrn(old.provider), providerName(old)];
  const stored = (await stack.state()).resources.find((one) => `${one.urn}::${one.id}` === old.provider)?.inputs ?? {};
  const edited = preview.steps.find((step) => step.urn === urn && step.op === "update")?.newState?.inputs;
  const current = edited && isDefaultProvider(name) ? await stack.config() : {};
  const config = edited ? (unmasked(edited, { ...stored, ...current }) as Bag) : stored;
  const guards = preview.journal.findLast((entry) => "guards" in entry && entry.provider === name);
  return guards && "guards" in guards
    ? { ...filterValues(config, (_, key) => !GUARDS.includes(key)), ...guards.guards }
    : config;
}

/** Resolves to the preview's journal with the deletes in it. `others` is what the run removes beside its state. */
export async function planDeletes(
  preview: Preview,
  { destroy, whole }: Request,
  stack: Stack,
  others: Removed[],
  log: Log,
): Promise<SignedEntry[]> {
  const { steps } = preview;
  const all = steps.filter((step): step is Delete => isDelete(step) && !!step.oldState && isOurs(step.oldState));
  if (all.length === 0) return preview.journal;
  const [{ resources: state }, stackConfig] = await Promise.all([stack.state(), stack.config()]);
  const swept = sweptAlong(steps, state);
  const holds = groupBy(
    preview.journal.filter((entry): entry is SignedEntry & { hold: Hold } => "hold" in entry),
    ({ provider, hold }) => `${provider} ${hold.token} ${hold.id}`,
  );
  const holdsOn = (old: ResourceState) => holds.get(`${providerName(old)} ${tokenOf(old.type)} ${old.id}`) ?? [];
  // As in a run: a diff of the resource's own entry says nothing once the engine replaces it.
  const isTakenOver = ({ urn, oldState }: Delete) =>
    !destroy &&
    !swept.has(urn) &&
    holdsOn(oldState).some(({ hold }) => hold.by !== "diff" || hold.urn !== pluginUrn(urn));
  const deleted = new Set(steps.filter(isDelete).map(({ urn }) => urn));
  const reachesUs = (one: ResourceState) => !one.external && !one.retainOnDelete && !deleted.has(one.deletedWith ?? "");
  const byId = groupBy(state, ({ type, id, provider }) => `${provider} ${type} ${id}`);

  function removalsOf({ op, urn, oldState: old }: Delete) {
    const candidates = byId.get(`${old.provider} ${old.type} ${old.id}`);
    if (!candidates) throw new ProviderError("The stack changed during the preview. Plan again.");
    // Under an alias, the step has the new URN and the state the old one.
    const same = candidates.filter((one) => one.urn === urn);
    // The preview of its create found the object still there, and took that for an adoption.
    const remade =
      swept.has(urn) && holdsOn(old).some(({ hold }) => hold.by === "preview" && hold.urn === pluginUrn(urn));
    const shown =
      remade && steps.find((step) => step.urn === urn && step.op === "create-replacement")?.newState?.inputs;
    return (same.length > 0 ? same : candidates).filter(reachesUs).map(({ id = "", inputs, outputs = {} }) => ({
      urn: pluginUrn(urn),
      id,
      replaced: op === "delete-replaced",
      deleteFirst: swept.has(urn),
      state: withoutCarried(outputs),
      next: shown ? withoutCarried(unmasked(shown, inputs) as Bag) : undefined,
    }));
  }

  let journal = [...preview.journal];
  const deletes = all.filter((step) => !step.oldState.external && !isTakenOver(step));
  for (const mine of groupBy(deletes, ({ oldState }) => oldState.provider ?? "").values()) {
    const [{ oldState }] = mine as [Delete];
    const removed = mine.flatMap(removalsOf);
    const remade = new Set(removed.filter(({ next }) => next).map(({ urn }) => urn));
    journal = journal.filter((entry) => !("effect" in entry && remade.has(entry.effect.resource)));
    const handlers = new Handlers(catalog, process.env, {
      journal: (entry) => journal.push({ ...entry, provider: providerName(oldState) }),
      command: () => ({ destroys: destroy, whole }),
      stackConfig: async () => stackConfig,
    });
    try {
      handlers.configure(await configOf(oldState, preview, stack));
      handlers.expect([...removed, ...others]);
      await pLimit(AT_ONCE).map(removed, async ({ urn, id, state, next }) => {
        await handlers.delete({ urn, preview: true, log }, { id, state });
        if (next) await handlers.create({ urn, preview: true, log }, next);
      });
    } finally {
      await handlers.close();
    }
  }
  return journal;
}
