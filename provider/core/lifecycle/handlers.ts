import { setMaxListeners } from "node:events";
import type { InState, Module, Resource } from "../resource/contract";
import { checked, ownInputs, plain, secretsOf } from "../resource/inputs";
import type { Mark } from "../resource/mark";
import { decodeState, encodeState, hasRecord, protectOutputs } from "../resource/state";
import { messageOf, PartialFailure, ProviderError } from "../runtime/errors";
import { type Log, Operation, type OperationOptions } from "../runtime/operation";
import { type Environment, Session } from "../runtime/session";
import { flatten, printable } from "../runtime/text";
import { parseUrn } from "../runtime/urn";
import { type Bag, formatPath, hasUnknown, valueAt } from "../runtime/values";
import { Gate } from "../safety/gate";
import { guardsOf } from "../safety/guards";
import { type Journal, journalOf } from "../safety/journal";
import { Ledger } from "../safety/ledger";
import { entryNaming, removalSettings, shortUrn } from "../safety/removals";
import { readConfig } from "../schema/config";
import { holdsSecret, protect, reveal, scrub, secretTexts } from "../schema/secrets";
import { canonicalise, shapeOf } from "../schema/shape";
import { describeFailures, type Failure } from "../schema/validate";
import { type Outcome, ResourceContext, type Run, type StateEntry, Unfinished } from "./context";
import { create } from "./create";
import { remove } from "./delete";
import { type Diff, type Difference, diff } from "./diff";
import { expectedView, previewCreate, previewRemoval, previewUpdate } from "./preview";
import { importedInputs, importObject, recover, refresh } from "./read";
import { Slots } from "./slots";
import { update } from "./update";

/** Inputs and state are Pulumi's wire values: JSON, with its tags for secrets and unknowns. */
export interface Call {
  urn: string;
  /** From `customTimeouts`. */
  timeoutSeconds?: number;
  preview?: boolean;
  signal?: AbortSignal;
  log?: Log;
}

export interface Existing {
  id: string;
  state: Bag;
}

/** What the plugin or the dynamic host knows of the run, or wants reported, beyond the engine's calls. */
export interface Surroundings {
  journal?: Journal;
  /** Looks into the state of the stack that a URN belongs to. */
  inState?(urn: string): InState;
  /** Whether the engine runs `pulumi destroy`, and whether with no target or exclusion. In doubt it does not. */
  command?(): { destroys: boolean; whole: boolean; defaultSlots?: number };
  /** The `baremetal:` config that the stack of a URN has now, never what state handed over. */
  stackConfig?(urn: string): Promise<Bag | undefined>;
  /** Our resources in the state of the stack that a URN belongs to. Asked only where a delete depends on another. */
  stateOf?(urn: string): Promise<StateEntry[] | undefined>;
  pendingCreates?: Run["pendingCreates"];
  /** The settings of each of our providers in that state. */
  providersOf?(urn: string): Promise<Bag[]>;
}

const READ_TIMEOUT_MS = 120_000;
const PREVIEW_TIMEOUT_MS = 30_000;

function byObject(entries: StateEntry[]): Map<string, StateEntry[]> {
  const index = new Map<string, StateEntry[]>();
  for (const entry of entries) {
    const key = `${parseUrn(entry.urn).token} ${entry.id}`;
    index.set(key, [...(index.get(key) ?? []), entry]);
  }
  return index;
}

/** Why our diff asks for a replacement. Empty if the reason is a value that is not known yet. */
function reasonFor(replacing: Difference[], inputs: Bag, state: Bag): string {
  const reasons = replacing.flatMap(({ path, seen }) => {
    const [input = "", now] = [path[0], valueAt(reveal(inputs), path)];
    if (hasUnknown(now) || hasUnknown(inputs[input])) return [];
    const isShown = !holdsSecret(inputs[input]) && !holdsSecret(state[input]) && typeof now === "string";
    return `its ${formatPath(path)} changes${isShown && seen !== undefined ? ` from ${seen} to ${now}` : ""}`;
  });
  return reasons.join(" and ");
}

/** The provider without a transport. Both hosts are thin wrappers around one of these. */
export class Handlers {
  private session: Session;
  private run: Run;
  private name = "";
  private readonly ledger: Ledger;
  private readonly journal: Journal | undefined;
  private readonly cancellation = new AbortController();
  private readonly slots = new Slots(() => this.surroundings.command?.().defaultSlots);

