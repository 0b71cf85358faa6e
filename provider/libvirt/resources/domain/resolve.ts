import { ProviderError } from "../../../core/runtime/errors";
import { isUuid } from "../../client/fields";
import type { Host } from "../../client/host";
import { ignore } from "../../client/rpc/errors";
import { lookUpNetwork } from "../network/networks";
import { driverFormat, readFacts, requireVolume, volumeAt } from "../storage/volumes";
import type { FoundDomain, Image, Resolved } from "./found";
import { type DomainInputs, isInline } from "./inputs";
import { referenceOf } from "./parts";

const byName = (path: string): Image => ({
  path,
  format: path.endsWith(".qcow2") ? "qcow2" : "raw",
  block: path.startsWith("/dev/"),
});

/** Takes every name at face value. That is enough for a preview, where a volume may not exist yet. */
export const unresolved: Resolved = { image: byName, networkName: (reference) => reference };

async function imageOf(host: Host, reference: string): Promise<Image> {
  if (reference.startsWith("/")) {
    const volume = await volumeAt(host, reference);
    const facts = volume && (await readFacts(host, volume).catch(ignore()));
    return { ...byName(reference), ...(facts && { format: driverFormat(facts), block: facts.type === "block" }) };
  }
  const facts = await requireVolume(host, reference);
  if (facts.type !== "file" && facts.type !== "block") {
    throw new ProviderError(
      `The volume ${reference} is neither a file nor a block device. Attach it through \`extraXml\`.`,
    );
  }
  return { path: facts.path, format: driverFormat(facts), block: facts.type === "block" };
}

/** Looks up the volumes and networks that the inputs name. */
export async function resolve(host: Host, inputs: DomainInputs, found: FoundDomain | undefined): Promise<Resolved> {
  const { disks = [], cdroms = [], interfaces = [], cloudInit, kernel, initrd, ignition } = inputs;
  const references = [
    ...[...disks, ...cdroms].map(referenceOf),
    cloudInit,
    kernel,
    initrd,
    ignition && !isInline(ignition) && ignition,
  ];
  const images = new Map<string, Image>();
  const networks = new Map<string, string | undefined>();
  await Promise.all([
    ...references.map(async (reference) => {
      if (!reference) return;
      try {
        images.set(reference, await imageOf(host, reference));
      } catch (error) {
        // A disk that is attached already stays so, though its pool is stopped or its file missing.
        const attached = Object.entries(found?.notes.files ?? {}).find(([, name]) => name === reference);
        if (!attached || (error as Error).constructor !== ProviderError) throw error;
        images.set(reference, byName(attached[0]));
      }
    }),
    ...interfaces.map(async ({ network }) => {
      if (network && isUuid(network)) networks.set(network, (await lookUpNetwork(host, network))?.name);
    }),
  ]);
  return {
    image: (reference) => images.get(reference) ?? byName(reference),
    networkName: (reference) => networks.get(reference) ?? reference,
  };
}
