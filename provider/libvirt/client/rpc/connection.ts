import type { Duplex } from "node:stream";
import { setImmediate as immediate } from "node:timers/promises";
import { messageOf } from "../../../core/runtime/errors";
import { isBag } from "../../../core/runtime/values";
import { Disconnected } from "./errors";
import { Inbox } from "./inbox";
import { Lanes, NARROW } from "./lanes";
import { encodeHead, Framer, type Header, PROGRAM, STATUS, TYPE } from "./packet";
import { type ArgsOf, type Procedure, type ProcedureName, procedures, type ResultOf } from "./procedures";
import { hyper, Malformed, Reader, uint } from "./xdr";

/** A byte stream to the daemon. */
export interface Channel {
  stream: Duplex;
  /** Whether it should keep the process alive. An idle one must not. */
  hold(busy: boolean): void;
  /** What the transport knows about why it ended, such as ssh's last words. */
  explain?(): Promise<string | undefined>;
  /** Which of the host's daemons it leads to, as a URI's `mode`, where the transport chose. */
  mode?(): string | undefined;
}

export interface Keepalive {
  intervalMs: number;
  /** How many pings in a row may go unanswered. */
  count: number;
}

/** An upload or download in progress. It must end with `finish` or `abort`. */
export interface Stream {
  /** Resolves once the caller may reuse the buffer. */
  send(data: Buffer): Promise<void>;
  skip(length: number): Promise<void>;
  /** Resolves when a download has delivered its last byte. */
  received(): Promise<void>;
  finish(): Promise<void>;
  abort(): void;
}

interface CallOptions {
  /** The arguments, if they are encoded already. */
  body?: Buffer;
  /** Runs just before the call is sent, which it can prevent by throwing. */
  sending?(): unknown;
  onData?(data: Buffer): void;
}

const PING = 1;
const PONG = 2;
const EMPTY: Buffer = Buffer.alloc(0);
// This fits Linux's socket buffer in one write. The daemon takes packets of 1 MiB at half the speed.
const PACKET_BYTES = 192 * 1024;

/** One connection, on which any number of calls and streams run side by side. */
export class Connection {
  /** Set once it has ended. */
  failure?: Error;
  readonly lanes = new Lanes();
  private readonly inboxes = new Map<number, Inbox>();
  /** Reads that have yet to be sent, by what they ask. */
  private readonly unsent = new Map<string, Promise<Buffer>>();
  private nextTurn?: Promise<void>;
  private readonly framer = new Framer();
  private readonly timer: NodeJS.Timeout;
  private serial = 0;
  private silentTicks = 0;

  constructor(
    private readonly channel: Channel,
    private readonly keepalive: Keepalive,
  ) {
    const lost = async (reason: string) => this.close(new Disconnected((await channel.explain?.()) ?? reason));
    channel.stream
      .on("data", (chunk: Buffer) => this.receive(chunk))
      .on("error", (error) => lost(`the connection to libvirt broke (${error.message})`))
      .on("end", () => lost(`libvirt closed the connection${this.framer.midPacket ? " in mid-packet" : ""}`));
    this.timer = setInterval(() => this.tick(), keepalive.intervalMs).unref();
  }

  async call<Name extends ProcedureName>(name: Name, args: ArgsOf<Name>, signal?: AbortSignal) {
    const procedure: Procedure = procedures[name];
    const reply = await (procedure.writes
      ? this.exchange(name, args, { sending: () => signal?.throwIfAborted() })
      : this.read(name, args));
    try {
      return procedure.result.decode(new Reader(reply)) as ResultOf<Name>;
    } catch (error) {
      throw error instanceof Malformed ? this.distrust(error) : error;
    }
  }

  /** Those who ask the same share one call. Nobody joins one that has been sent, so every answer is fresh. */
  private read(name: ProcedureName, args: unknown[]): Promise<Buffer> {
    const body = (procedures[name] as Procedure).encode(args);
    const key = `${name} ${body.toString("latin1")}`;
    let reply = this.unsent.get(key);
    if (!reply) {
      this.nextTurn ??= immediate().then(() => {
        this.nextTurn = undefined;
      });
      reply = this.nextTurn.then(() => this.exchange(name, args, { body, sending: () => this.unsent.delete(key) }));
      this.unsent.set(key, reply);
    }
    return reply;
  }

  private async exchange(name: ProcedureName, args: unknown[], options: CallOptions): Promise<Buffer> {
    const { serial, reply } = await this.begin(name, args, options);
    this.forget(serial);
    return reply;
  }