  constructor(
    private readonly catalog: Module,
    private readonly env: Environment = process.env,
    private readonly surroundings: Surroundings = {},
  ) {
    this.journal = surroundings.journal ?? journalOf(env, () => this.name);
    this.ledger = new Ledger(this.journal);
    // Without the environment, so that a bad saved plan is reported by `configure`.
    this.session = new Session({}, {});
    this.run = this.startRun();
    setMaxListeners(0, this.cancellation.signal);
  }

  checkConfig(given: Bag): { inputs: Bag; failures: Failure[] } {
    const { config } = this.catalog;
    return checked(config, given, readConfig(config, given));
  }

  /** Connects to nothing: a stack may use one service alone. */
  configure(given: Bag, name = ""): void {
    const { inputs, failures } = this.checkConfig(given);
    if (failures.length > 0) throw new ProviderError(describeFailures(failures));
    const config = readConfig(this.catalog.config, given);
    this.name = name;
    this.journal?.({ guards: guardsOf(config) });
    this.session = new Session(config, this.env);
    for (const text of secretTexts(inputs)) this.session.conceal(text);
    this.run = this.startRun();
  }

  async check(urn: string, given: Bag): Promise<{ inputs: Bag; failures: Failure[] }> {
    const resource = this.resourceOf(urn);
    this.ledger.sawCheck = true;
    this.run.gate.assertBoundTo(urn);
    const named = resource.named && given.name == null ? { ...given, name: parseUrn(urn).name } : given;
    const result = checked(resource.inputs, named, ownInputs(named));
    const inputs = result.failures.length === 0 && plain(resource, named);
    const twin = inputs && this.ledger.declare(urn, inputs, resource.names(inputs));
    if (twin) {
      const reason = `${twin.name} is also declared by "${parseUrn(twin.urn).name}". Two resources cannot manage one object.`;
      result.failures.push({ property: "", reason: scrub(reason, secretTexts(result.inputs)) });
    }
    const entry = entryNaming(urn, await this.run.removalSettings(urn));
    if (entry) {
      const reason =
        `baremetal:remove lists "${entry}", but the program still declares ${shortUrn(urn)}. Take the entry out of the list, ` +
        'or put the type before it, as in "Deployment::m1", to name another resource of the same name.';
      result.failures.push({ property: "", reason });
    }
    return result;
  }

  diff(urn: string, { id, state }: Existing, inputs: Bag, ignoreChanges: string[] = []): Diff {
    const resource = this.resourceOf(urn);
    const stored = decodeState(state);
    // The code generated for a nameless import gives no name, and so gets the default. That is no edit.
    const unnamed =
      (stored.view.name ?? stored.record.written.name) === undefined && inputs.name === parseUrn(urn).name;
    const result = diff(
      resource,
      plain(resource, inputs),
      stored,
      unnamed ? [...ignoreChanges, "name"] : ignoreChanges,
    );
    const replacing = result.differences.filter((difference) => difference.replaces);
    const replacement =
      replacing.length > 0
        ? { deleteFirst: result.deleteFirst, reason: reasonFor(replacing, inputs, state) }
        : undefined;
    if (this.ledger.isDeclared(urn)) {
      this.ledger.previous.set(urn, { id, stored, replacement, compared: plain(resource, inputs) });
      if (!replacement) this.ledger.hold(urn, resource.token, id, "diff");
      // The engine does not say when a resource gets another provider. Force an update, which checks that the new server has the object.
      const address = resource.server.configuredAddress?.(this.session);
      if (address !== undefined && address !== stored.record.server) return { ...result, changed: true };
    } else if (replacement && hasUnknown(inputs)) {
      // Not a refresh: the engine asks whether to delete this resource first, because one that it depends on is deleted first.
      this.ledger.previous.set(urn, { id, stored, replacement: { ...replacement, deleteFirst: true } });
    }
    return result;
  }

  create(call: Call, inputs: Bag): Promise<Existing> {
    return this.about(call, "create", [inputs], async (context) => {
      const { resource } = context;
      if (!call.preview) return create(context, plain(resource, inputs));
      const id = await previewCreate(context, plain(resource, inputs));
      return { id: id ?? "", state: protectOutputs(resource, plain(resource, inputs), [inputs]) };
    });
  }

