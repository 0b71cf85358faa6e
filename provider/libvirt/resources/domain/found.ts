import { z } from "zod";
import type { Change } from "../../../core/resource/contract";
import { appliedFragment } from "../../client/fragment/applied";
import type { Marked } from "../../client/metadata";
import type { Ref } from "../../client/rpc/procedures";
import type { Xml } from "../../client/xml";
import type { DhcpHost } from "../network/definition";
import { reservedNotes } from "../network/reservations";
import type { DiskSource } from "../storage/disk-source";
import { type DomainInputs, readyWhen } from "./inputs";
import { ADDRESS_SOURCES } from "./interface-inputs";

/** What the mark records of the devices and settings that the stack manages. The running guest keeps the notes it was started with. */
export const domainNotes = z.object({
  /** Counts the edits that only a restart applies. */
  revision: z.number().default(0),
  /** A digest of the `extraXml` that has been merged, where `fragments` does not have it. */
  extra: z.string().optional(),
  /** By path, how the program named each file that it gave the domain. */
  files: z.record(z.string(), z.string()).default({}),
  /** The path of the cloud-init seed. */
  seed: z.string().optional(),
  /** By MAC, the program's interfaces, each with where to look for its address. */
  interfaces: z.record(z.string(), z.enum([...ADDRESS_SOURCES, "any"])).default({}),
  ...reservedNotes.shape,
  /** The version of the defaults that the domain was made with. Absent for the first version, and for a domain made elsewhere. */
  defaults: z.number().optional(),
  /** The `extraXml` that has been merged: the domain's under "", a device's under its path or MAC. */
  fragments: z.record(z.string(), appliedFragment).optional(),
  /** By path, the name in the guest of each of the program's disks. */
  targets: z.record(z.string(), z.string()).optional(),
  /** The program's shared folders, by tag, and its host devices. */
  filesystems: z.array(z.string()).optional(),
  hostDevices: z.array(z.string()).optional(),
  /** Its memory is shared only for the sake of virtiofs. */
  sharedMemory: z.boolean().optional(),
  /** Whether its UEFI variables hold secure boot keys, while the definition does not tell. */
  nvramKeys: z.boolean().optional(),
  /** The edited inputs behind `revision`. It narrows the causes of a restart, and is never one itself. */
  coldEdits: z.array(z.string()).optional(),
  /** The run that made the domain has not finished with it. */
  creating: z.boolean().optional(),
  /** A run stopped the guest for a restart, and has not started it yet. */
  restarting: z.boolean().optional(),
  /** The program's `restartOnChange` and `shutdownTimeout`, for a volume whose rebuild has to stop the guest. */
  restartOnChange: z.boolean().optional(),
  shutdownTimeout: z.union([z.string(), z.number()]).optional(),
  /** The MACs that have `waitForIp`, and the program's `readyWhen` less what is secret. */
  awaited: z.array(z.string()).optional(),
  readyWhen: readyWhen.optional().catch(undefined),
  /** The id of the volume whose rebuild started the guest, and has yet to see it ready. */
  awaitedBy: z.string().optional(),
  /** The leases that the guest had before it last booted. A wait that succeeds drops those that were renewed. */
  oldLeases: z.array(z.object({ mac: z.string(), address: z.string(), expires: z.number() })).optional(),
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

/** The defaults that a new domain gets. */
export const DEFAULTS = 3;

export const isRunning = (state: State) => state === "running" || state === "blocked";

/** A domain's definition, with what is needed to tell which of its devices a program means. */
export interface Definition {
  xml: Xml;
  notes: DomainNotes;
  /** By path, the ids of the volumes among its disks. */
  volumeIds: Record<string, string>;
  /** By the path of each disk that the program did not attach, the files below it as far as they are known. */
  backing: Record<string, string[]>;
  /** By name, the UUIDs of its networks. */
  networkIds: Record<string, string>;
}

export interface FoundDomain extends Ref, Definition, Marked<DomainNotes> {
  /** The running guest's XML. */
  live?: Xml;
  /** The XML of the guest whose memory was saved to disk, and that its next start restores. */
  saved?: Xml;
  /** The domain has been undefined, and only its DHCP entries are left. */
  gone?: boolean;
  state: State;
  autostart: boolean;
  /** By MAC. */
  reservations: Record<string, DhcpHost>;
  /** By MAC. */
  addresses: Record<string, string[]>;
}

export type DomainChange = Change<DomainInputs, FoundDomain>;

export type Edit = Pick<DomainChange, "inputs" | "written" | "kind">;

/** The `path` of an RBD image is "rbd:" and its name. */
export type Image = DiskSource;

/** What the names in the inputs stand for on the host. */
export interface Resolved {
  image(reference: string): Image;
  networkName(reference: string): string;
  /** The MAC that a new interface must have to be given this address. */
  macFor?(network: string, ip: string): string | undefined;
}