  async stream<Name extends "volumeUpload" | "volumeDownload">(
    name: Name,
    args: ArgsOf<Name>,
    onData?: (data: Buffer) => void,
  ): Promise<Stream> {
    const { serial, inbox, write } = await this.begin(name, args, { onData });
    const put = async (type: number, status: number, body: Buffer) => {
      inbox.throwIfFailed();
      await Promise.race([write(type, status, body), inbox.untilFailed()]);
      inbox.throwIfFailed();
      // While the daemon takes data it is alive, though our pings queue behind that data.
      this.silentTicks = 0;
    };
    return {
      send: async (data) => {
        for (let at = 0; at < data.length; at += PACKET_BYTES)
          await put(TYPE.stream, STATUS.more, data.subarray(at, at + PACKET_BYTES));
      },
      skip: (length) => put(TYPE.hole, STATUS.more, Buffer.concat([hyper.encode(length), uint.encode(0)])),
      received: async () => void (await inbox.next()),
      finish: async () => {
        await put(TYPE.stream, STATUS.ok, EMPTY);
        await inbox.next();
        this.forget(serial);
      },
      abort: () => {
        if (this.inboxes.has(serial)) void write(TYPE.stream, STATUS.error, EMPTY);
        this.forget(serial);
      },
    };
  }

  close(failure: Error = new Disconnected("the connection to libvirt was closed")): void {
    if (this.failure) return;
    this.failure = failure;
    clearInterval(this.timer);
    this.channel.stream.destroy();
    for (const inbox of this.inboxes.values()) inbox.fail(failure);
    this.inboxes.clear();
  }

  /** Sends a call and waits for its reply. The caller must `forget` the serial. */
  private async begin(name: ProcedureName, args: unknown[], { sending, onData, ...given }: CallOptions) {
    const procedure: Procedure = procedures[name];
    const body = given.body ?? procedure.encode(args);
    const serial = ++this.serial;
    const inbox = new Inbox(() => actionOf(name, args), onData);
    const write = (type: number, status: number, bytes: Buffer) =>
      this.write(
        { program: procedure.program ?? PROGRAM.remote, procedure: procedure.number, type, serial, status },
        bytes,
      );

    const [, release] = await this.lanes.of(name, procedure.writes).acquire();
    try {
      sending?.();
      if (this.failure) throw this.failure;
      this.inboxes.set(serial, inbox);
      this.channel.hold(true);
      void write(TYPE.call, STATUS.ok, body);
      return { serial, inbox, write, reply: await inbox.next() };
    } catch (error) {
      this.forget(serial);
      throw error;
    } finally {
      release();
    }
  }

  private forget(serial: number): void {
    this.inboxes.delete(serial);
    if (this.inboxes.size === 0) this.channel.hold(false);
  }

  private write(header: Header, body: Buffer): Promise<unknown> {
    const { stream } = this.channel;
    return new Promise((resolve) => {
      stream.cork();
      stream.write(encodeHead(header, body.length));
      stream.write(body, resolve);
      // The calls of one turn of the event loop leave in one write.
      if (header.type === TYPE.call) process.nextTick(() => stream.uncork());
      else stream.uncork();
    });
  }

  private receive(chunk: Buffer): void {
    this.silentTicks = 0;
    try {
      for (const packet of this.framer.push(chunk)) {
        if (packet.program === PROGRAM.keepalive && packet.procedure === PING) this.signal(PONG);
        else if (packet.type !== TYPE.message) this.inboxes.get(packet.serial)?.packet(packet);
      }
    } catch (error) {
      this.distrust(error);
    }
  }

  private distrust(error: unknown): Error {
    const failure = new Disconnected(`the answer is not libvirt's: ${messageOf(error)}`);
    this.close(failure);
    return failure;
  }

  private signal(procedure: number): void {
    void this.write({ program: PROGRAM.keepalive, procedure, type: TYPE.message, serial: 0, status: STATUS.ok }, EMPTY);
  }

  private tick(): void {
    const { count, intervalMs } = this.keepalive;
    if (this.inboxes.size === 0) this.silentTicks = 0;
    else if (this.silentTicks++ < count) this.signal(PING);
    else {
      // It may only have been too busy to read our pings.
      this.lanes.narrow ||= this.inboxes.size > NARROW;
      this.close(new Disconnected(`libvirt did not answer for ${(count * intervalMs) / 1000} s`));
    }
  }
}

/** The object that a call is about, for its error. */
function subjectOf(first: unknown, name: ProcedureName): string[] {
  if (typeof first === "string") return /By[A-Z]/.test(name) ? [first] : [];
  return isBag(first) && first.name ? [[first.pool, first.name].filter(Boolean).join("/")] : [];
}

/** Such as "start domain web-0". */
export const actionOf = (name: ProcedureName, args: unknown[]) =>
  [procedures[name].action, ...subjectOf(args[0], name)].join(" ");
