// The engine shows providers no delete in a preview, so they are planned here, from the stack's state.
import pLimit from "p-limit";
import { catalog } from "../../catalog";
import { Handlers } from "../../core/lifecycle/handlers";
import { ProviderError } from "../../core/runtime/errors";
import { parseUrn } from "../../core/runtime/urn";
import { type Bag, filterValues, hasUnknown, isBag, mapValues } from "../../core/runtime/values";
import { GUARDS, isDefaultProvider } from "../../core/safety/guards";
import type { SignedEntry } from "../../core/safety/journal";
import { secret } from "../../core/schema/secrets";
import { isDynamic, pluginUrn, tokenOf, withoutCarried } from "../../hosts/dynamic/context";
import { type ResourceState, stackConfig, stackResources } from "../pulumi";
import { type Preview, providerUrn, type Step } from "./preview";

const MASK = "[secret]";
// Enough to share list requests, and few enough that none waits out its time limit in a queue.
const AT_ONCE = 200;

const isDelete = ({ op }: Step) => op === "delete" || op === "delete-replaced";

/** The deletes of our resources, where it is an object that nothing in the program takes over. */
function deletesOf({ steps, journal }: Preview): (Step & { oldState: ResourceState })[] {
  const deletes = steps.flatMap(({ oldState, ...step }) => (oldState && isDelete(step) ? [{ ...step, oldState }] : []));
  const held = new Set(
    journal.flatMap((entry) => ("hold" in entry ? [`${entry.provider} ${entry.hold.token} ${entry.hold.id}`] : [])),
  );
  return deletes.filter(({ oldState: old }) => {
    const token = tokenOf(old.type);
    if (!catalog.resources.some((resource) => resource.token === token)) return false;
    if (old.external) return false;
    return !held.has(`${providerName(old)} ${token} ${old.id}`);
  });
}

/** As the journal calls the provider that serves a resource. */
export function providerName({ type, provider }: ResourceState): string {
  return isDynamic(type) ? "" : parseUrn(providerUrn(provider)).name;
}

/** An export holds each secret as JSON within JSON. */
function decodeSecrets(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(decodeSecrets);
  if (!isBag(value)) return value;
  const isSecret = typeof value.plaintext === "string" && Object.keys(secret("")).some((key) => key in value);
  return isSecret ? secret(decodeSecrets(JSON.parse(value.plaintext as string))) : mapValues(value, decodeSecrets);
}

/** The config that the run will give a provider. The preview masks secrets, so those come from config or state. */
async function configOf(old: ResourceState, state: ResourceState[], preview: Preview, stack: string | undefined) {
  if (isDynamic(old.type)) return stackConfig(stack);
  const urn = providerUrn(old.provider);
  const stored = decodeSecrets(state.find((one) => `${one.urn}::${one.id}` === old.provider)?.inputs ?? {}) as Bag;
  const edited = preview.steps.find((step) => step.urn === urn && step.op === "update")?.newState?.inputs;
  const name = parseUrn(urn).name;
  const current = edited && isDefaultProvider(name) ? await stackConfig(stack) : {};
  const config = edited
    ? mapValues(edited, (value, key) =>
        value === MASK || isBag(value) || hasUnknown(value) ? (current[key] ?? stored[key]) : value,
      )
    : stored;
  const guards = preview.journal.findLast((entry) => "guards" in entry && entry.provider === name);
  return guards && "guards" in guards
    ? { ...filterValues(config, (_, key) => !GUARDS.includes(key)), ...guards.guards }
    : config;
}

export interface PlannedDeletes {
  journal: SignedEntry[];
  warnings: string[];
}

export async function planDeletes(preview: Preview, stack: string | undefined): Promise<PlannedDeletes> {
  const planned: PlannedDeletes = { journal: [], warnings: [] };
  const deletes = deletesOf(preview);
  if (deletes.length === 0) return planned;
  const state = await stackResources(stack, "--show-secrets");
  const deleted = new Set(preview.steps.filter(isDelete).map(({ urn }) => urn));
  const reachesUs = (one: ResourceState) => !one.external && !one.retainOnDelete && !deleted.has(one.deletedWith ?? "");
  const byId = new Map<string, ResourceState[]>();
  for (const one of state) byId.set(`${one.type} ${one.id}`, [...(byId.get(`${one.type} ${one.id}`) ?? []), one]);

  for (const reference of new Set(deletes.map(({ oldState }) => oldState.provider))) {
    const mine = deletes.filter(({ oldState }) => oldState.provider === reference);
    const removed = mine.flatMap(({ op, urn, oldState: { type, id = "" } }) => {
      const candidates = byId.get(`${type} ${id}`)?.filter((one) => one.provider === reference) ?? [];
      // Under an alias, the step has the new URN and the state the old one.
      const same = candidates.filter((one) => one.urn === urn);
      if (candidates.length === 0) throw new ProviderError("The stack changed during the preview. Plan again.");
      return (same.length > 0 ? same : candidates).filter(reachesUs).map(({ outputs }) => ({
        urn: pluginUrn(urn),
        id,
        replaced: op === "delete-replaced",
        state: withoutCarried(decodeSecrets(outputs ?? {}) as Bag),
      }));
    });
    const [{ oldState }] = mine as [(typeof mine)[number]];
    const provider = providerName(oldState);
    const handlers = new Handlers(catalog, process.env, {
      journal: (entry) => planned.journal.push({ ...entry, provider }),
    });
    try {
      handlers.configure(await configOf(oldState, state, preview, stack));
      handlers.expect(removed);
      const log = (severity: string, text: string) => severity === "warning" && planned.warnings.push(text);
      await pLimit(AT_ONCE).map(removed, (old) => handlers.delete({ urn: old.urn, preview: true, log }, old));
    } finally {
      await handlers.close();
    }
  }
  return planned;
}
