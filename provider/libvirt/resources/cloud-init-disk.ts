import { z } from "zod";
import type { Change, Values } from "../../core/resource/contract";
import { defineLegacyResource } from "../../core/resource/legacy";
import { Refusal } from "../../core/runtime/errors";
import { compact, mapValues } from "../../core/runtime/values";
import { optional, required } from "../../core/schema/fields";
import { isUuid, objectName, parseVolumeId, volumeId } from "../client/fields";
import { type Host, onHost, serverOf } from "../client/host";
import { readIso, writeIso } from "./storage/iso9660";
import {
  assertNotMoved,
  identifyVolume,
  isReady,
  lookUpVolume,
  markVolume,
  removeVolume,
  volumeNames,
} from "./storage/lifecycle";
import { VolumeMaker } from "./storage/maker";
import { download } from "./storage/transfer";
import { findVolume, getVolume, type StoredVolume } from "./storage/volumes";

const LABEL = "cidata";
const MOST_BYTES = 32 * 2 ** 20;
const FILE_NAMES = {
  userData: "user-data",
  metaData: "meta-data",
  networkConfig: "network-config",
  vendorData: "vendor-data",
};
const file = z.string().max(MOST_BYTES / 16, "must be at most 2 MiB");

const inputs = {
  name: required(objectName, "The name of the seed's volume."),
  pool: required(objectName, "The name or UUID of its pool."),
  userData: optional(file, "The file `user-data`, such as a `#cloud-config` document.", { secret: true, default: "" }),
  metaData: optional(
    file,
    "The file `meta-data`, in YAML or JSON. If it has no `instance-id`, the seed's name is added as one, so that editing the seed does not make cloud-init run again.",
  ),
  networkConfig: optional(file, "The file `network-config`."),
  vendorData: optional(file, "The file `vendor-data`.", { secret: true }),
};

type Inputs = Values<typeof inputs>;
type Texts = Partial<Record<keyof typeof FILE_NAMES, string>>;

interface FoundSeed extends StoredVolume {
  /** Absent if the volume is no seed, or cannot be read. */
  texts?: Texts;
  /** What state held, for as long as the pool is stopped. */
  lastSeen?: Texts & { path?: string };
}

export const cloudInitDisk = defineLegacyResource(
  {
    token: "baremetal:libvirt:CloudInitDisk",
    noun: "cloud-init disk",
    description:
      "A seed for cloud-init's NoCloud source, kept as a volume. An edit rewrites it under the same id and path.",
    importId: "pool/name, or the volume's path",
    named: true,
    inputs,
    outputs: {
      name: inputs.name,
      pool: inputs.pool,
      path: required(z.string(), "The seed's path on the libvirt host."),
      complete: required(z.boolean(), "Whether the volume holds a whole seed."),
    },
    timeouts: { create: 5, update: 5, delete: 5 },
  },
  {
    names: volumeNames,
    server: serverOf,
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
        return found?.hidden ? { ...found, lastSeen } : found;
      }),
    identify: identifyVolume,
    describe({ pool, name, facts, texts, hidden, lastSeen }: FoundSeed, known) {
      const { userData, metaData, networkConfig, vendorData } = texts ?? lastSeen ?? {};
      return {
        name,
        pool: known.pool && isUuid(known.pool) ? known.pool : pool,
        path: facts?.path ?? lastSeen?.path ?? "",
        complete: texts !== undefined || hidden === true,
        userData,
        metaData: metaData === withInstanceId(known.metaData, name) ? known.metaData : metaData,
        networkConfig,
        vendorData,
      };
    },
    equivalent: ({ metaData, name }, state) =>
      metaData !== undefined && name && withInstanceId(metaData, name) === state.metaData ? ["metaData"] : [],
    shortfall: (_, { complete }) => (complete === false ? ["userData"] : []),
    async plan(change: Change<Inputs, FoundSeed>, operation) {
      const { found, inputs, kind, mark, unknown } = change;
      if (!found) return [];
      await onHost(operation, (host) => assertNotMoved(host, found, inputs));
      if (!isReady(found)) return [];
      if (!found.texts && (kind !== "update" || mark.origin !== "created")) throw notASeed(found);
      if (kind === "adopt" && unknown.length === 0 && !upToDate(change, found)) {
        throw new Refusal(
          `The seed ${volumeId(found)} already exists with other content, and adopting never overwrites. Delete it, or bring it in with \`pulumi import\` to edit it.`,
        );
      }
      return [];
    },
    converge(change, operation) {
      const maker = new VolumeMaker(change.mark, change.found, change.saw);
      const texts = wanted(change);
      const files = Object.entries(texts).map(([key, text]) => [FILE_NAMES[key as keyof Texts], Buffer.from(text)]);
      const image = writeIso(LABEL, Object.fromEntries(files));
      const content = { length: image.length, chunks: [image], close: async () => {} };
      return maker.run(operation, async (host) => {
        const found = maker.current === change.found ? change.found : await withTexts(host, maker.current);
        if (found && upToDate(change, found)) return found;
        const facts = await maker.make(host, change.inputs, { capacity: 0, content });
        return { ...(await maker.finish(host, facts)), texts };
      });
    },
    setMark: markVolume,
    remove: (found, _, operation) => removeVolume(found, operation),
  },
);

const notASeed = (found: StoredVolume) =>
  new Refusal(`The volume ${volumeId(found)} is not a cloud-init seed, so it was left alone. Choose another name.`);

export const isSeed = async (host: Host, found: StoredVolume) => (await withTexts(host, found))?.texts !== undefined;

async function withTexts(host: Host, found: StoredVolume | undefined): Promise<FoundSeed | undefined> {
  if (!isReady(found) || found.facts.length > MOST_BYTES) return found;
  const chunks: Buffer[] = [];
  await download(host, found, 0, (data) => chunks.push(data));
  const iso = readIso(Buffer.concat(chunks));
  if (iso?.label.toLowerCase() !== LABEL) return found;
  return { ...found, texts: compact(mapValues(FILE_NAMES, (name) => iso.files[name]?.toString())) };
}

/** A file that somebody else put into the seed stays in it. cloud-init insists on the first two. */
function wanted({ inputs, written, found }: Change<Inputs, FoundSeed>): Texts {
  const text = (key: keyof Texts) => inputs[key] ?? (written[key] === undefined ? found?.texts?.[key] : undefined);
  return compact({
    userData: text("userData") ?? "",
    metaData: withInstanceId(text("metaData"), inputs.name),
    networkConfig: text("networkConfig"),
    vendorData: text("vendorData"),
  });
}

function upToDate(change: Change<Inputs, FoundSeed>, { texts, name }: FoundSeed): boolean {
  const [want, have] = [wanted(change), { ...texts, metaData: withInstanceId(texts?.metaData, name) }];
  return texts !== undefined && (Object.keys(FILE_NAMES) as (keyof Texts)[]).every((key) => want[key] === have[key]);
}

function withInstanceId(given: string | undefined, id: string): string {
  const metaData = given ?? "";
  if (/(^|[{,])\s*["']?instance-id["']?\s*:/m.test(metaData)) return metaData;
  // JSON's strings are YAML's too.
  const value = JSON.stringify(id);
  const [, opening, rest = ""] = /^(\s*\{)(.*)$/s.exec(metaData) ?? [];
  if (opening) return `${opening}"instance-id": ${value}${rest.trim() === "}" ? "" : ", "}${rest}`;
  return metaData.replace(/^(---\s*\n)?/, (marker) => `${marker}instance-id: ${value}\n`);
}
