import { parseFragment } from "../../../client/extra-xml";
import type { Xml } from "../../../client/xml";
import type { Definition, DomainNotes, Resolved } from "../found";
import { Fragments } from "./extra";

/** A copy of a definition while it is being edited. */
export class Drafting implements Definition {
  readonly xml: Xml;
  readonly notes: DomainNotes;
  readonly volumeIds;
  readonly backing;
  readonly networkIds;
  readonly fragments: Fragments;
  /** The inputs that may be behind the changes which only a restart applies. */
  readonly coldInputs: string[] = [];
  /** The domain's `extraXml`, which is merged last. */
  readonly extra: Xml | undefined;

  constructor(
    private readonly base: Definition,
    readonly resolved: Resolved,
    extraXml: string | undefined,
  ) {
    this.xml = base.xml.clone();
    this.notes = structuredClone(base.notes);
    this.volumeIds = base.volumeIds;
    this.backing = base.backing;
    this.networkIds = base.networkIds;
    this.fragments = new Fragments(this.notes);
    this.extra = extraXml ? parseFragment("domain", extraXml) : undefined;
  }

  needRestart(inputs: string[]): void {
    this.coldInputs.push(...inputs);
    this.notes.revision = this.base.notes.revision + 1;
  }

  /** An edit to `element` that only a restart applies. A device that is new has no element, and is plugged in whole. */
  coldFor(element: Xml | undefined, inputs: string[], edit: () => void): void {
    const before = String(element);
    edit();
    if (String(element) !== before) this.needRestart(inputs);
  }
}
