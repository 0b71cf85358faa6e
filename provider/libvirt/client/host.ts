import type { Server } from "../../core/resource/contract";
import type { Operation, WriteOperation } from "../../core/runtime/operation";
import { retrying } from "../../core/runtime/retry";
import type { Session } from "../../core/runtime/session";
import { type Call, type Permit, permit } from "../../core/safety/permit";
import { type Client, createClient } from "./client";
import { actionOf, type Stream } from "./rpc/connection";
import { ignore } from "./rpc/errors";
import type { ArgsOf, HarmfulName, ProcedureName, ReadName, ResultOf, VolumeRef, WriteName } from "./rpc/procedures";
import type { Turns } from "./turns";

/** Makes single calls that change nothing. One that is cut off throws `Transient`, and is never sent again from here. */
export interface Caller {
  call<Name extends ReadName>(name: Name, ...args: ArgsOf<Name>): Promise<ResultOf<Name>>;
}

/** A call that can erase or interrupt. */
export interface HarmfulCall<Name extends HarmfulName> extends Call {
  name: Name;
  args: ArgsOf<Name>;
}

/** Also makes calls that change the host. */
export interface Writer {
  call<Name extends ReadName | WriteName>(name: Name, ...args: ArgsOf<Name>): Promise<ResultOf<Name>>;
  /** Asks the gate for a permit, and sends the call in it. */
  harm<Name extends HarmfulName>(call: HarmfulCall<Name>): Promise<ResultOf<Name>>;
}

type Question<T> = (caller: Caller, remember: Remember) => Promise<T>;
export type Remember = <T>(ask: Question<T>) => Promise<T>;

/** The libvirt host, as an operation that only reads sees it. */
export class Host implements Caller {
  protected readonly client: Client;
  /** For work that other operations wait for too, and that this one's deadline must therefore not end. */
  private readonly unbound: Caller = { call: (name, ...args) => this.exchangeUnbound(name, args) };

  constructor(readonly operation: Operation) {
    this.client = operation.session.service(createClient);
  }

  call<Name extends ReadName>(name: Name, ...args: ArgsOf<Name>): Promise<ResultOf<Name>> {
    return this.exchange(name, args);
  }

  protected exchange<Name extends ProcedureName>(name: Name, args: ArgsOf<Name>): Promise<ResultOf<Name>> {
    const { operation, client } = this;
    const answer = client.connection().then((connection) => connection.call(name, args, operation.signal));
    return operation.waitingFor(`libvirt to ${actionOf(name, args)}`, operation.wait(answer));
  }

  protected async exchangeUnbound<Name extends ProcedureName>(name: Name, args: ArgsOf<Name>): Promise<ResultOf<Name>> {
    return (await this.client.connection()).call(name, args);
  }

  /** Passes the volume's `length` bytes from `offset` on to `onData`, or all of them if that is 0. */
  download(volume: VolumeRef, length: number, onData: (data: Buffer) => void, offset = 0): Promise<void> {
    return this.stream("volumeDownload", [volume, offset, length, 0], (stream) => stream.received(), onData);
  }

