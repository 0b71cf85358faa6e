import { z } from "zod";
import type { Change, Values } from "../../../core/resource/contract";
import { optional, required } from "../../../core/schema/fields";
import { hostNetwork } from "../../../network";
import { objectName } from "../../client/fields";
import type { Files } from "../storage/iso9660";
import type { StoredVolume } from "../storage/volumes";

export const MOST_BYTES = 32 * 2 ** 20;
export const FILE_NAMES = {
  userData: "user-data",
  metaData: "meta-data",
  networkConfig: "network-config",
  vendorData: "vendor-data",
};
const file = z.string().max(MOST_BYTES / 16, "must be at most 2 MiB");

export const seedInputs = {
  name: required(objectName, "The name of the seed's volume."),
  pool: required(objectName, "The name or UUID of its pool."),
  userData: optional(file, "The file `user-data`, such as a `#cloud-config` document.", { secret: true, default: "" }),
  metaData: optional(
    file,
    "The file `meta-data`, in YAML or JSON. A new seed that has no `instance-id` gets its name as the id. An edit keeps the seed's id unless it gives another, so cloud-init does not run again.",
  ),
  networkConfig: optional(file, "The file `network-config`.", { secret: true }),
  network: optional(hostNetwork, "The guest's network settings, in place of `networkConfig`.", { local: true }),
  vendorData: optional(file, "The file `vendor-data`.", { secret: true }),
};

export type SeedInputs = Values<typeof seedInputs>;
export type Texts = Partial<Record<keyof typeof FILE_NAMES, string>>;

export interface FoundSeed extends StoredVolume {
  /** Absent if the volume is no seed, or cannot be read. */
  texts?: Texts;
  /** Every file in its top folder. */
  files?: Files;
  /** Whether it has folders too, which this provider does not write. */
  nested?: boolean;
  /** What state held, for as long as the pool is stopped. */
  lastSeen?: Texts & { path?: string };
}

export type SeedChange = Change<SeedInputs, FoundSeed>;
