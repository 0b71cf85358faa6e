import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { imageServers, isHttp, Trouble } from "../../client/image-servers";
import { isRunning } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import type { NodeInputs } from "./inputs";

// Ironic hands a firmware's URL to the BMC, and checks nothing.

type Image = NonNullable<NodeInputs["firmware"]>[number];

/** A preview has a short time limit, and a large file must not use it up. */
const PREVIEW_MS = 15_000;

async function check({ component, url, checksum }: Image, node: Node, operation: Operation): Promise<string[]> {
  const servers = operation.session.service(imageServers);
  const file = `the ${component} firmware`;
  const refusal = (why: string) => new Refusal(`Node ${labelOf(node)} was left as it is: ${why}.`);
  if (!checksum) {
    const trouble = isHttp(url) ? await operation.wait(servers.troubleWith(url, "GET")) : undefined;
    if (trouble?.kind === "missing")
      throw refusal(`the server of ${file} has no such file (${trouble.reason}). Correct its url`);
    if (trouble?.kind === "bad answer" && isRunning(node))
      throw refusal(
        `the server of ${file} answers with ${trouble.reason}. Correct its url, or have the server give the file to the machine that runs Pulumi too`,
      );
    return trouble ? [`${file} cannot be fetched from here (${trouble.reason})`] : [];
  }

  operation.progress(`checking ${file} against its checksum`);
  const patience = operation.preview ? [operation.sleep(PREVIEW_MS).catch(() => {})] : [];
  const verdict = await operation.wait(Promise.race([servers.compare(url, checksum), ...patience]));
  if (!verdict) return [`${file} is too slow to fetch for a preview; the run checks it before flashing`];
  if (verdict instanceof Trouble) {
    const unchecked = verdict.kind === "no answer" ? ", or take out the checksum to flash it unchecked" : "";
    throw refusal(
      `${file} cannot be fetched from here to check its checksum (${verdict.reason}). Correct its url${unchecked}`,
    );
  }
  if (!verdict.matches)
    throw refusal(
      `${file} does not match its checksum (its SHA-256 is ${verdict.sha256}). Correct its url or its checksum`,
    );
  return [];
}

/** Refuses a file that is missing or wrong. Returns a warning for each that could not be checked. */
export async function checkFirmwareFiles(images: Image[], node: Node, operation: Operation): Promise<string[]> {
  return (await Promise.all(images.map((image) => check(image, node, operation)))).flat();
}
