// Every file that a domain uses now, will use at its next start, or would use if it went back to a saved state.
import type { Caller, Host } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { allDomains } from "../domain/all";
import { snapshotsOf } from "../snapshot/list";
import { filesNamedBy, type NamedFile } from "./named-files";

const WITH = { managedSave: 256, snapshot: 4096 };

export interface Attachment extends NamedFile {
  domain: Ref;
  /** Whether this is the running guest rather than its stored definition. */
  live: boolean;
  /** Whether it is the guest's saved memory, which the next start resumes. */
  saved?: boolean;
  snapshot?: string;
  /** The targets of the disks whose data the snapshot does not hold. */
  leavesOut?: (string | undefined)[];
  /** Its file only looks like the volume that was searched for. That may refuse a change, and is never acted on. */
  guessed?: boolean;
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
  const lists = (await caller.call("domainList", true, WITH.snapshot)).map((domain) => snapshotsOf(caller, domain));
  return (await Promise.all(lists)).flat().map(({ domain, name, xml }) => {
    const left = xml.all("disks/disk").filter((disk) => disk.get("@snapshot") === "no");
    return { domain, live: false, snapshot: name, leavesOut: left.map((disk) => disk.get("@name")), xml };
  });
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
