import type { Host } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";

const ONLY_ACTIVE = 1;
const INACTIVE_XML = 2;

export interface DomainView {
  domain: Ref;
  /** Whether this is the running guest rather than its stored definition. */
  live: boolean;
  xml: Xml;
}

/** Every domain's definition, and every running guest. Those whose XML holds none of `names` may be left out. */
export async function allDomains(host: Host, ...names: string[]): Promise<DomainView[]> {
  // Parsing is most of the cost, so the text is searched first, for a part of each name that XML does not escape.
  const needles = names.map((name) => /[^<>&"']*$/.exec(name)?.[0] ?? "");
  const views = await host.batched("all domains", async (caller) => {
    const view = (flags: number) => async (domain: Ref) => {
      const text = await caller.call("domainXml", domain, flags).catch(ignore(CODE.noDomain));
      return text ? [{ domain, live: flags === 0, text }] : [];
    };
    const [all, active] = await Promise.all([
      caller.call("domainList", true, 0),
      caller.call("domainList", true, ONLY_ACTIVE),
    ]);
    return (await Promise.all([...active.map(view(0)), ...all.map(view(INACTIVE_XML))])).flat();
  });
  return views
    .filter(({ text }) => needles.length === 0 || needles.some((needle) => text.includes(needle)))
    .map(({ text, ...view }) => ({ ...view, xml: Xml.parse(text) }));
}
