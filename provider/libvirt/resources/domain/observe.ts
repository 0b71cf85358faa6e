// What a plan needs to know of the host, beside the domain itself.
import { ProviderError } from "../../../core/runtime/errors";
import { type Capabilities, capabilitiesOf } from "../../client/capabilities";
import { isUuid } from "../../client/fields";
import type { Host } from "../../client/host";
import { lookUpNetwork } from "../network/load";
import { referenceOf } from "./device-inputs";
import type { DomainChange, FoundDomain, Image, Resolved } from "./found";
import { byName, imageOf } from "./images";
import { isInline } from "./inputs";
import { assertNoWritableBase } from "./writable-bases";
import { chainOf, namesOfFile } from "./xml/disks";

export interface Surroundings {
  capabilities: Capabilities;
  resolved: Resolved;
  /** The domain runs, but has no stored definition. */
  transient: boolean;
  /** In a run, the volumes that the inputs name and that no running pool lists. */
  unlisted?: string[];
}

export async function observeDomain(host: Host, change: DomainChange): Promise<Surroundings> {
  const { found } = change;
  const [capabilities, { resolved, unlisted }, transient] = await Promise.all([
    capabilitiesOf(host),
    resolve(host, change),
    found?.live && !found.mark ? host.call("domainPersistent", found).then((persistent) => !persistent) : false,
  ]);
  await assertNoWritableBase(host, change, resolved);
  return { capabilities, resolved, transient, unlisted };
}

function attachedAs(found: FoundDomain, reference: string): string | undefined {
  const files = found.xml.all("devices/disk").flatMap((disk) => chainOf(found, disk));
  return [...Object.keys(found.notes.files), ...files].find((file) => namesOfFile(found, file).includes(reference));
}

/** Looks up the volumes and networks that the inputs name. */
async function resolve(
  host: Host,
  { inputs, found }: DomainChange,
): Promise<Pick<Surroundings, "resolved" | "unlisted">> {
  const { disks = [], cdroms = [], interfaces = [], cloudInit, kernel, initrd, ignition } = inputs;
  const references = [...[...disks, ...cdroms].map(referenceOf), cloudInit, kernel, initrd];
  if (ignition && !isInline(ignition)) references.push(ignition);
  const images = new Map<string, Image>();
  const unlisted: string[] = [];
  const networks = new Map<string, string | undefined>();
  await Promise.all([
    ...references.map(async (reference) => {
      if (!reference) return;
      // A disk that is attached already stays so, though its pool is stopped or its file missing.
      // In a preview, a volume may not exist yet.
      const attached = found && attachedAs(found, reference);
      const optional = attached || host.operation.preview;
      const image = await imageOf(host, reference).catch((error) => {
        if (!optional || error.constructor !== ProviderError) throw error;
      });
      if (!image && !optional) unlisted.push(reference);
      images.set(reference, image ?? byName(attached ?? reference));
    }),
    ...interfaces.map(async ({ network }) => {
      if (network && isUuid(network)) networks.set(network, (await lookUpNetwork(host, network))?.name);
    }),
  ]);
  const resolved: Resolved = {
    image: (reference) => images.get(reference) ?? byName(reference),
    networkName: (reference) => networks.get(reference) ?? reference,
  };
  return { resolved, unlisted };
}
