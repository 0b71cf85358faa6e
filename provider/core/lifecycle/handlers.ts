import { setMaxListeners } from "node:events";
import type { InState, Module, Resource } from "../resource/contract";
import { checked, ownInputs, plain, secretsOf } from "../resource/inputs";
import { decodeState, encodeState, hasRecord, protectOutputs } from "../resource/state";
import { messageOf, PartialFailure, ProviderError } from "../runtime/errors";
import { type Log, Operation, type OperationOptions } from "../runtime/operation";
import { type Environment, Session } from "../runtime/session";
import { parseUrn } from "../runtime/urn";
import { type Bag, hasUnknown } from "../runtime/values";
import { Gate } from "../safety/gate";
import { guardsOf } from "../safety/guards";
import { type Journal, journalOf } from "../safety/journal";
import { Ledger } from "../safety/ledger";
import { readConfig } from "../schema/config";
import { protect, reveal, scrub, secretTexts } from "../schema/secrets";
import { canonicalise, importable, shapeOf } from "../schema/shape";
import { describeFailures, type Failure } from "../schema/validate";
import { type Outcome, ResourceContext, type Run, Unfinished } from "./context";
import { create } from "./create";
import { remove } from "./delete";
import { type Diff, diff } from "./diff";
import { expectedView, previewCreate, previewRemoval, previewUpdate } from "./preview";
import { importObject, refresh } from "./read";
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

/** What a host can tell, or wants to hear, beyond the calls themselves. */
export interface Surroundings {
  journal?: Journal;
  /** Looks into the state of the stack that a URN belongs to. */
  inState?(urn: string): InState;
}

const READ_TIMEOUT_MS = 120_000;
const PREVIEW_TIMEOUT_MS = 30_000;

/** The provider without a transport. Both hosts are thin wrappers around one of these. */
export class Handlers {
  private session: Session;
  private run: Run;
  private name = "";
  private readonly ledger: Ledger;
  private readonly journal: Journal | undefined;
  private readonly cancellation = new AbortController();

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

  check(urn: string, given: Bag): { inputs: Bag; failures: Failure[] } {
    const resource = this.resourceOf(urn);
    this.run.gate.assertBoundTo(urn);
    const named = resource.named && given.name == null ? { ...given, name: parseUrn(urn).name } : given;
    const result = checked(resource.inputs, named, ownInputs(named));
    const inputs = result.failures.length === 0 && plain(resource, named);
    const twin = inputs && this.ledger.declare(urn, inputs, resource.names(inputs));
    if (twin) {
      const reason = `${twin.name} is also declared by "${parseUrn(twin.urn).name}". Two resources cannot manage one object.`;
      result.failures.push({ property: "", reason: scrub(reason, secretTexts(result.inputs)) });
    }
    if (result.failures.length > 0) this.ledger.fail(`"${parseUrn(urn).name}"`);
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
    const replaces = result.differences.some((difference) => difference.replaces);
    if (this.ledger.isDeclared(urn)) {
      if (replaces) this.ledger.replaced.set(urn, { id, stored, deleteFirst: result.deleteFirst });
      else this.ledger.hold(urn, resource.token, id);
      if (!result.changed) this.ledger.settle(urn);
    } else if (replaces && hasUnknown(inputs)) {
      // Not a refresh: the engine asks whether this must go first, because what it depends on is deleted first.
      this.ledger.replaced.set(urn, { id, stored, deleteFirst: true });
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
    const shape = shapeOf(this.resourceOf(call.urn).inputs);
    if (!imported) return result.id ? { ...result, inputs: protect(shape, inputs) as Bag } : undefined;
    return { ...result, inputs: protect(shape, canonicalise(shape, importable(shape, reveal(result.state)))) as Bag };
  }

  /** Whether `pulumi-baremetal plan` is running, and the program has declared this resource. */
  plansFor(urn: string): boolean {
    return this.run.planning && this.ledger.isDeclared(urn);
  }

  /** The engine previews no deletes. `pulumi-baremetal plan` does, after telling what its preview found. */
  expect(removed: { urn: string; id: string; replaced: boolean; state: Bag }[]): void {
    for (const { urn, id, replaced, state } of removed) {
      this.ledger.remove(parseUrn(urn).token, id);
      if (replaced) this.ledger.replaced.set(urn, { id, stored: decodeState(state), deleteFirst: false });
    }
  }

  async delete(call: Call, existing: Existing): Promise<void> {
    await this.about(call, "delete", [existing.state], async (context) => {
      await (call.preview ? previewRemoval : remove)(context, existing.id, decodeState(existing.state));
      return existing;
    });
  }

  async invoke(token: string, given: Bag, call: Omit<Call, "urn"> = {}): Promise<{ result: Bag; failures: Failure[] }> {
    const definition = this.catalog.functions.find((candidate) => candidate.token === token);
    if (!definition) throw new ProviderError(`There is no function ${token}.`);
    const { inputs, failures } = checked(definition.inputs, given, ownInputs(given));
    if (failures.length > 0) this.ledger.fail(token);
    if (failures.length > 0 || hasUnknown(inputs)) return { result: {}, failures };
    const options = { ...call, timeoutMs: READ_TIMEOUT_MS };
    const result = await this.operate(token, options, secretTexts(inputs), (operation) =>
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
    return { ledger, gate: new Gate(session, ledger, journal), planning: journal !== undefined, inState };
  }

  private resourceOf(urn: string): Resource {
    const { token } = parseUrn(urn);
    const resource = this.catalog.resources.find((candidate) => candidate.token === token);
    if (!resource) throw new ProviderError(`There is no resource type ${token}.`);
    return resource;
  }

  /** Runs one step of a resource's lifecycle. `given` is what came from the engine, the source of what is secret first. */
  private async about(
    call: Call,
    step: "create" | "update" | "delete" | "read",
    given: [Bag, ...Bag[]],
    work: (context: ResourceContext) => Promise<Outcome | Existing>,
  ): Promise<Existing> {
    const resource = this.resourceOf(call.urn);
    this.run.gate.assertBoundTo(call.urn);
    if (step === "create" || step === "update") this.ledger.settle(call.urn);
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
    };
    const secretIn = step === "read" ? given : [given[0]];
    const encode = (outcome: Outcome, sources: Bag[]) => ({
      id: outcome.id,
      state: encodeState(resource, outcome, sources),
    });
    const name = `"${parseUrn(call.urn).name}"`;
    try {
      return await this.operate(name, options, secretsOf(resource, call.urn, given), async (operation, clean) => {
        const result = await work(new ResourceContext(resource, call.urn, operation, this.run, clean));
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
    what: string,
    options: OperationOptions,
    secrets: string[],
    work: (operation: Operation, clean: (text: string) => string) => Promise<T>,
  ): Promise<T> {
    const clean = (message: string) => scrub(message, [...secrets, ...this.session.concealed]);
    const operation = new Operation(this.session, {
      ...options,
      signal: options.signal ? AbortSignal.any([options.signal, this.cancellation.signal]) : this.cancellation.signal,
      log: (severity, message) => options.log?.(severity, clean(message)),
    });
    try {
      return await work(operation, clean);
    } catch (error) {
      this.ledger.fail(what);
      const root = error instanceof Unfinished ? error.cause : error;
      const reason =
        root instanceof Error && root.name === "AbortError" && operation.signal.aborted
          ? operation.signal.reason
          : root;
      throw new ProviderError(clean(messageOf(reason)), { cause: error });
    } finally {
      operation.end();
    }
  }
}
