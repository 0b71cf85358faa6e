import { createHash } from "node:crypto";
import { type InState, isOneProject, type Resource, SEES_ALL } from "../resource/contract";
import type { Effect, ListedEffect } from "../resource/effect";
import { MARK_FORMAT, type Mark } from "../resource/mark";
import type { StateRecord, Stored } from "../resource/state";
import { ProviderError } from "../runtime/errors";
import type { Operation } from "../runtime/operation";
import { parseUrn } from "../runtime/urn";
import type { Bag } from "../runtime/values";
import type { Gate } from "../safety/gate";
import type { Ledger } from "../safety/ledger";
import { holdsClaim, ownershipConfig } from "../safety/ownership";
import { shapeOf, withLocals, withoutNulls } from "../schema/shape";

/** What the calls of one run share. */
export interface Run {
  ledger: Ledger;
  gate: Gate;
  /** Whether this is the preview of `pulumi-baremetal plan`. */
  planning: boolean;
  inState(urn: string): InState;
}

/** The resource that one call is about, with what every step of its lifecycle needs. */
export class ResourceContext {
  readonly name: string;
  readonly owner: string;
  readonly defaults;
  readonly ledger: Ledger;

  constructor(
    readonly resource: Resource,
    readonly urn: string,
    readonly operation: Operation,
    readonly run: Run,
    /** Blanks this resource's secrets in a text. */
    private readonly clean: (text: string) => string,
  ) {
    const { project, stack, name } = parseUrn(urn);
    this.defaults = operation.session.settings(ownershipConfig);
    this.ledger = run.ledger;
    this.name = name;
    this.owner = this.defaults.owner ?? `${project}/${stack}`;
  }

  mark(origin: Mark["origin"], claim: string): Mark {
    return { format: MARK_FORMAT, owner: this.owner, resource: this.name, origin, claim };
  }

  /** Such as "node master-0". */
  title(found: unknown): string {
    return `${this.resource.noun} ${this.resource.identify(found).label}`;
  }

  view(found: unknown, known: Bag): Bag {
    const shape = shapeOf(this.resource.inputs);
    const described = withoutNulls(shapeOf(this.resource.outputs), this.resource.describe(found, known));
    return withLocals(shape, described, known) as Bag;
  }

  /** For state: where the provider is looking now. */
  async whereabouts(): Promise<Pick<StateRecord, "server" | "scope">> {
    const { resource, operation } = this;
    return { server: await resource.server(operation), scope: await resource.scope?.(operation) };
  }

  /** The object in state, or `undefined` if the server that held it says that it is gone. */
  async reread(id: string, stored: Stored, get = this.resource.get): Promise<unknown> {
    const found = await get(id, this.operation, stored.view);
    if (found !== undefined && this.speaksFor(found, stored)) return found;
    const [now, then] = [await this.whereabouts(), stored.record];
    // The first release stored no scope, and a project's login may be blind to what it wrote.
    const sameScope =
      then.scope === undefined
        ? found !== undefined || !isOneProject(now.scope)
        : [then.scope, SEES_ALL].includes(now.scope ?? "");
    if (sameScope && (found !== undefined || now.server === then.server)) return found;
    const place = ({ server, scope }: typeof now) =>
      sameScope || !scope ? server : `${server} (${scope === SEES_ALL ? "all projects" : scope})`;
    throw new ProviderError(
      `${place(now)} has ${found === undefined ? "no" : "another"} ${this.resource.noun} ${id}, but it was last seen at ${place(then)}, so it stays in state. ` +
        "Point the provider back there, or drop the resource with `pulumi state delete` if it is truly gone.",
    );
  }

  /** An effect as it is shown, saved and judged. */
  list(effect: Effect, server: string): ListedEffect {
    const { clean } = this;
    const { object, fingerprint, doubt, purpose } = effect;
    return {
      ...effect,
      object: { server: clean(server), noun: object.noun, name: clean(object.name), id: object.id && clean(object.id) },
      certain: doubt === undefined,
      doubt: doubt && clean(doubt),
      purpose: purpose && clean(purpose),
      fingerprint: fingerprint && createHash("sha256").update(fingerprint).digest("hex").slice(0, 32),
      resource: this.urn,
    };
  }

  speaksFor(found: unknown, { record }: Stored): boolean {
    const { mark } = this.resource.identify(found);
    return holdsClaim(record, mark) || (!mark && this.resource.removal.begun?.(found) === true);
  }

  hold(id: string): void {
    this.ledger.hold(this.urn, this.resource.token, id);
  }

  otherHolders(id: string): string[] {
    return this.ledger.holdersOf(this.resource.token, id).filter((urn) => urn !== this.urn);
  }
}

export interface Outcome extends Stored {
  id: string;
}

/** A failure after the object came to exist. The host reports both, so that the object is in state. */
export class Unfinished extends ProviderError {
  constructor(
    override readonly cause: unknown,
    readonly outcome: Outcome,
  ) {
    super("unfinished");
  }
}
