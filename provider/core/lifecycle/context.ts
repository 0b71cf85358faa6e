import type { Resource } from "../resource/contract";
import { MARK_FORMAT, type Mark } from "../resource/mark";
import type { Stored } from "../resource/state";
import { ProviderError } from "../runtime/errors";
import type { Operation } from "../runtime/operation";
import { parseUrn } from "../runtime/urn";
import type { Bag } from "../runtime/values";
import type { Ledger } from "../safety/ledger";
import { holdsClaim, ownershipConfig } from "../safety/ownership";
import { shapeOf, withLocals, withoutNulls } from "../schema/shape";

/** The resource that one call is about, with what every step of its lifecycle needs. */
export class ResourceContext {
  readonly name: string;
  readonly owner: string;
  readonly defaults;

  constructor(
    readonly resource: Resource,
    readonly urn: string,
    readonly operation: Operation,
    readonly ledger: Ledger,
  ) {
    const { project, stack, name } = parseUrn(urn);
    this.defaults = operation.session.settings(ownershipConfig);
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

  /** The object in state, or `undefined` if the server that held it says that it is gone. */
  async reread(id: string, { view, record }: Stored, get = this.resource.get): Promise<unknown> {
    const found = await get(id, this.operation, view);
    if (found !== undefined) return found;
    const server = await this.resource.server(this.operation);
    if (server === record.server) return undefined;
    throw new ProviderError(
      `${server} has no ${this.resource.noun} ${id}, but it was last seen at ${record.server}, so it stays in state. ` +
        "Point the provider back there, or drop the resource with `pulumi state delete` if it is truly gone.",
    );
  }

  speaksFor(found: unknown, { record }: Stored): boolean {
    const { mark } = this.resource.identify(found);
    return holdsClaim(record, mark) || (!mark && this.resource.halfRemoved?.(found) === true);
  }

  hold(id: string): void {
    this.ledger.hold(this.urn, this.resource.token, id);
  }

  otherHolders(id: string): string[] {
    return this.ledger.otherHolders(this.urn, this.resource.token, id);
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
