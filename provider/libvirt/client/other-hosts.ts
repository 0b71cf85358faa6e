// Read-only questions to the hosts of the stack's other providers.
import { messageOf } from "../../core/runtime/errors";
import { Operation } from "../../core/runtime/operation";
import { Session } from "../../core/runtime/session";
import { configuredAddress, type Host, onHost } from "./host";

const ASK_MS = 15_000;

export interface Answer<Item> {
  server: string;
  items: Item[];
  /** Why the host could not be asked. */
  failure?: string;
}

/** Returns a function that puts `list` to the host of each other provider, once a run. */
export function askOtherHosts<Item>(list: (host: Host) => Promise<Item[]>) {
  const answers = () => new Map<string, Promise<Answer<Item>>>();

  async function ask(server: string, session: Session): Promise<Answer<Item>> {
    const operation = new Operation(session, { timeoutMs: ASK_MS, readOnly: true });
    try {
      return { server, items: await onHost(operation, list) };
    } catch (error) {
      return { server, items: [], failure: messageOf(error) };
    } finally {
      operation.end();
      await session.close();
    }
  }

  return async (operation: Operation): Promise<Answer<Item>[]> => {
    const { session } = operation;
    const asked = session.service(answers);
    for (const { libvirtUri } of await operation.stackProviders()) {
      const other = new Session(typeof libvirtUri === "string" ? { libvirtUri } : {}, session.env);
      const server = configuredAddress(other);
      if (server && server !== configuredAddress(session) && !asked.has(server)) asked.set(server, ask(server, other));
    }
    return operation.wait(Promise.all(asked.values()));
  };
}
