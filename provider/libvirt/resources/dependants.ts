// What stands in the way of a delete and has to go first. Imported resources have no order in state,
// and what a killed run created is in no state at all.
import type { Removal } from "../../core/resource/contract";
import type { Host, WriteHost } from "../client/host";
import { readMetadata } from "../client/metadata";
import type { Ref } from "../client/rpc/procedures";
import type { Xml } from "../client/xml";
import { allDomains } from "./domain/all";
import { domainNotes } from "./domain/found";
import { loadDomain } from "./domain/load";
import { type DomainRemovalStep, observeRemoval, stepsToRemove } from "./domain/remove";

export type RemovalRun = Omit<Removal<object, unknown>, "found" | "written" | "policy">;

export const DOMAIN = ["baremetal:libvirt:Domain"];
export const VOLUME = ["baremetal:libvirt:Volume", "baremetal:libvirt:CloudInitDisk"];

export const ABANDONED = "since the run that created it never finished";

/** Whether this run removes the object, as a resource of any of these types. */
export async function isGoing(run: RemovalRun, tokens: string[], id: string): Promise<boolean> {
  return (await Promise.all(tokens.map((token) => run.willRemove(token, id)))).includes(true);
}

/** Removes those of the objects that this run is going to remove anyway. Returns whether there were any. */
export async function removeGoing(host: WriteHost, run: RemovalRun, tokens: string[], ids: string[]): Promise<boolean> {
  const removals = tokens.flatMap((token) =>
    [...new Set(ids)].map(async (id) => {
      if (!(await run.willRemove(token, id))) return false;
      await run.removeFirst(token, id, host.operation);
      return true;
    }),
  );
  return (await Promise.all(removals)).includes(true);
}

export const uuidsOf = (users: { domain: Ref }[]) => users.map(({ domain }) => domain.uuid);

/** In a destroy, the steps that remove this stack's unfinished domains which are in no state, and for which `uses` holds. */
export async function abandonedGuests(
  host: Host,
  run: RemovalRun,
  uses: (definition: Xml) => boolean,
): Promise<DomainRemovalStep[]> {
  if (!run.wholeDestroy) return [];
  const steps: DomainRemovalStep[] = [];
  for (const { domain, live, xml } of await allDomains(host, "creating")) {
    const { mark, notes } = readMetadata(xml, domainNotes);
    if (live || !notes.creating || mark?.owner !== run.mark.owner || !uses(xml)) continue;
    const found = (await isGoing(run, DOMAIN, domain.uuid)) ? undefined : await loadDomain(host, domain);
    for (const step of found ? stepsToRemove(found, run.because, await observeRemoval(host, found, run)) : []) {
      steps.push({ ...step, effect: step.effect && { ...step.effect, purpose: ABANDONED } });
    }
  }
  return steps;
}
