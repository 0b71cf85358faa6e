// Stores a domain's definition, and what goes with it: its name, DHCP entries and autostart.

import { ConflictError } from "../../../core/runtime/errors";
import { parseFragment } from "../../client/extra-xml";
import { autostartGoal } from "../../client/fields";
import { auditFragments } from "../../client/fragment/audit";
import type { WriteHost } from "../../client/host";
import { hasCode } from "../../client/rpc/errors";
import type { Xml } from "../../client/xml";
import { release, reserve } from "../network/reservations";
import type { DomainChange, FoundDomain } from "./found";
import type { DomainInputs } from "./inputs";
import { domainNamed } from "./load";
import { writeNotes } from "./mark";
import { giveOwnNvram } from "./nvram";
import type { Surroundings } from "./observe";
import { declaredFileOf } from "./xml/disks";
import { type Draft, draft } from "./xml/draft";
import { DOMAIN } from "./xml/extra";
import { macOf } from "./xml/interfaces";
import { skeleton } from "./xml/skeleton";

const VALIDATE = 1;

/** Returns the domain as it then is. */
export async function define(
  host: WriteHost,
  change: DomainChange,
  { capabilities, resolved, transient }: Surroundings,
  before: FoundDomain | undefined,
  reload: () => Promise<FoundDomain>,
) {
  const { inputs, mark } = change;
  let found = before;
  if (found && found.name !== inputs.name) {
    await host.call("domainRename", found, inputs.name, 0);
    found = await reload();
  }
  // The claim serves as a new domain's UUID, so that a definition sent twice is one domain.
  const base = found ?? skeleton(inputs, mark.claim, capabilities);
  const wanted = draft(base, change, resolved);
  await giveOwnNvram(host, wanted, base.xml);
  for (const reservation of wanted.released) await release(host, reservation);
  if (!found || transient || String(wanted.xml) !== String(found.xml)) {
    await host.call("domainDefine", String(wanted.xml), 0).catch(async (error) => {
      const taken = !before && hasCode(error) && (await domainNamed(host, inputs.name));
      throw taken ? new ConflictError(`Somebody else has just made a domain ${inputs.name}.`) : error;
    });
    if (!before && !inputs.type && wanted.xml.get("@type") === "qemu") {
      host.operation.warn(
        `The host has no usable KVM for this guest, so ${inputs.name} runs under slow software emulation. Set type: "qemu" to accept that.`,
      );
    }
    found = await reload();
  }

  let stale = await audit(host, found, wanted).catch(async (error) => {
    const sound = before ? base : draft(base, { ...change, inputs: withoutFragments(inputs) }, resolved);
    await host.call("domainDefine", String(sound.xml), 0);
    await reload();
    throw error;
  });
  const given = (some: Partial<DomainInputs>) => some.interfaces?.flatMap(({ ip, hostname }) => [ip, hostname]) ?? [];
  for (const reservation of wanted.reservations) {
    const had = before?.reservations[reservation.mac];
    const gives = (key: "ip" | "hostname") => had?.[key] !== undefined && given(change.written).includes(had[key]);
    const trades = (key: "ip" | "hostname") => gives(key) || (!had && given(change.written).some(Boolean));
    await reserve(host, reservation, { mark, domain: found.uuid, trades });
    stale = true;
  }
  const autostart = autostartGoal(change, false);
  if (autostart !== undefined && autostart !== found.autostart) {
    await host.call("domainSetAutostart", found, autostart);
    stale = true;
  }
  return stale ? reload() : found;
}

/** Throws unless libvirt kept each new fragment whole. Returns whether the mark has changed. */
async function audit(host: WriteHost, found: FoundDomain, { xml, fresh }: Draft): Promise<boolean> {
  const fragments = structuredClone(found.notes.fragments ?? {});
  const keyOf = (device: Xml) => (device.name === "disk" ? declaredFileOf(found, device) : macOf(device));
  let respelt = false;
  for (const { key, input, text, declared } of fresh) {
    const stored = key === DOMAIN ? found.xml : found.xml.find("devices")?.children.find((one) => keyOf(one) === key);
    const applied = fragments[key];
    if (!stored || !applied) continue;
    const merged = { input, stored, fragment: parseFragment(stored.name, text) };
    const validate = () => host.call("domainDefine", String(xml), VALIDATE);
    applied.spellings = await auditFragments([merged], { spellings: [], declared }, validate);
    respelt ||= applied.spellings.length > 0;
  }
  if (respelt) await writeNotes(host, found, { fragments });
  return respelt;
}

function withoutFragments(inputs: DomainInputs): DomainInputs {
  const plain = <T extends object>(item: T) => ({ ...item, extraXml: undefined });
  const { disks, cdroms, interfaces } = inputs;
  return { ...plain(inputs), disks: disks?.map(plain), cdroms: cdroms?.map(plain), interfaces: interfaces?.map(plain) };
}
