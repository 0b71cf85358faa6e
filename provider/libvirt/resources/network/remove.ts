import { z } from "zod";
import type { Removal, Remover, Step } from "../../../core/resource/contract";
import { ConflictError, Refusal } from "../../../core/runtime/errors";
import { changeHost, type Host, onHost } from "../../client/host";
import { readMetadata } from "../../client/metadata";
import { CODE, ignore } from "../../client/rpc/errors";
import { abandonedGuests, DOMAIN, isGoing, removeGoing, uuidsOf } from "../dependants";
import type { DomainView } from "../domain/all";
import { type DomainRemovalStep, removeDomains } from "../domain/remove";
import { stopNetwork } from "./apply";
import { domainsNaming, isOn, namesOf, runningOn, titlesOf } from "./guests";
import type { NetworkInputs } from "./inputs";
import { type FoundNetwork, loadNetwork } from "./load";
import { forgetReservations } from "./reservations";

interface Users {
  running: string[];
  /** The domains that would no longer start. Those of this stack are the program's own business. */
  foreign: string[];
  /** The UUIDs of the domains that use the network, but that this run removes. */
  going: string[];
  abandoned: DomainRemovalStep[];
}

type NetworkRemovalStep = (Step & { do: "remove guests" | "stop" | "undefine" }) | DomainRemovalStep;

async function usersOf(host: Host, removal: Removal<NetworkInputs, FoundNetwork>): Promise<Users> {
  const { found, mark } = removal;
  const abandoned = await abandonedGuests(host, removal, (definition) => isOn(found, definition));
  const [running, naming] = await Promise.all([runningOn(host, found), domainsNaming(host, found)]);
  const foreign = naming.filter(({ xml }) => readMetadata(xml, z.object({})).mark?.owner !== mark.owner);
  const going: string[] = [];
  for (const uuid of uuidsOf([...running, ...foreign])) if (await isGoing(removal, DOMAIN, uuid)) going.push(uuid);
  const leaving = [...going, ...abandoned.map(({ guest }) => guest.uuid)];
  const staying = async (views: DomainView[]) => {
    const others = views.filter(({ domain }) => !leaving.includes(domain.uuid));
    // A domain may have been deleted since it was listed above, so check that each still exists.
    const exists = ({ domain }: DomainView) => host.call("domainByUuid", domain.uuid).catch(ignore(CODE.noDomain));
    const there = await Promise.all(others.map(exists));
    return namesOf(others.filter((_, index) => there[index]));
  };
  return { running: await staying(running), foreign: await staying(foreign), going, abandoned };
}

function assertUnused({ name }: FoundNetwork, { running, foreign }: Users): void {
  const refuse = (why: string) =>
    new Refusal(`Will not delete network ${name}: ${why} first, or set onDelete: "release".`);
  if (running.length > 0) throw refuse(`that would cut off the running ${titlesOf(running)}. Stop or detach them`);
  if (foreign.length > 0) throw refuse(`${titlesOf(foreign)} would no longer start. Detach them`);
}

/** A network holds no data, and one that is in use is never deleted, so its own removal has no harm to plan. */
export const removal: Remover<NetworkInputs, object, FoundNetwork, Users, NetworkRemovalStep> = {
  observe: (goal, operation) => onHost(operation, (host) => usersOf(host, goal)),
  plan({ found }, users) {
    assertUnused(found, users);
    const first = users.going.length > 0 ? [{ do: "remove guests" } as const] : [];
    return { steps: [...users.abandoned, ...first, { do: "stop" }, { do: "undefine" }] };
  },
  apply: (removal, steps, operation, { going }) =>
    changeHost(operation, async (host, again) => {
      const { found } = removal;
      const current = again ? await loadNetwork(host, found) : found;
      await removeDomains(host, steps, again);
      for (const step of steps) {
        if ("guest" in step) continue;
        if (step.do === "remove guests") {
          await removeGoing(host, removal, DOMAIN, going);
          throw new ConflictError(`The guests of network ${found.name} had to be removed first.`);
        }
        if (step.do === "stop") {
          if (current?.live) await stopNetwork(host, current, "stop");
          continue;
        }
        await forgetReservations(host, found.name);
        if (current) await host.call("networkUndefine", found).catch(ignore(CODE.noNetwork));
      }
    }),
};
