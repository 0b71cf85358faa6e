import { credentials, Metadata } from "@grpc/grpc-js";
import { EngineClient } from "@pulumi/pulumi/proto/engine_grpc_pb";
import { LogRequest, LogSeverity } from "@pulumi/pulumi/proto/engine_pb";
import type { Log } from "../../core/runtime/operation";

const LOG_TIMEOUT_MS = 5000;

/** Sends messages to the engine's display. */
export class Engine {
  private client?: EngineClient;

  constructor(public address: string | undefined) {}

  /** A log for one call. Await `flushed` before replying: the engine drops what it hears of a finished resource. */
  logFor(urn: string): { log: Log; flushed: () => Promise<void> } {
    let sent = Promise.resolve();
    const log: Log = (severity, message) => {
      const request = new LogRequest()
        .setUrn(urn)
        .setMessage(message)
        .setSeverity(severity === "warning" ? LogSeverity.WARNING : LogSeverity.INFO)
        .setEphemeral(severity === "progress");
      sent = sent.then(() => this.send(request));
    };
    return { log, flushed: () => sent };
  }

  private send(request: LogRequest): Promise<void> {
    if (!this.address) return Promise.resolve();
    // The engine is on loopback, whatever proxy the environment names for Ironic.
    this.client ??= new EngineClient(this.address, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
    const { client } = this;
    return new Promise((resolve) =>
      client.log(request, new Metadata(), { deadline: Date.now() + LOG_TIMEOUT_MS }, () => resolve()),
    );
  }
}
