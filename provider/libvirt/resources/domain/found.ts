import { z } from "zod";
import type { Change } from "../../../core/resource/contract";
import type { Marked } from "../../client/metadata";
import type { Ref } from "../../client/rpc/procedures";
import type { Xml } from "../../client/xml";
import type { DhcpHost } from "../network/definition";
import type { DomainInputs } from "./inputs";
import { ADDRESS_SOURCES } from "./parts";

/** What the mark records of the parts that the stack manages. The running guest keeps the notes it was started with. */
export const domainNotes = z.object({
  /** Counts the edits that only a restart applies. */
  revision: z.number().default(0),
  /** A digest of the `extraXml` that has been merged. */
  extra: z.string().optional(),
  /** By path, how the program named each file that it gave the domain. */
  files: z.record(z.string(), z.string()).default({}),
  /** The path of the cloud-init seed. */
  seed: z.string().optional(),
  /** By MAC, the program's interfaces, each with where to look for its address. */
  interfaces: z.record(z.string(), z.enum([...ADDRESS_SOURCES, "any"])).default({}),
  /** The DHCP entries that were made for it, and that go when it does. */
  reserved: z.array(z.object({ network: z.string(), mac: z.string() })).default([]),
});

export type DomainNotes = z.output<typeof domainNotes>;

/** In the order of libvirt's virDomainState. */
export const STATES = [
  "unknown",
  "running",
  "blocked",
  "paused",
  "shutting down",
  "shut off",
  "crashed",
  "suspended",
] as const;

export type State = (typeof STATES)[number];

export const isRunning = (state: State) => state === "running" || state === "blocked";

/** A domain's definition, with what is needed to tell which of its parts a program means. */
export interface Definition {
  xml: Xml;
  notes: DomainNotes;
  /** By path, the ids of the volumes among its disks. */
  volumeIds: Record<string, string>;
  /** By name, the UUIDs of its networks. */
  networkIds: Record<string, string>;
}

export interface FoundDomain extends Ref, Definition, Marked<DomainNotes> {
  /** The running guest's XML. */
  live?: Xml;
  state: State;
  autostart: boolean;
  /** By MAC. */
  reservations: Record<string, DhcpHost>;
  /** By MAC. */
  addresses: Record<string, string[]>;
}

export type DomainChange = Change<DomainInputs, FoundDomain>;

export type Edit = Pick<DomainChange, "inputs" | "written" | "kind">;

/** A file on the host, as a domain's XML needs it. */
export interface Image {
  path: string;
  format: string;
  block: boolean;
}

/** What the names in the inputs stand for on the host. */
export interface Resolved {
  image(reference: string): Image;
  networkName(reference: string): string;
}
