import type { z } from "zod";
import { Interrupted } from "./errors";
import { type Bag, filterValues } from "./values";

export type Environment = Record<string, string | undefined>;

/** One configured provider for the length of one run: its settings, and the clients that its resources share. */
export class Session {
  private readonly services = new Map<unknown, unknown>();
  private readonly secrets = new Set<string>();
  private closed = false;

  constructor(
    private readonly config: Bag = {},
    readonly env: Environment = process.env,
  ) {}

  /** The part of the provider's config that `schema` declares. */
  settings<S extends z.ZodObject>(schema: S): z.output<S> {
    return schema.parse(filterValues(this.config, (_, key) => key in schema.shape));
  }

  /** What `create` makes, made on first use and then shared. If it has a `close` method, the session calls it. */
  service<T>(create: (session: Session) => T): T {
    if (this.closed) throw new Interrupted("The provider has shut down.");
    if (!this.services.has(create)) this.services.set(create, create(this));
    return this.services.get(create) as T;
  }

  /** Keeps a credential out of every message of this run. */
  conceal(secret: string | undefined): void {
    if (secret) this.secrets.add(secret);
  }

  get concealed(): Iterable<string> {
    return this.secrets;
  }

  async close(): Promise<void> {
    const services = [...this.services.values()] as { close?(): unknown }[];
    this.closed = true;
    await Promise.allSettled(services.map((service) => service?.close?.()));
  }
}
