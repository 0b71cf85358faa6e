// A guest that was migrated by hand lives on at another host. Making or starting it here would put two guests on one disk.
import type { Mark } from "../../../core/resource/mark";
import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { configuredAddress, type Host } from "../../client/host";
import { askOtherHosts } from "../../client/other-hosts";
import { ignore } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import { volumeSlot } from "../storage/notes";
import { remoteUsers } from "../storage/remote-users";
import { volumeAt } from "../storage/volumes";

const ONLY_ACTIVE = 1;
const MIGRATED = 4;

const domainsOnOtherHosts = askOtherHosts(async (host) => {
  const [all, active] = await Promise.all([
    host.call("domainList", true, 0),
    host.call("domainList", true, ONLY_ACTIVE),
  ]);
  return all.map(({ uuid }) => ({ uuid, running: active.some((one) => one.uuid === uuid) }));
});

const FOLLOW = "Give the Domain that host's provider, and run `pulumi up` without --refresh";

/** For a domain that this host does not have. With `remade`, a host that cannot be asked is a reason to refuse too. */
export async function assertNotElsewhere(operation: Operation, { name, uuid }: Ref, remade: boolean): Promise<void> {
  const here = configuredAddress(operation.session);
  const others = await domainsOnOtherHosts(operation);
  const home = others.find(({ items }) => items.some((one) => one.uuid === uuid));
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
    domainsOnOtherHosts(host.operation),
  ]);
  const home = others.find(({ items }) => items.some(({ uuid, running }) => running && uuid === domain.uuid));
  if (!home && reason !== MIGRATED) return;
  throw new Refusal(
    `Will not start domain ${domain.name}: it ${home ? `runs on ${home.server}` : "was migrated to another host"}, and two guests would share its disks. ` +
      `${FOLLOW}. If it runs nowhere else, start it with \`virsh start\`.`,
  );
}

/** For a new domain that is about to start. `--replace` with a new provider makes it while the old guest still runs. */
export async function assertNoTwin(host: Host, name: string, { owner, resource }: Mark, bootDisk = ""): Promise<void> {
  if (!bootDisk.startsWith("/")) return;
  const volume = await volumeAt(host, bootDisk);
  const record = volume && (await volumeSlot(host, volume).read().catch(ignore()));
  // The usual guest has a disk that the stack made on this host, and its create need not wait for the other hosts.
  if (record?.mark?.origin === "created") return;
  const twin = (await remoteUsers(host.operation, owner, bootDisk)).find(({ mark }) => mark.resource === resource);
  if (!twin) return;
  throw new Refusal(
    `Will not make domain ${name}: this resource's guest still runs from ${bootDisk} on ${twin.server}, and two guests would share that disk. ` +
      "Move the guest with `virsh migrate --persistent --undefinesource`, or shut it down first.",
  );
}
