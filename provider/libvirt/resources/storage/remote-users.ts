// After a migration over shared storage, a guest runs on a volume that another host's provider manages.
// Hosts with local storage often have files of the same path, and each of those has a mark on its own host.
import type { Mark } from "../../../core/resource/mark";
import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { volumeId } from "../../client/fields";
import type { Host } from "../../client/host";
import { readMetadata } from "../../client/metadata";
import { askOtherHosts } from "../../client/other-hosts";
import { ignore } from "../../client/rpc/errors";
import { allDomains } from "../domain/all";
import { domainNotes } from "../domain/found";
import { filesNamedBy } from "./named-files";
import { recordsUnder } from "./records";
import { fileOf, type StoredVolume, volumeAt } from "./volumes";

/** The disks of the host's running guests that have a mark. */
async function disksInUse(host: Host) {
  const [views, records] = await Promise.all([allDomains(host), recordsUnder(host, "volume/").catch(ignore())]);
  const disks = views.flatMap(({ domain, live, xml }) => {
    const { mark } = readMetadata(xml, domainNotes);
    if (!live || !mark) return [];
    return filesNamedBy(xml).flatMap(({ path, target }) => (path && target ? { guest: domain.name, mark, path } : []));
  });
  return Promise.all(
    disks.map(async (disk) => {
      const volume = await volumeAt(host, disk.path);
      return { ...disk, markedThere: volume !== undefined && records?.has(volumeId(volume)) === true };
    }),
  );
}

const disksOnOtherHosts = askOtherHosts(disksInUse);

/** The guests of `owner` that run on the stack's other hosts with a disk at this path. */
export async function remoteUsers(operation: Operation, owner: string, path: string | undefined) {
  return (await disksOnOtherHosts(operation)).flatMap(({ server, items }) =>
    items.filter((disk) => disk.path === path && disk.mark.owner === owner).map((disk) => ({ ...disk, server })),
  );
}

/** This host can neither stop such a guest nor tell it of a new size. */
export async function assertNoRemoteUser(host: Host, volume: StoredVolume, { owner }: Mark, verb: "rebuild" | "grow") {
  const users = await remoteUsers(host.operation, owner, fileOf(volume).path);
  const user = users.find(({ markedThere }) => !markedThere);
  if (!user) return;
  throw new Refusal(
    `Will not ${verb} volume ${volumeId(volume)}: the domain ${user.guest} runs on it at ${user.server}, which this volume's provider does not manage. ` +
      "Set running: false on that Domain in a run of its own first, or migrate the guest back.",
  );
}
