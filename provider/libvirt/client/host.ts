import type { Operation } from "../../core/runtime/operation";
import { retrying } from "../../core/runtime/retry";
import type { Permit } from "../../core/safety/permit";
import { type Client, createClient } from "./client";
import type { Stream } from "./rpc/connection";
import type { ArgsOf, HarmfulName, HarmlessName, ProcedureName, ResultOf, VolumeRef } from "./rpc/procedures";
import type { Turns } from "./turns";

/** Makes single calls. One that is cut off throws `Transient`, and is never sent again from here. */
export interface Caller {
  call<Name extends HarmlessName>(name: Name, ...args: ArgsOf<Name>): Promise<ResultOf<Name>>;
  /** A call that can erase or interrupt. */
  harm<Name extends HarmfulName>(permit: Permit, name: Name, ...args: ArgsOf<Name>): Promise<ResultOf<Name>>;
}

type Question<T> = (caller: Caller, remember: Remember) => Promise<T>;
export type Remember = <T>(ask: Question<T>) => Promise<T>;

/** The libvirt host, as one operation sees it. */
export class Host implements Caller {
  private readonly client: Client;
  /** For work that other operations wait for too, and that this one's deadline must therefore not end. */
  private readonly unbound: Caller = {
    call: async (name, ...args) => (await this.client.connection()).call(name, args),
    harm: async (_, name, ...args) => (await this.client.connection()).call(name, args),
  };

  constructor(readonly operation: Operation) {
    this.client = operation.session.service(createClient);
  }

  call<Name extends HarmlessName>(name: Name, ...args: ArgsOf<Name>): Promise<ResultOf<Name>> {
    return this.send(name, args);
  }

  harm<Name extends HarmfulName>(_: Permit, name: Name, ...args: ArgsOf<Name>): Promise<ResultOf<Name>> {
    return this.send(name, args);
  }

  private send<Name extends ProcedureName>(name: Name, args: ArgsOf<Name>): Promise<ResultOf<Name>> {
    const { operation, client } = this;
    return operation.wait(client.connection().then((connection) => connection.call(name, args, operation.signal)));
  }

  upload(_: Permit, args: ArgsOf<"volumeUpload">, send: (stream: Stream) => Promise<void>): Promise<void> {
    return this.stream("volumeUpload", args, send);
  }

  /** Passes the volume's first `length` bytes to `onData`, or all of them if that is 0. */
  download(volume: VolumeRef, length: number, onData: (data: Buffer) => void): Promise<void> {
    return this.stream("volumeDownload", [volume, 0, length, 0], (stream) => stream.received(), onData);
  }

  /** Opens a stream for `use`, and finishes it unless that throws. */
  private async stream<Name extends "volumeUpload" | "volumeDownload">(
    name: Name,
    args: ArgsOf<Name>,
    use: (stream: Stream) => Promise<void>,
    onData?: (data: Buffer) => void,
  ): Promise<void> {
    const opening = this.client.connection().then((connection) => connection.stream(name, args, onData));
    try {
      await this.operation.wait(opening.then((stream) => use(stream).then(stream.finish)));
    } catch (error) {
      opening.then((stream) => stream.abort()).catch(() => {});
      throw error;
    }
  }

  inTurn<T>(how: keyof Omit<Turns, "batched">, key: string, work: () => Promise<T>): Promise<T> {
    return this.operation.wait(this.client.turns[how](key, work));
  }

  /** Shares one run of `work` among the operations that ask at about the same time. */
  batched<T>(key: string, work: (caller: Caller) => Promise<T>): Promise<T> {
    return this.operation.wait(this.client.turns.batched(key, () => work(this.unbound)));
  }

  /** Asks once a session. */
  remember<T>(ask: Question<T>): Promise<T> {
    return this.operation.wait(this.once(ask));
  }

  private readonly once: Remember = <T>(ask: Question<T>) => {
    const { remembered } = this.client;
    if (!remembered.has(ask)) {
      const answer = ask(this.unbound, this.once);
      remembered.set(ask, answer);
      answer.catch(() => remembered.delete(ask));
    }
    return remembered.get(ask) as Promise<T>;
  };
}

/**
 * Runs `work` against the host, and from the top again whenever the connection breaks or libvirt is busy.
 * When `again` is set, a write of the try before may have happened unseen, so `work` must look before it writes.
 */
export function onHost<T>(operation: Operation, work: (host: Host, again: boolean) => Promise<T>): Promise<T> {
  const host = new Host(operation);
  return retrying(operation, (attempt) => work(host, attempt > 1));
}

export function serverOf(operation: Operation): string {
  return operation.session.service(createClient).address.server;
}

/** To be remembered, since the daemon looks for every emulator each time. */
export const capabilitiesXml = (caller: Caller) => caller.call("capabilities");

const identify = async (_: Caller, remember: Remember) =>
  /<host>\s*<uuid>([^<]+)/.exec(await remember(capabilitiesXml))?.[1];

const hostname = (caller: Caller) => caller.call("hostname");

/** Tells one machine from another behind the same URI, such as qemu:///system. */
export function scopeOf(operation: Operation): Promise<string> {
  // A session daemon may not read the machine's UUID, and makes one up each time it starts.
  const { session } = operation.session.service(createClient).address;
  return onHost(operation, async (host) => `host ${await host.remember(session ? hostname : identify)}`);
}
