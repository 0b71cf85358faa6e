import type { Host } from "../host";
import { CODE, ignore } from "../rpc/errors";
import type { Ref } from "../rpc/procedures";
import { Xml } from "../xml";

const ONLY_ACTIVE = 1;
const INACTIVE_XML = 2;

export interface DomainView {
  domain: Ref;
  /** Whether this is the running guest rather than its stored definition. */
  live: boolean;
  xml: Xml;
}

/** Every domain's definition, and every running guest. */
export function allDomains(host: Host): Promise<DomainView[]> {
  return host.batched("all domains", async (caller) => {
    const view = (flags: number) => async (domain: Ref) => {
      const text = await caller.call("domainXml", domain, flags).catch(ignore(CODE.noDomain));
      return text ? [{ domain, live: flags === 0, xml: Xml.parse(text) }] : [];
    };
    const [all, active] = await Promise.all([
      caller.call("domainList", true, 0),
      caller.call("domainList", true, ONLY_ACTIVE),
    ]);
    return (await Promise.all([...active.map(view(0)), ...all.map(view(INACTIVE_XML))])).flat();
  });
}
