// A guest that was migrated by hand lives on at another host. Making or starting it here would put two guests on one disk.
import { messageOf, Refusal } from "../../../core/runtime/errors";
import { Operation } from "../../../core/runtime/operation";
import { Session } from "../../../core/runtime/session";
import { configuredAddress, type Host, onHost } from "../../client/host";
import type { Ref } from "../../client/rpc/procedures";

const ASK_MS = 15_000;
const ONLY_ACTIVE = 1;
const MIGRATED = 4;

interface OtherHost {
  server: string;
  /** The UUIDs of its domains, and of those that run. */
  defined: string[];
  running: string[];
  /** Why it could not be asked. */
  failure?: string;
}

async function ask(server: string, session: Session): Promise<OtherHost> {
  const operation = new Operation(session, { timeoutMs: ASK_MS, readOnly: true });
  const list = async (flags: number) =>
    (await onHost(operation, (host) => host.call("domainList", true, flags))).map(({ uuid }) => uuid);
  try {
    return { server, defined: await list(0), running: await list(ONLY_ACTIVE) };
  } catch (error) {
    return { server, defined: [], running: [], failure: messageOf(error) };
  } finally {
    operation.end();
    await session.close();
  }
}

const answers = () => new Map<string, Promise<OtherHost>>();

/** The hosts of the stack's other providers. Each is asked once a run. */
async function otherHosts(operation: Operation): Promise<OtherHost[]> {
  const { session } = operation;
  const asked = session.service(answers);
  for (const { libvirtUri } of await operation.stackProviders()) {
    const other = new Session(typeof libvirtUri === "string" ? { libvirtUri } : {}, session.env);
    const server = configuredAddress(other);
    if (server && server !== configuredAddress(session) && !asked.has(server)) asked.set(server, ask(server, other));
  }
  return operation.wait(Promise.all(asked.values()));
}

const FOLLOW = "Give the Domain that host's provider, and run `pulumi up` without --refresh";

/** For a domain that this host does not have. With `remade`, a host that cannot be asked is a reason to refuse too. */
export async function assertNotElsewhere(operation: Operation, { name, uuid }: Ref, remade: boolean): Promise<void> {
  const here = configuredAddress(operation.session);
  const others = await otherHosts(operation);
  const home = others.find(({ defined }) => defined.includes(uuid));
  if (home) {
    throw new Refusal(
      `The domain ${name} is on ${home.server}, and its provider leads to ${here}. Pulumi moves no guest, so it stays in state as it is. ` +
        `${FOLLOW}; or first move the guest with \`virsh migrate --persistent --undefinesource\`.`,
    );
  }
  const silent = others.find(({ failure }) => failure);
  if (!silent || !remade) return;
  throw new Refusal(
    `The domain ${name} is not on ${here}, and may have been migrated to ${silent.server}, which could not be asked. So it stays in state. ` +
      `If it is truly gone, drop it with \`pulumi state delete\`.\n${silent.failure}`,
  );
}

/** For a domain that is shut off here, and is about to be started. A migration leaves its definition behind. */
export async function assertNotMigrated(host: Host, domain: Ref): Promise<void> {
  const [{ reason }, others] = await Promise.all([
    host.call("domainStateReason", domain, 0),
    otherHosts(host.operation),
  ]);
  const home = others.find(({ running }) => running.includes(domain.uuid));
  if (!home && reason !== MIGRATED) return;
  throw new Refusal(
    `Will not start domain ${domain.name}: it ${home ? `runs on ${home.server}` : "was migrated to another host"}, and two guests would share its disks. ` +
      `${FOLLOW}. If it runs nowhere else, start it with \`virsh start\`.`,
  );
}
