import { z } from "zod";
import { reviewForCloudInit } from "../../../cloud-init";
import { defineResource } from "../../../core/resource/contract";
import { hasUnknown } from "../../../core/runtime/values";
import { optional, required } from "../../../core/schema/fields";
import { toNetworkConfig } from "../../../network";
import { isUuid, parseVolumeId } from "../../client/fields";
import { type Host, libvirtHost, onHost } from "../../client/host";
import {
  IMPORT_ID,
  identifyVolume,
  isReady,
  lookUpVolume,
  markVolume,
  volumeNames,
  warnIfUnreadable,
} from "../storage/lifecycle";
import { volumeRemoval } from "../storage/remove";
import { thenStartGuests } from "../storage/restart";
import { findVolume, getVolume, nameVolume, type StoredVolume } from "../storage/volumes";
import { applySeed, withTexts } from "./apply";
import { hasFile } from "./files";
import { type FoundSeed, seedInputs, type Texts } from "./inputs";
import { instanceIdIn, isDeclared } from "./meta-data";
import { notASeed, planSeed } from "./plan";

export const cloudInitDisk = defineResource(
  {
    token: "baremetal:libvirt:CloudInitDisk",
    noun: "cloud-init disk",
    description:
      "A seed for cloud-init's NoCloud source, kept as a volume. An edit rewrites it under the same id and path.",
    importId: IMPORT_ID,
    named: true,
    inputs: seedInputs,
    check({ network, networkConfig }, complain) {
      if (network && networkConfig !== undefined) complain("network", "cannot go with networkConfig");
      network?.interfaces.forEach(({ match }, index) => {
        if (match)
          complain(["network", "interfaces", index, "match"], "needs an inventory, which a guest lacks; give its mac");
      });
    },
    outputs: {
      name: seedInputs.name,
      pool: seedInputs.pool,
      path: required(z.string(), "The seed's path on the libvirt host."),
      networkConfig: optional(z.string(), "The file `network-config`.", { secret: true, follows: ["network"] }),
      complete: required(z.boolean(), "Whether the volume holds a whole seed."),
    },
    timeouts: { create: 5, update: 5, delete: 5 },
  },
  {
    names: volumeNames,
    server: libvirtHost,
    find: (inputs, operation) => onHost(operation, async (host) => withTexts(host, await findVolume(host, inputs))),
    lookup: (reference, operation) =>
      onHost(operation, async (host) => {
        const found = await withTexts(host, await lookUpVolume(host, reference));
        if (found && !found.texts) throw notASeed(found);
        return found;
      }),
    get: (id, operation, lastSeen) =>
      onHost(operation, async (host) => {
        const found = await withTexts(host, await getVolume(host, parseVolumeId(id)));
        warnIfUnreadable(found, operation);
        return found?.hidden ? { ...found, lastSeen } : found;
      }),
    identify: identifyVolume,
    describe(found: FoundSeed, known) {
      const { pool, name, facts, texts, hidden, lastSeen } = found;
      const stored = texts ?? lastSeen ?? {};
      const shown = (key: keyof Texts) => (texts && hasFile(found, key, known[key]) ? known[key] : stored[key]);
      const { metaData } = stored;
      // An id that another tool chose shows, so that an import declares it.
      const isOwn = known.metaData !== undefined || instanceIdIn(metaData) === JSON.stringify(name);
      return {
        name,
        pool: known.pool && isUuid(known.pool) ? known.pool : pool,
        path: facts?.path ?? lastSeen?.path ?? "",
        complete: texts !== undefined || hidden === "pool stopped",
        userData: shown("userData"),
        metaData: isDeclared(metaData, known.metaData) && isOwn ? known.metaData : metaData,
        networkConfig: shown("networkConfig"),
        vendorData: shown("vendorData"),
      };
    },
    diff({ metaData, network }, state) {
      const otherNetwork = network && !hasUnknown(network) && toNetworkConfig(network) !== state.networkConfig;
      return {
        equivalent: metaData !== undefined && isDeclared(state.metaData, metaData) ? ["metaData"] : [],
        drift: state.complete === false ? ["userData"] : otherNetwork ? ["network"] : [],
      };
    },
    worstCase({ inputs, unknown, old }, operation) {
      const kept = old ? Object.keys(inputs).filter((input) => !old.edited.includes(input)) : [];
      for (const note of reviewForCloudInit(inputs, [...unknown, ...kept])) operation.warn(note);
      return [];
    },
    observe: ({ inputs }, operation) => onHost(operation, (host) => nameVolume(host, inputs)),
    plan: planSeed,
    // A guest that is down for the rebuild of its disk must start with the new seed.
    apply: (change, steps, operation, wanted) =>
      thenStartGuests(operation, change, steps.length > 0, () => applySeed(change, steps, operation, wanted)),
    writeMark: markVolume,
    removal: volumeRemoval(async (host, found) => !isReady(found) || isSeed(host, found)),
  },
);

export async function isSeed(host: Host, found: StoredVolume): Promise<boolean> {
  return (await withTexts(host, found))?.texts !== undefined;
}
