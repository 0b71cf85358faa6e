import { createHash } from "node:crypto";
import { type Baseline, Causes, newBaseline, type Situation } from "../resource/causes";
import { type InState, isOneProject, type Resource, SEES_ALL } from "../resource/contract";
import { type Effect, type ListedEffect, verbOf } from "../resource/effect";
import { MARK_FORMAT, type Mark } from "../resource/mark";
import type { StateRecord, Stored } from "../resource/state";
import { ProviderError, Refusal } from "../runtime/errors";
import type { Operation } from "../runtime/operation";
import { flatten } from "../runtime/text";
import { parseUrn } from "../runtime/urn";
import { type Bag, filterValues } from "../runtime/values";
import type { Gate, Grounds } from "../safety/gate";
import type { Holding, Ledger } from "../safety/ledger";
import { holdsClaim, ownershipConfig } from "../safety/ownership";
import type { RemovalSettings } from "../safety/removals";
import { protect } from "../schema/secrets";
import { shapeOf, withLocals, withoutNulls } from "../schema/shape";

/** One of our resources in the stack's state. */
export interface StateEntry {
  /** The URN that it has under the plugin. */
  urn: string;
  id: string;
  /** Its outputs, with their secrets tagged. */
  state: Bag;
  /** Its secrets could not be decrypted, as when the passphrase was typed at a prompt, so `state` has no record. */
  sealed?: boolean;
  /** Pulumi drops it from state without sending a Delete: it has `retainOnDelete`, or is only read. */
  retained: boolean;
  /** This command may not reach it: it is protected, excluded, outside the targets, or needed by one that stays. */
  spared: boolean;
}

/** What the calls of one run share. */
export interface Run {
  ledger: Ledger;
  gate: Gate;
  /** Whether this is the preview of `pulumi-baremetal plan`. */
  planning: boolean;
  inState(urn: string): InState;
  /** Whether the command is `pulumi destroy`, and whether that has no target or exclusion. */
  destruction(): { destroys: boolean; whole: boolean };
  removalSettings(urn: string): Promise<RemovalSettings>;
  /** The entries of the stack's state with this type and id. `undefined` if the state cannot be read. */
  entriesOf(urn: string, token: string, id: string): Promise<StateEntry[] | undefined>;
  /** The creates that began and never returned, except those of retained and protected resources. */
  pendingCreates(urn: string): Promise<{ token: string; name: string }[]>;
  /** Deletes another resource on behalf of an operation. */
  delete(entry: StateEntry, onBehalfOf: Operation): Promise<void>;
}

/** The resource that one call is about, with what every step of its lifecycle needs. */
export class ResourceContext {
  readonly name: string;
  readonly owner: string;
  readonly defaults;
  readonly ledger: Ledger;
  private tagged?: Bag;

  constructor(
    readonly resource: Resource,
    readonly urn: string,
    readonly operation: Operation,
    readonly run: Run,
    /** Blanks this resource's secrets in a text. */
    private readonly clean: (text: string) => string,
    /** The inputs as the engine gave them, with their secrets tagged. */
    private readonly given: Bag,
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

  causes(inputs: Bag, situation: Pick<Situation, "baseline" | "accepts" | "unknown" | "edits">): Causes {
    const shape = shapeOf(this.resource.inputs);
    this.tagged ??= protect(shape, this.given) as Bag;
    return new Causes({
      ...situation,
      inputs,
      tagged: this.tagged,
      fields: shape.fields,
      provisioning: this.resource.provisioning,
    });
  }

  /** The baseline of an object that has these values. An input that `inputs` lacks counts as unknown. */
  baselineOf(inputs: Bag): Baseline {
    const { fields } = shapeOf(this.resource.inputs);
    const tagged = protect(shapeOf(this.resource.inputs), inputs) as Bag;
    const known = filterValues(fields, (_, input) => input in inputs);
    return new Causes({ fields: known, inputs, tagged, baseline: newBaseline() }).afterSuccess({});
  }

  /** The object as inputs and outputs. `known` is what was last written. */
  view(found: unknown, known: Bag, baseline = newBaseline()): Bag {
    const described = this.resource.describe(found, known, this.causes(known, { baseline }));
    return withLocals(
      shapeOf(this.resource.inputs),
      withoutNulls(shapeOf(this.resource.outputs), described),
      known,
    ) as Bag;
  }

  /** For state: where the provider is looking now. */
  async whereabouts(): Promise<Pick<StateRecord, "server" | "scope">> {
    const { resource, operation } = this;
    return { server: await resource.server.address(operation), scope: await resource.server.scope(operation) };
  }

  /** The object in state, or `undefined` if the server that held it says that it is gone. */
  async reread(id: string, stored: Stored, get = this.resource.get): Promise<unknown> {
    const found = await get(id, this.operation, stored.view);
    if (found !== undefined && this.owns(found, stored)) return found;
    const [now, then] = [await this.whereabouts(), stored.record];
    // The first release stored no scope, and a project's login may be blind to what it wrote.
    const sameScope =
      then.scope === undefined
        ? found !== undefined || !isOneProject(now.scope)
        : [then.scope, SEES_ALL].includes(now.scope ?? "") ||
          (await this.resource.server.hadScope?.(then.scope, now.server === then.server, this.operation));
    if (sameScope && (found !== undefined || now.server === then.server)) return found;
    const place = ({ server, scope }: typeof now) =>
      sameScope || !scope ? server : `${server} (${scope === SEES_ALL ? "all projects" : scope})`;
    throw new Refusal(
      `${place(now)} has ${found === undefined ? "no" : "another"} ${this.resource.noun} ${id}, but it was last seen at ${place(then)}, so it stays in state. ` +
        "Nothing is moved between servers. Point the provider back at that server. If the object is gone for good, drop the resource with `pulumi state delete`.",
    );
  }

  /** An effect as it is shown, saved and judged. */
  list(effect: Effect, server: string, grounds: Grounds): ListedEffect {
    const { clean } = this;
    const { part: _part, partOf: _partOf, uncertainty, ...shown } = effect;
    const { object, fingerprint, purpose, disk, rollout } = effect;
    return {
      ...shown,
      ...("causes" in grounds && { changes: grounds.causes.changesBehind(effect), terms: grounds.causes.terms }),
      action: verbOf(effect),
      disk: disk && clean(disk),
      rollout: rollout && { ...rollout, group: clean(rollout.group) },
      object: { server: clean(server), noun: object.noun, name: clean(object.name), id: object.id && clean(object.id) },
      certain: uncertainty === undefined,
      doubt: uncertainty && clean(uncertainty),
      purpose: purpose && clean(purpose),
      fingerprint: fingerprint && createHash("sha256").update(fingerprint).digest("hex").slice(0, 32),
      resource: this.urn,
    };
  }

  /** Whether the object still has the claim in this resource's state, or lost its mark to an unfinished delete. */
  owns(found: unknown, { record }: Stored): boolean {
    const { mark, removing = false } = this.resource.identify(found);
    return holdsClaim(record, mark) || (!mark && removing);
  }

  /** The stack that still owns an object which this one has only imported. */
  otherOwner(found: unknown, { record }: Stored): string | undefined {
    const { mark } = this.resource.identify(found);
    return mark && mark.claim !== record.claim && mark.owner !== this.owner ? flatten(mark.owner) : undefined;
  }

  hold(id: string, by: Holding): void {
    this.ledger.hold(this.urn, this.resource.token, id, by);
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