  update(call: Call, { id, state }: Existing, inputs: Bag, ignoreChanges: string[] = []): Promise<Existing> {
    return this.about(call, "update", [inputs, state], async (context) => {
      const { resource } = context;
      const edit = { id, stored: decodeState(state), inputs: plain(resource, inputs), ignoreChanges };
      if (!call.preview) return update(context, edit);
      await previewUpdate(context, edit);
      return { id, state: protectOutputs(resource, expectedView(resource, edit), [inputs, state]) };
    });
  }

  /** A refresh where there is state, and an import where there is none. Returns `undefined` if the object is gone. */
  async read(call: Call, { id, state }: Existing, inputs: Bag = {}): Promise<(Existing & { inputs: Bag }) | undefined> {
    const imported = !hasRecord(state);
    const result = await this.about(call, "read", [inputs, state], async (context) =>
      imported
        ? importObject(context, id)
        : ((await refresh(context, id, decodeState(state))) ?? { id: "", state: {} }),
    );
    const resource = this.resourceOf(call.urn);
    const shape = shapeOf(resource.inputs);
    if (!imported) return result.id ? { ...result, inputs: protect(shape, inputs) as Bag } : undefined;
    return { ...result, inputs: protect(shape, importedInputs(resource, reveal(result.state))) as Bag };
  }

  /** What state would hold of an object that has this stack's mark, or `undefined` if there is no such object. */
  async recover(call: Call, id: string): Promise<(Existing & { mark: Mark; unfinished: boolean }) | undefined> {
    let recovered: Awaited<ReturnType<typeof recover>>;
    const existing = await this.about(call, "read", [{}], async (context) => {
      recovered = await recover(context, id);
      return recovered ?? { id: "", state: {} };
    });
    return recovered && { ...existing, mark: recovered.mark, unfinished: recovered.unfinished };
  }

  /** The engine previews no deletes. `pulumi-baremetal plan` does, and first reports here which deletes its preview found. */
  expect(removed: { urn: string; id: string; replaced: boolean; deleteFirst?: boolean; state: Bag }[]): void {
    for (const { urn, id, replaced, deleteFirst = false, state } of removed) {
      void this.ledger.removing(parseUrn(urn).token, id);
      if (replaced)
        this.ledger.previous.set(urn, { id, stored: decodeState(state), replacement: { deleteFirst, reason: "" } });
    }
  }

  async delete(call: Call, { id, state }: Existing): Promise<void> {
    const work = () =>
      this.about(call, "delete", [state], async (context) => {
        await (call.preview ? previewRemoval : remove)(context, id, decodeState(state));
        return { id, state };
      });
    if (call.preview) return void (await work());
    // Another resource may have begun this delete, because it had to come first.
    const key = `${call.urn} ${decodeState(state).record.claim}`;
    const deleting = this.ledger.deletes.get(key) ?? work();
    this.ledger.deletes.set(key, deleting);
    await deleting;
  }

  async invoke(token: string, given: Bag, call: Omit<Call, "urn"> = {}): Promise<{ result: Bag; failures: Failure[] }> {
    const definition = this.catalog.functions.find((candidate) => candidate.token === token);
    if (!definition)
      throw new ProviderError(
        `There is no function ${token}. Check that the SDK and the plugin have the same version.`,
      );
    const { inputs, failures } = checked(definition.inputs, given, ownInputs(given));
    if (failures.length > 0 || hasUnknown(inputs)) return { result: {}, failures };
    const options = { ...call, timeoutMs: READ_TIMEOUT_MS };
    const result = await this.operate(options, secretTexts(inputs), (operation) =>
      definition.invoke(canonicalise(shapeOf(definition.inputs), ownInputs(given)), operation),
    );
    const shape = shapeOf(definition.outputs);
    return { result: protect(shape, canonicalise(shape, result)) as Bag, failures };
  }

  /** Ends every operation under way. Each still reports how far it came. */
  cancel(): void {
    this.cancellation.abort();
  }

  close(): Promise<void> {
    this.cancel();
    return this.session.close();
  }

