// Finds and removes the objects that carry a stack's mark and are not in its state. It does not run the Pulumi CLI.

import pLimit from "p-limit";
import { catalog } from "../../catalog";
import { type Existing, Handlers } from "../../core/lifecycle/handlers";
import type { Mark } from "../../core/resource/mark";
import { messageOf, ProviderError, Refusal } from "../../core/runtime/errors";
import { type Log, Operation } from "../../core/runtime/operation";
import { type Environment, Session } from "../../core/runtime/session";
import { printable } from "../../core/runtime/text";
import type { Bag } from "../../core/runtime/values";
import type { Journal } from "../../core/safety/journal";
import type { ListedOrphan } from "../../core/safety/plan-file";
import { readConfig } from "../../core/schema/config";
import { scrub, secretTexts } from "../../core/schema/secrets";
import { eraseMark, holdsSeed, type Marked, surveyMarks } from "../../libvirt/survey";
import { isInState, type Records, verdictOn } from "./evidence";
import { surveyIronic } from "./ironic";

export type Service = "ironic" | "libvirt";

/** One server, as one provider of the stack reaches it. */
export interface Site {
  service: Service;
  /** The provider's config, without "baremetal:". */
  config: Bag;
  env: Environment;
  /** The name of the provider's resource. */
  provider?: string;
  /** Its URN, if the program declares it. */
  providerUrn?: string;
}

export interface Orphan extends Omit<ListedOrphan, "resource" | "import"> {
  site: Site;
  mark: Mark;
  urn: string;
  /** What a delete is given. Absent if only the mark is left, or the object cannot be read. */
  existing?: Existing;
  /** The key of a libvirt secret that holds a mark whose object is gone. */
  bareMark?: string;
}

const SURVEY_MS = 300_000;
const AT_ONCE = 200;
const VOLUME = "baremetal:libvirt:Volume";
const SEED = "baremetal:libvirt:CloudInitDisk";
/** What uses another object goes before it. */
const ORDER = [/:Snapshot$/, /:(Deployment|Domain)$/, /:(Allocation|Port|Volume|CloudInitDisk)$/, /:PortGroup$/, /./];
const rankOf = ({ type }: Orphan) => ORDER.findIndex((pattern) => pattern.test(type));

/** Runs work of the command's own against a site. What it throws holds no secret. */
export async function onSite<T>(
  { config, env }: Pick<Site, "config" | "env">,
  readOnly: boolean,
  work: (operation: Operation, clean: (text: string) => string) => Promise<T>,
): Promise<T> {
  const session = new Session(readConfig(catalog.config, config), env);
  const operation = new Operation(session, { timeoutMs: SURVEY_MS, readOnly, preview: readOnly });
  const clean = (text: string) => scrub(text, [...secretTexts(config), ...session.concealed]);
  try {
    return await work(operation, clean);
  } catch (error) {
    throw new ProviderError(printable(clean(messageOf(error))));
  } finally {
    operation.end();
    await session.close();
  }
}

async function withHandlers<T>(site: Site, journal: Journal | undefined, work: (handlers: Handlers) => Promise<T>) {
  const handlers = new Handlers(catalog, site.env, { journal, command: () => ({ destroys: true, whole: true }) });
  try {
    handlers.configure(site.config);
    return await work(handlers);
  } finally {
    await handlers.close();
  }
}