  /** Opens a stream for `use`, and finishes it unless that throws. */
  protected async stream<Name extends "volumeUpload" | "volumeDownload">(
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

  async inTurn<T>(how: keyof Omit<Turns, "batched">, key: string, work: () => Promise<T>): Promise<T> {
    let begin = () => {};
    const begun = new Promise<void>((resolve) => {
      begin = resolve;
    });
    const turn = this.client.turns[how](key, () => {
      begin();
      return work();
    });
    const done = this.operation.wait(turn);
    await this.operation.waitingFor(`other work on ${key}`, Promise.race([begun, done]));
    return done;
  }

  /** Shares one run of `work` among the operations that ask at about the same time. */
  batched<T>(key: string, work: (caller: Caller) => Promise<T>): Promise<T> {
    const answer = this.client.turns.batched(key, () => work(this.unbound));
    return this.operation.waitingFor("libvirt to answer", this.operation.wait(answer));
  }

  /** Asks once a session. */
  remember<T>(ask: Question<T>): Promise<T> {
    return this.operation.waitingFor("libvirt to answer", this.operation.wait(this.once(ask)));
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

/** The libvirt host, as an operation that may change it sees it. */
export class WriteHost extends Host implements Writer {
  private readonly unboundWriter: Writer = {
    call: (name, ...args) => this.exchangeUnbound(name, args),
    harm: async (asked) => {
      const { call } = await permit(this.operation, asked);
      return this.exchangeUnbound(call.name, call.args);
    },
  };

  constructor(override readonly operation: WriteOperation) {
    super(operation);
  }

  override call<Name extends ReadName | WriteName>(name: Name, ...args: ArgsOf<Name>): Promise<ResultOf<Name>> {
    return this.exchange(name, args);
  }

  async harm<Name extends HarmfulName>(call: HarmfulCall<Name>): Promise<ResultOf<Name>> {
    return this.send(await permit(this.operation, call));
  }

  send<Name extends HarmfulName>({ call }: Permit<HarmfulCall<Name>>): Promise<ResultOf<Name>> {
    return this.exchange(call.name, call.args);
  }

  async upload(asked: HarmfulCall<"volumeUpload">, send: (stream: Stream) => Promise<void>): Promise<void> {
    const { call } = await permit(this.operation, asked);
    return this.stream(call.name, call.args, send);
  }

  /** Like `batched`, for work that writes. */
  batchedWrite<T>(key: string, work: (writer: Writer) => Promise<T>): Promise<T> {
    return this.batched(key, () => work(this.unboundWriter));
  }
}

/** Runs `work` against the host, and from the top again whenever the connection breaks or libvirt is busy. */
export function onHost<T>(operation: Operation, work: (host: Host) => Promise<T>): Promise<T> {
  const host = new Host(operation);
  return retrying(operation, () => work(host));
}

/** Like `onHost`. When `again` is set, a write of the try before may have happened unseen, so `work` must look first. */
export function changeHost<T>(
  operation: WriteOperation,
  work: (host: WriteHost, again: boolean) => Promise<T>,
): Promise<T> {
  const host = new WriteHost(operation);
  return retrying(operation, (attempt) => work(host, attempt > 1));
}

function serverOf(operation: Operation): string {
  return operation.session.service(createClient).address.server;
}

/** To be remembered, since the daemon looks for every emulator each time. */
export const capabilitiesXml = (caller: Caller) => caller.call("capabilities");

const identify = async (_: Caller, remember: Remember) =>
  /<host>\s*<uuid>([^<]+)/.exec(await remember(capabilitiesXml))?.[1];

const hostname = (caller: Caller) => caller.call("hostname");

/** Tells one machine from another behind the same URI, such as qemu:///system. */
function scopeOf(operation: Operation): Promise<string> {
  const { session } = operation.session.service(createClient).address;
  return onHost(operation, async (host) => {
    // A session daemon may not read the machine's UUID, and makes one up each time it starts.
    if (session) return `host ${await host.remember(hostname)}`;
    const [uuid, name] = await Promise.all([host.remember(identify), host.remember(hostname)]);
    return `host ${uuid}, ${name}`;
  });
}

const isRandom = (uuid = "") => /^.{8}-.{4}-4.{3}-[89ab]/.test(uuid);

const firmwareInfo = (caller: Caller) => caller.call("sysinfo", 0).catch(ignore());

/** On a machine whose firmware has no UUID, the system daemon too makes one up at each start. The host's name then decides. */
async function hadScope(stored: string, sameAddress: boolean, operation: Operation): Promise<boolean> {
  const partsOf = (scope: string) => scope.replace(/^host /, "").split(", ");
  const [[uuidThen, nameThen], [uuid = "", name]] = [partsOf(stored), partsOf(await scopeOf(operation))];
  if (uuid === uuidThen) return true;
  if (!sameAddress || name !== nameThen || !isRandom(uuid) || !isRandom(uuidThen)) return false;
  return !(await onHost(operation, (host) => host.remember(firmwareInfo)))?.toLowerCase().includes(uuid);
}

/** The server that a session's settings name, or `undefined` if they name none. It does not connect. */
export function configuredAddress(session: Session): string | undefined {
  try {
    return session.service(createClient).address.server;
  } catch {
    return undefined;
  }
}

export const libvirtHost: Server = { address: serverOf, scope: scopeOf, hadScope, configuredAddress };
