import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { FaultPlan, type Recorded, type Rule } from "./faults";
import { tempFolder } from "./process";

/**
 * `reset` and `stall` strike before the packet is forwarded, the others after libvirtd has acted on it. Both stalls
 * silence the whole connection, keepalives too. `oversized` announces a reply of 2 GiB.
 */
export const LIBVIRT_FAULTS = ["reset", "stall", "drop-reply", "truncate", "stall-reply", "oversized"] as const;

export type LibvirtFault = (typeof LIBVIRT_FAULTS)[number];

/** A call, or a packet of an upload. Keepalives pass unrecorded. */
export interface LibvirtRequest extends Recorded {
  /** Counts the proxy's connections, from 0. */
  connection: number;
  program: number;
  procedure: number;
  serial: number;
  type: "call" | "stream";
  /** The XDR after the header. Names and XML are in it as plain UTF-8. */
  body: Buffer;
  /** How libvirtd answered. */
  status?: "ok" | "error";
  fault?: LibvirtFault;
}

const HEADER_BYTES = 28;
const TYPE = { call: 0, reply: 1, message: 2, stream: 3 };
const STATUS = { ok: 0, error: 1, continue: 2 };

const header = (packet: Buffer) => ({
  program: packet.readUInt32BE(4),
  procedure: packet.readInt32BE(12),
  type: packet.readInt32BE(16),
  serial: packet.readUInt32BE(20),
  status: packet.readInt32BE(24),
});

/** Whole packets, each of which begins with its own length. A broken connection is just their end. */
async function* packets(socket: Socket): AsyncGenerator<Buffer> {
  let held = Buffer.alloc(0);
  try {
    for await (const chunk of socket) {
      held = Buffer.concat([held, chunk]);
      while (held.length >= HEADER_BYTES && held.length >= held.readUInt32BE(0)) {
        const length = held.readUInt32BE(0);
        if (length < HEADER_BYTES) return;
        yield held.subarray(0, length);
        held = held.subarray(length);
      }
    }
  } catch {}
}

const write = (socket: Socket, bytes: Buffer) => new Promise((resolve) => socket.write(bytes, resolve));

// One folder for all, since each folder holds a process until the end and a sweep starts thousands of proxies.
let folder: string | undefined;
let sockets = 0;

function newSocketPath(): string {
  folder ??= tempFolder("proxy").path;
  return join(folder, `libvirt-sock-${sockets++}`);
}

export class LibvirtProxy extends FaultPlan<LibvirtRequest, LibvirtFault> {
  readonly socket = newSocketPath();
  readonly uri: string;
  /** How many connections it has accepted. */
  connections = 0;
  private readonly clients = new Set<Socket>();
  private readonly server = createServer((client) => this.serve(client));

  constructor(private readonly upstream: { uri: string; socket: string }) {
    super();
    this.uri = upstream.uri.replace(upstream.socket, this.socket);
  }

  /** After `stop`, it listens on the same socket again. */
  async listen(): Promise<this> {
    await once(this.server.listen(this.socket), "listening");
    return this;
  }

  dropConnections(): void {
    for (const client of this.clients) client.destroy();
  }

  /** From then on the socket is missing, as when the daemon is down. */
  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.dropConnections();
    await closed;
  }

  private async serve(client: Socket) {
    const connection = this.connections++;
    const daemon = connect(this.upstream.socket);
    const awaited = new Map<number, [LibvirtRequest, Rule<LibvirtRequest, LibvirtFault>]>();
    let silent = false;
    const hangUp = () => {
      client.destroy();
      daemon.destroy();
    };
    for (const socket of [client, daemon]) socket.on("error", () => {});
    this.clients.add(client);

    /** Gives the client libvirtd's reply, or what the rule makes of it. A packet in mid-upload has no reply. */
    const conclude = async (request: LibvirtRequest, rule: Rule<LibvirtRequest, LibvirtFault>, reply?: Buffer) => {
      await rule.after?.(request);
      if (rule.fault === "stall-reply") silent = true;
      if (silent) return;
      this.settle(request);
      if (rule.fault === "oversized") {
        await write(client, Buffer.concat([Buffer.of(0x7f, 0xff, 0xff, 0xff), reply?.subarray(4) ?? Buffer.alloc(24)]));
      } else if (reply && rule.fault !== "drop-reply") {
        await write(client, rule.fault === "truncate" ? reply.subarray(0, reply.length >> 1) : reply);
      }
      if (rule.fault === "drop-reply" || rule.fault === "truncate") hangUp();
    };

    const fromClient = async (packet: Buffer) => {
      const { type, status, ...call } = header(packet);
      if (type === TYPE.message) return write(daemon, packet);
      const kind = type === TYPE.call ? "call" : "stream";
      const [request, rule] = this.admit({ ...call, connection, type: kind, body: packet.subarray(HEADER_BYTES) });
      const hasReply = kind === "call" || status !== STATUS.continue;
      await rule.before?.(request);
      if (rule.fault === "reset") return hangUp();
      if (rule.fault === "stall") silent = true;
      if (!silent) await this.showToWatchers(request);
      if (silent || daemon.destroyed) return;
      if (hasReply) awaited.set(call.serial, [request, rule]);
      request.forwarded = true;
      await write(daemon, packet);
      if (!hasReply) await conclude(request, rule);
    };

    const fromDaemon = async (packet: Buffer) => {
      const { type, serial, status } = header(packet);
      const entry = type !== TYPE.message && status !== STATUS.continue && awaited.get(serial);
      if (!entry) return write(client, packet);
      awaited.delete(serial);
      entry[0].status = status === STATUS.ok ? "ok" : "error";
      await conclude(...entry, packet);
    };

    const pump = async (from: Socket, handle: (packet: Buffer) => Promise<unknown>) => {
      for await (const packet of packets(from)) if (!silent) await handle(packet);
      // A silent connection does not tell the client that the daemon has gone either.
      if (!silent || from === client) hangUp();
    };
    await Promise.all([pump(client, fromClient), pump(daemon, fromDaemon)]);
    this.clients.delete(client);
    for (const request of this.requests) if (request.connection === connection) this.settle(request);
  }
}

/** A recording, fault-injecting proxy in front of a libvirtd's Unix socket. */
export const startLibvirtProxy = (upstream: { uri: string; socket: string }) => new LibvirtProxy(upstream).listen();
