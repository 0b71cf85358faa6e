// What a plan needs to know of the host, beside the domain itself.
import { ProviderError } from "../../../core/runtime/errors";
import { type Capabilities, capabilitiesOf } from "../../client/capabilities";
import { isUuid } from "../../client/fields";
import type { Host } from "../../client/host";
import { lookUpNetwork } from "../network/load";
import { checkAgainstHosts } from "./checks";
import { referenceOf } from "./device-inputs";
import { foresee } from "./foreseen";
import type { DomainChange, FoundDomain, Image, Resolved } from "./found";
import { byName, imageOf } from "./images";
import { isInline } from "./inputs";
import { inheritedMacs } from "./leases";
import { wantsRunning } from "./plan";
import { assertNoWritableBase } from "./writable-bases";
import { chainOf, namesOfFile } from "./xml/disks";
import { draft } from "./xml/draft";
import { skeleton } from "./xml/skeleton";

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
    found?.live ? host.call("domainPersistent", found).then((persistent) => !persistent) : false,
  ]);
  await assertNoWritableBase(host, change, resolved);
  await checkAgainstHosts(host, change, resolved);
  foresee(host.operation, {
    uuid: found?.uuid,
    name: change.inputs.name,
    running: wantsRunning(change) ?? found?.live !== undefined,
    uncertain: change.unknown.length > 0,
    definition: () => draft(found ?? skeleton(change.inputs, change.mark.claim, capabilities), change, resolved).xml,
  });
  return { capabilities, resolved, transient, unlisted };
}

function attachedAs(found: FoundDomain, reference: string): string | undefined {
  const files = found.xml.all("devices/disk").flatMap((disk) => chainOf(found, disk));
  return [...Object.keys(found.notes.files), ...files].find((file) => namesOfFile(found, file).includes(reference));
}

/** Looks up the volumes and networks that the inputs name. */
async function resolve(host: Host, change: DomainChange): Promise<Pick<Surroundings, "resolved" | "unlisted">> {
  const { inputs, found } = change;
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
  const networkName = (reference: string) => networks.get(reference) ?? reference;
  const macs = await inheritedMacs(host, change, networkName);
  const resolved: Resolved = {
    image: (reference) => images.get(reference) ?? byName(reference),
    networkName,
    macFor: (network, ip) => macs.get(`${network} ${ip}`),
  };
  return { resolved, unlisted };
}
