import { z } from "zod";
import type { Removal, Remover } from "../../../core/resource/contract";
import { Refusal } from "../../../core/runtime/errors";
import { permit } from "../../../core/safety/permit";
import { type Host, onHost } from "../../client/host";
import { readMetadata } from "../../client/metadata";
import { CODE, ignore } from "../../client/rpc/errors";
import { domainsNaming, guestsOn, titlesOf } from "./guests";
import type { NetworkInputs } from "./inputs";
import { type FoundNetwork, loadNetwork } from "./load";
import { stopping } from "./plan";
import { forgetReservations } from "./reservations";

const DOMAIN = "baremetal:libvirt:Domain";

interface Users {
  running: string[];
  /** The domains that would no longer start. Those of this stack are the program's own business. */
  foreign: string[];
}

async function usersOf(host: Host, { found, mark, alsoRemoves }: Removal<NetworkInputs, FoundNetwork>): Promise<Users> {
  const [running, naming] = await Promise.all([guestsOn(host, found), domainsNaming(host, found)]);
  const going = naming.filter(({ domain }) => alsoRemoves(DOMAIN, domain.uuid)).map(({ domain }) => domain.name);
  const foreign = naming.filter(({ xml }) => readMetadata(xml, z.object({})).mark?.owner !== mark.owner);
  // A preview comes before those deletes. In a run, whatever is still there counts.
  const stays = (name: string) => !(host.operation.preview && going.includes(name));
  return { running: running.filter(stays), foreign: foreign.map(({ domain }) => domain.name).filter(stays) };
}

function assertUnused({ name }: FoundNetwork, { running, foreign }: Users): void {
  const refuse = (why: string) =>
    new Refusal(`Will not delete network ${name}: ${why} first, or set onDelete: "release".`);
  if (running.length > 0) throw refuse(`that would cut off the running ${titlesOf(running)}. Stop or detach them`);
  if (foreign.length > 0) throw refuse(`${titlesOf(foreign)} would no longer start. Detach them`);
}

/** A network holds no data, and one that is in use is never deleted, so its removal has no harm to plan. */
export const removal: Remover<NetworkInputs, object, FoundNetwork, Users> = {
  observe: (goal, operation) => onHost(operation, (host) => usersOf(host, goal)),
  plan({ found }, users) {
    assertUnused(found, users);
    return { steps: [] };
  },
  planBlind: () => [],
  apply: ({ found, because }, _, operation) =>
    onHost(operation, async (host, again) => {
      const current = again ? await loadNetwork(host, found) : found;
      if (current?.live) {
        const allowed = await permit(operation, async () =>
          stopping(current, "stop", because, await guestsOn(host, current)),
        );
        await host.harm(allowed, "networkDestroy", found).catch(ignore(CODE.invalidOperation));
      }
      await forgetReservations(host, found.name);
      if (current) await host.call("networkUndefine", found).catch(ignore(CODE.noNetwork));
    }),
};
