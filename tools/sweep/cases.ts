// Which requests there are to fail, and in which ways.
import type { Request, Service } from "./services";

export const DEATH_BEFORE = "death-before";
export const DEATH_AFTER = "death-after";
/** The run is cancelled while a write is under way, and is then run again, or the stack is destroyed instead. */
export const CTRL_C = "ctrl-c-up";
export const CTRL_C_DESTROY = "ctrl-c-destroy";
/** The same two deaths, followed by a cleanup and by no `up`. */
export const CLEANUP_BEFORE = "death-before-cleanup";
export const CLEANUP_AFTER = "death-after-cleanup";

/** How a run that a fault has stopped is followed up. */
export const ENDINGS = ["rerun", "cleanup"] as const;
export type Ending = (typeof ENDINGS)[number];
export const endingOf = ({ fault }: Case): Ending =>
  [CTRL_C_DESTROY, CLEANUP_BEFORE, CLEANUP_AFTER].includes(fault) ? "cleanup" : "rerun";

/** A read changes nothing, so neither side can tell whether it was forwarded: its twin that is not stands for it. */
const WRITES_ONLY = ["drop-reply", "stall-reply", DEATH_AFTER, CLEANUP_AFTER, CTRL_C, CTRL_C_DESTROY];

export interface Case {
  lifecycle: string;
  step: string;
  request: string;
  fault: string;
}

export const idOf = ({ lifecycle, step, request, fault }: Case) => `${lifecycle}: ${step}: ${request}: ${fault}`;

/**
 * Names each request so that the name fits the next run too, however often that one polls: a write by its kind and
 * count, and a read by those since the last write.
 */
export function nameRequests(service: Service, requests: Request[]): { name: string; writes: boolean }[] {
  const counts = new Map<string, number>();
  let since = "";
  return requests.map((request) => {
    const { label, writes } = service.describe(request);
    const key = writes ? label : label + since;
    const count = (counts.get(key) ?? 0) + 1;
    if (service.bounced(request)) return { name: "", writes };
    counts.set(key, count);
    if (!writes) return { name: `${label} #${count}${since}`, writes };
    since = ` after ${label} #${count}`;
    return { name: `${label} #${count}`, writes };
  });
}

/** A provider that dies never learns which error it was about to get, so there are two deaths and not one a fault. */
export function casesOf(service: Service, lifecycle: string, step: string, requests: Request[]): Case[] {
  return nameRequests(service, requests)
    .filter(({ name }) => name)
    .flatMap(({ name, writes }) =>
      [...service.faults, DEATH_BEFORE, DEATH_AFTER, CTRL_C, CTRL_C_DESTROY, CLEANUP_BEFORE, CLEANUP_AFTER]
        .filter((fault) => writes || !WRITES_ONLY.includes(fault))
        .map((fault) => ({ lifecycle, step, request: name, fault })),
    );
}