  private startRun(): Run {
    const { session, ledger, journal, surroundings } = this;
    const inState = surroundings.inState ?? (() => async () => undefined);
    let entries: Promise<Map<string, StateEntry[]> | undefined> | undefined;
    return {
      ledger,
      gate: new Gate(session, journal),
      planning: journal !== undefined,
      inState,
      destruction: () => (!ledger.sawCheck && surroundings.command?.()) || { destroys: false, whole: false },
      removalSettings: async (urn) => removalSettings(await surroundings.stackConfig?.(urn)),
      async entriesOf(urn, token, id) {
        entries ??= Promise.resolve(surroundings.stateOf?.(urn)).then((all) => all && byObject(all));
        const index = await entries;
        return index && (index.get(`${token} ${id}`) ?? []);
      },
      pendingCreates: async (urn) => (await surroundings.pendingCreates?.(urn)) ?? [],
      delete: async (entry, operation) => {
        const call = { urn: entry.urn, signal: operation.signal, log: operation.log };
        await operation.untimed(this.delete(call, entry.sealed ? await this.unsealed(call, entry) : entry));
      },
    };
  }

  /** Stands in for an entry whose record cannot be read. The mark tells how the stack came by the object, or else it was imported. */
  private async unsealed(call: Call, { id, state }: StateEntry): Promise<Existing> {
    const found = (await this.recover(call, id)) ?? (await this.read(call, { id, state: {} }));
    return { id, state: { ...found?.state, onDelete: state.onDelete } };
  }

  private resourceOf(urn: string): Resource {
    const { token } = parseUrn(urn);
    const resource = this.catalog.resources.find((candidate) => candidate.token === token);
    if (!resource)
      throw new ProviderError(
        `There is no resource type ${token}. Check its spelling, and that the SDK and the plugin have the same version.`,
      );
    return resource;
  }

  /** Runs one step of a resource's lifecycle. `given` holds the engine's values; the first of them, or all in a read, say which are secret. */
  private async about(
    call: Call,
    step: "create" | "update" | "delete" | "read",
    given: [Bag, ...Bag[]],
    work: (context: ResourceContext) => Promise<Outcome | Existing>,
  ): Promise<Existing> {
    const resource = this.resourceOf(call.urn);
    this.run.gate.assertBoundTo(call.urn);
    if (step === "create") this.ledger.created.add(call.urn);
    const allowed = call.timeoutSeconds
      ? call.timeoutSeconds * 1000
      : step === "read"
        ? READ_TIMEOUT_MS
        : resource.timeouts[step] * 60_000;
    const options = {
      ...call,
      timeoutMs: call.preview ? PREVIEW_TIMEOUT_MS : allowed,
      elastic: !call.timeoutSeconds,
      readOnly: call.preview || step === "read",
      stackProviders: () => this.surroundings.providersOf?.(call.urn),
    };
    const secretIn = step === "read" ? given : [given[0]];
    const encode = (outcome: Outcome, sources: Bag[]) => ({
      id: outcome.id,
      state: encodeState(resource, outcome, sources),
    });
    try {
      return await this.operate(options, secretsOf(resource, call.urn, given), async (operation, clean) => {
        const run = () => work(new ResourceContext(resource, call.urn, operation, this.run, clean, given[0]));
        const result = await (options.readOnly ? run() : this.slots.hold((text) => operation.warn(text), run));
        return "record" in result ? encode(result, secretIn) : result;
      });
    } catch (error) {
      const cause = error instanceof Error ? error.cause : undefined;
      throw cause instanceof Unfinished
        ? new PartialFailure(
            `${messageOf(error)}\nThe ${resource.noun} is in state, and the next \`pulumi up\` carries on from here.`,
            encode(cause.outcome, given),
          )
        : error;
    }
  }

  /** Gives `work` an operation, and keeps secrets out of all that it says. */
  private async operate<T>(
    options: OperationOptions,
    secrets: string[],
    work: (operation: Operation, clean: (text: string) => string) => Promise<T>,
  ): Promise<T> {
    const clean = (message: string) => scrub(message, operation.secrets);
    const operation: Operation = new Operation(this.session, {
      ...options,
      secrets,
      signal: options.signal ? AbortSignal.any([options.signal, this.cancellation.signal]) : this.cancellation.signal,
      log: (severity, message) =>
        options.log?.(severity, printable(clean(severity === "progress" ? flatten(message) : message))),
    });
    try {
      return await work(operation, clean);
    } catch (error) {
      const root = error instanceof Unfinished ? error.cause : error;
      const reason =
        root instanceof Error && root.name === "AbortError" && operation.signal.aborted
          ? operation.signal.reason
          : root;
      throw new ProviderError(printable(clean(messageOf(reason))), { cause: error });
    } finally {
      operation.end();
    }
  }
}
