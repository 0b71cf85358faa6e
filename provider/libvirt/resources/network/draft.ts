// The definition that a network should have: the one it has, with the declared edits and nothing else.
import { isDeepStrictEqual } from "node:util";
import type { Change } from "../../../core/resource/contract";
import { Refusal } from "../../../core/runtime/errors";
import { digestOf } from "../../client/extra-xml";
import { apply, retract } from "../../client/fragment/applied";
import { writeMetadata } from "../../client/metadata";
import { Xml } from "../../client/xml";
import { notedOr } from "../migrations";
import { editNetwork, readNetwork } from "./definition";
import type { NetworkInputs } from "./inputs";
import type { FoundNetwork } from "./load";

export type NetworkChange = Change<NetworkInputs, FoundNetwork>;

type Notes = FoundNetwork["notes"];

/** `fresh` is a fragment that libvirt has yet to see. */
export function draft(
  change: NetworkChange,
  found: FoundNetwork | undefined,
): { xml: Xml; notes: Notes; fresh?: string } {
  const { inputs, written, mark } = change;
  const { extraXml } = inputs;
  // The claim serves as the UUID, so that a definition sent twice is one network.
  const xml = found?.xml.clone() ?? Xml.of("network").put("name", inputs.name).put("uuid", mark.claim);
  const notes: Notes = found ? { ...found.notes } : { creating: true };
  const earlier = notedOr(notes.fragment, written.extraXml);
  /** Where a network already holds the fragment, as one that is adopted may, nothing waits for a restart. */
  const cold = (edit: () => void) => {
    const before = String(xml);
    edit();
    if (String(xml) !== before) notes.extra = digestOf(extraXml ?? "");
  };

  if (extraXml ?? written.extraXml) cold(() => retract(xml, extraXml, earlier));
  editNetwork(xml, change);
  const typed = readNetwork(xml);
  let fresh: string | undefined;
  cold(() => {
    const applied = extraXml ? apply(xml, extraXml, earlier) : undefined;
    if (applied === earlier || !(extraXml ?? written.extraXml)) return;
    notes.fragment = applied;
    fresh = extraXml;
  });
  if (fresh) assertAgrees(inputs, typed, readNetwork(xml));
  writeMetadata(xml, mark, { extra: notes.extra, fragment: notes.fragment, creating: notes.creating });
  return { xml, notes, fresh };
}

/** A fragment that changed what a typed input has set would never settle. It may add to the lists of entries. */
function assertAgrees<Settings extends Partial<NetworkInputs>>(
  inputs: NetworkInputs,
  before: Settings,
  after: Settings,
) {
  const kept = (key: keyof NetworkInputs) =>
    key === "dhcpHosts" || key === "dnsHosts"
      ? inputs[key]?.every((entry) => after[key]?.some((one) => isDeepStrictEqual(one, entry)))
      : isDeepStrictEqual(before[key], after[key]);
  const overridden = (Object.keys(inputs) as (keyof NetworkInputs)[]).find(
    (key) => inputs[key] !== undefined && !kept(key),
  );
  if (overridden)
    throw new Refusal(`extraXml contradicts \`${overridden}\`. Set that value in only one of the two places.`);
}
