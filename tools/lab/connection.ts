import { onTestFinished } from "vitest";
import { Operation } from "../../provider/core/runtime/operation";
import { Session } from "../../provider/core/runtime/session";
import { connection } from "../../provider/ironic/client/connection";

/** A connection to Ironic that lasts as long as the current test, and sees only the environment given. */
export function connect(config: Record<string, unknown>, env: Record<string, string> = {}, signal?: AbortSignal) {
  const session = new Session(config, env);
  const progress: string[] = [];
  const operation = new Operation(session, { timeoutMs: 120_000, signal, log: (_, message) => progress.push(message) });
  onTestFinished(() => {
    operation.end();
    return session.close();
  });
  const send = (method = "GET", path = "/v1/nodes?limit=1") => connection(session).send({ method, path }, operation);
  return {
    session,
    progress,
    send,
    status: async () => (await send()).status,
    endpoint: () => connection(session).endpoint(operation),
    login: async () => (await connection(session).describe(operation)).login,
    /** The error that a request ends in. */
    failure: (method?: string) =>
      send(method).then(
        ({ status }) => Promise.reject(new Error(`Expected a failure, but got HTTP ${status}`)),
        (error) => error,
      ),
  };
}