/** Writes nothing. */
export function findOrphans(site: Site, records: Records): Promise<Orphan[]> {
  return onSite(site, true, async (operation, clean) => {
    const { project, stack } = records;
    const owner = String(readConfig(catalog.config, site.config).owner ?? `${project}/${stack}`);
    const marked: Marked[] = await (site.service === "ironic" ? surveyIronic : surveyMarks)(owner, operation);
    const unclaimed = marked.filter((one) => !isInState(records, one));
    const resource = catalog.resources.find(({ token }) => token === unclaimed[0]?.type);
    if (!resource) return [];
    const server = await resource.server.address(operation);

    async function examine(handlers: Handlers, { name, id, mark, record, hidden, ...seen }: Marked) {
      const urnOf = (type: string) => `urn:pulumi:${stack}::${project}::${type}::${mark.resource}`;
      let obstacle = hidden;
      const found = obstacle
        ? undefined
        : await handlers.recover({ urn: urnOf(seen.type), preview: true }, id).catch((error) => {
            if (!(error.cause instanceof Refusal)) throw error;
            obstacle = messageOf(error);
          });
      const existing = found?.mark.claim === mark.claim ? found : undefined;
      const bareMark = existing || obstacle ? undefined : record;
      // It was deleted or claimed since the survey.
      if (!existing && !obstacle && !bareMark) return [];
      const verdict = verdictOn(records, { type: seen.type, id, server, mark, unfinished: !!existing?.unfinished });
      if (!verdict) return [];
      const { killed, why, pending } = verdict;
      const isSeed = seen.type === VOLUME && (pending ? pending.type === SEED : await holdsSeed(id, operation));
      const type = isSeed ? SEED : seen.type;
      const common = { site, type, name, id, server: clean(server), mark, urn: urnOf(type) };
      if (bareMark) return [{ ...common, cleanup: "delete" as const, why: "only its mark is left", bareMark }];
      if (!existing) return [{ ...common, cleanup: "keep" as const, why: obstacle ?? why }];
      const policy = pending?.onDelete ?? readConfig(catalog.config, site.config).onDelete ?? "delete";
      const onDelete = mark.origin === "adopted" ? "release" : policy;
      const cleanup: Orphan["cleanup"] = !killed ? "keep" : onDelete === "release" ? "release" : "delete";
      return [{ ...common, cleanup, why, existing: { id, state: { ...existing.state, onDelete } } }];
    }
    return withHandlers(
      site,
      () => {},
      async (handlers) =>
        (await pLimit(AT_ONCE).map(unclaimed, (one): Promise<Orphan[]> => examine(handlers, one))).flat(),
    );
  });
}

export const isRemoved = ({ cleanup }: Pick<Orphan, "cleanup">) => cleanup !== "keep";

/** The orphans as `Handlers.expect` takes them. */
export const removalsOf = (orphans: Orphan[]) =>
  orphans.flatMap((one) =>
    one.existing && isRemoved(one) ? [{ ...one.existing, urn: one.urn, replaced: false }] : [],
  );

/** Tells the journal what `removeOrphans` would erase or interrupt. */
export function planOrphans(site: Site, orphans: Orphan[], journal: Journal, log?: Log): Promise<void> {
  const removals = removalsOf(orphans);
  return withHandlers(site, journal, async (handlers) => {
    handlers.expect(removals);
    await pLimit(AT_ONCE).map(removals, (old) => handlers.delete({ urn: old.urn, preview: true, log }, old));
  });
}

export interface Failure {
  orphan: Orphan;
  message: string;
}

type Say = (orphan: Orphan, text: string) => void;

/** Handlers delete a resource only once, so each round has its own. */
function removeAtOnce(site: Site, orphans: Orphan[], say: Say): Promise<Failure[]> {
  return withHandlers(site, undefined, async (handlers) => {
    const failures: Failure[] = [];
    await pLimit(AT_ONCE).map(orphans, async (orphan) => {
      const { urn, existing, bareMark, mark } = orphan;
      try {
        if (existing) await handlers.delete({ urn, log: (_, text) => text && say(orphan, text) }, existing);
        else if (bareMark) await onSite(site, false, (operation) => eraseMark(bareMark, mark, operation));
        if (orphan.cleanup === "delete") say(orphan, "done");
      } catch (error) {
        failures.push({ orphan, message: messageOf(error) });
      }
    });
    return failures;
  });
}

/** Deletes or releases those that a killed run left, and resolves to those for which that failed. */
export async function removeOrphans(site: Site, orphans: Orphan[], say: Say = () => {}): Promise<Failure[]> {
  const failures: Failure[] = [];
  for (const rank of ORDER.keys()) {
    let due = orphans.filter((orphan) => isRemoved(orphan) && rankOf(orphan) === rank);
    while (due.length > 0) {
      const failed = await removeAtOnce(site, due, say);
      // An overlay holds its base, so a volume that was refused is tried again once others have gone.
      const again = failed.length < due.length ? failed.filter(({ orphan }) => orphan.type === VOLUME) : [];
      failures.push(...failed.filter((failure) => !again.includes(failure)));
      due = again.map(({ orphan }) => orphan);
    }
  }
  return failures;
}
