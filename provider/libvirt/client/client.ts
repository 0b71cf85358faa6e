import { setTimeout as delay } from "node:timers/promises";
import { messageOf, ProviderError, Transient, Unreachable } from "../../core/runtime/errors";
import type { Session } from "../../core/runtime/session";
import { config } from "./config";
import type { Connection } from "./rpc/connection";
import { Disconnected } from "./rpc/errors";
import { dial } from "./transport/dial";
import { type Address, parseUri } from "./transport/uri";
import { Turns } from "./turns";

const DIAL_MS = 10_000;
// How long a daemon that has never answered is tried, and then how long the verdict stands for other resources.
const FIRST_CONTACT_MS = 3000;
const VERDICT_MS = 1000;

/** What a session's resources share: one connection, made on first use and again whenever it has ended. */
export class Client {
  readonly address: Address;
  readonly turns = new Turns();
  /** Answers that hold for as long as the daemon is the same. */
  readonly remembered = new Map<unknown, Promise<unknown>>();
  private readonly uri: string;
  private readonly setting: string;
  private current?: Connection;
  /** The address, narrowed to the daemon that answered. */
  private dialled?: Address;
  private dialling?: Promise<Connection>;
  private verdict?: { error: Unreachable; until: number };
  private closed = false;

  constructor(private readonly session: Session) {
    const configured = session.settings(config).libvirtUri;
    const uri = configured ?? session.env.LIBVIRT_DEFAULT_URI;
    if (!uri) {
      throw new Unreachable(
        "No libvirt daemon is configured. Run `pulumi config set baremetal:libvirtUri qemu:///system`, or set LIBVIRT_DEFAULT_URI.",
      );
    }
    this.uri = uri;
    this.setting = configured ? "baremetal:libvirtUri" : "LIBVIRT_DEFAULT_URI";
    try {
      this.address = parseUri(uri);
    } catch (error) {
      throw new ProviderError(`${this.setting} ${messageOf(error)}`);
    }
  }

  async connection(): Promise<Connection> {
    if (this.current && !this.current.failure) return this.current;
    if (this.verdict && Date.now() < this.verdict.until) throw this.verdict.error;
    this.dialling ??= this.connect().finally(() => {
      this.dialling = undefined;
    });
    return this.dialling;
  }

  close(): void {
    this.closed = true;
    this.current?.close();
  }

  private async connect(): Promise<Connection> {
    const started = Date.now();
    for (let pause = 50; ; pause *= 1.5) {
      if (this.closed) throw new Unreachable("The provider is shutting down.");
      try {
        const narrow = this.current?.lanes.narrow ?? false;
        ({ connection: this.current, address: this.dialled } = await dial(
          this.dialled ?? this.address,
          this.session.env,
          DIAL_MS,
        ));
        this.current.lanes.narrow = narrow;
        if (this.closed) this.current.close();
        return this.current;
      } catch (error) {
        const why = `Cannot reach libvirt at ${this.uri}: ${messageOf(error).replace(/\.$/, "")}`;
        // A daemon that has answered before is probably restarting, and each operation waits as long as it may.
        if (error instanceof Transient && this.current) throw new Disconnected(why);
        if (!(error instanceof Transient) || Date.now() + pause - started > FIRST_CONTACT_MS) {
          const unreachable = new Unreachable(`${why}\nCheck that the daemon runs, or change ${this.setting}.`);
          this.verdict = { error: unreachable, until: Date.now() + VERDICT_MS };
          throw unreachable;
        }
      }
      await delay(pause);
    }
  }
}

export const createClient = (session: Session) => new Client(session);
