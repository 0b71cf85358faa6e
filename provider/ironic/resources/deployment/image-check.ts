import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { imageServers, isHttp } from "../../client/image-servers";
import { labelOf, type Node } from "../../client/types";
import type { DeploymentInputs } from "./inputs";

/** Whether Ironic's agent writes the image, and so needs its checksum. */
export function usesAgent({ instanceInfo }: Partial<DeploymentInputs>, node: Node): boolean {
  return ["direct", "autodetect"].includes(String(instanceInfo?.deploy_interface ?? node.deploy_interface));
}

/** What Ironic's `direct` deploy interface would reject in these inputs, but only once the node has been cleaned. */
export function imageFlaw({ image, instanceInfo = {} }: Partial<DeploymentInputs>): string | undefined {
  if (!isHttp(image?.source)) return undefined;
  if (!image.checksum && !instanceInfo.image_os_hash_value) return "an http image needs image.checksum";
  return image.kernel && !instanceInfo.root_gb ? "a partition image needs instanceInfo.root_gb" : undefined;
}

/**
 * Refuses a file that its server does not have and, with `digest`, an image that does not match its checksum.
 * Returns a warning for each that could not be checked from here, since the conductor may reach what we cannot.
 */
export async function checkImage(inputs: DeploymentInputs, node: Node, digest: boolean, operation: Operation) {
  const { image, liveIso } = inputs;
  const servers = operation.session.service(imageServers);
  const title = `node ${labelOf(node)}`;
  const refusal = (why: string) =>
    new Refusal(
      `Node ${labelOf(node)} was left as it is: ${why}. Correct that, or set verifyImage: false if Ironic is served another file.`,
    );
  const warning = (input: string, why: string) =>
    `${input} cannot be checked from here (${why}); if Ironic cannot fetch it either, ${title} is left down`;
  const urls = {
    "image.source": image?.source,
    "image.checksum": image?.checksum,
    "image.kernel": image?.kernel,
    "image.ramdisk": image?.ramdisk,
    liveIso,
  };
  const warnings = await Promise.all(
    Object.entries(urls).map(async ([input, url]) => {
      const trouble = isHttp(url) ? await operation.wait(servers.troubleWith(url)) : undefined;
      if (trouble === "HTTP 404" || trouble === "HTTP 410")
        throw refusal(`the server of ${input} has no such file (${trouble})`);
      return trouble ? [warning(input, trouble)] : [];
    }),
  ).then((lists) => lists.flat());
  if (!digest || warnings.length > 0 || !isHttp(image?.source) || !image.checksum || /^file:/i.test(image.checksum))
    return warnings;

  operation.progress(`checking the image for ${title} against its checksum`);
  const verdict = await operation.untimed(servers.compare(image.source, image.checksum));
  if ("trouble" in verdict) return [warning("image.checksum", verdict.trouble)];
  if (!verdict.matches) throw refusal(`image.source does not match image.checksum (its SHA-256 is ${verdict.sha256})`);
  return [];
}
