// Every file that a domain uses now, will use at its next start, or would use if it went back to a saved state.
import type { Caller, Host } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { allDomains } from "../domain/all";
import { filesNamedBy, type NamedFile } from "./named-files";

const WITH = { managedSave: 256, snapshot: 4096 };

export interface Attachment extends NamedFile {
  domain: Ref;
  /** Whether this is the running guest rather than its stored definition. */
  live: boolean;
  /** Whether it is the guest's saved memory, which the next start resumes. */
  saved?: boolean;
  snapshot?: string;
}

export function allAttachments(host: Host): Promise<Attachment[]> {
  // Parsing is most of the cost, so those who ask together share that too.
  return host.batched("all attachments", async (caller) => {
    const views = await Promise.all([allDomains(host), savedStates(caller), snapshots(caller)]);
    return views.flat().flatMap(({ xml, ...view }) => filesNamedBy(xml).map((file) => ({ ...file, ...view })));
  });
}

async function savedStates(caller: Caller) {
  const read = async (domain: Ref) => {
    const text = await caller.call("domainSavedXml", domain, 0).catch(ignore(CODE.noDomain, CODE.invalidOperation));
    return text ? [{ domain, live: false, saved: true, xml: Xml.parse(text) }] : [];
  };
  return (await Promise.all((await caller.call("domainList", true, WITH.managedSave)).map(read))).flat();
}

async function snapshots(caller: Caller) {
  const gone = ignore(CODE.noDomain, CODE.noSnapshot);
  const read = async (domain: Ref) => {
    const views = ((await caller.call("snapshotList", domain, true, 0).catch(gone)) ?? []).map(async (snapshot) => {
      const text = await caller.call("snapshotXml", snapshot, 0).catch(gone);
      return text ? [{ domain, live: false, snapshot: snapshot.name, xml: Xml.parse(text) }] : [];
    });
    return (await Promise.all(views)).flat();
  };
  return (await Promise.all((await caller.call("domainList", true, WITH.snapshot)).map(read))).flat();
}

/** The most pressing first. */
const urgency = ({ live, saved, snapshot }: Attachment) => (live ? 3 : saved ? 2 : snapshot === undefined ? 1 : 0);

function titleOf({ domain, live, saved, snapshot }: Attachment): string {
  const part = live ? "running " : saved ? "the managed save of " : snapshot ? `snapshot ${snapshot} of ` : "";
  return `${part}domain ${domain.name}`;
}

/** Each domain once. */
export const titlesOf = (attachments: Attachment[]) => [
  ...new Map(
    attachments.toSorted((a, b) => urgency(a) - urgency(b)).map((one) => [one.domain.uuid, titleOf(one)]),
  ).values(),
];
