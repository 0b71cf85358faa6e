import { posix } from "node:path";
import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { imageServers, isHttp, Trouble } from "../../client/image-servers";
import { isRunning } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { type DeploymentInputs, isUrl } from "./inputs";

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

/** Ironic looks for the last part of the image's URL as it is written, so it finds no "./os.img" and no "os 1.img". */
function unreadableEntry(list: string | Trouble, source: string): Trouble | undefined {
  if (list instanceof Trouble || !/\s/.test(list.trim())) return undefined;
  const name = posix.basename(URL.parse(source)?.pathname ?? source);
  const isEntry = (line: string) =>
    [" ", "\t", " *"].some((gap) => line.trim().endsWith(gap + name)) || line.includes(` (${name}) `);
  if (list.split("\n").some(isEntry)) return undefined;
  return new Trouble(
    `a file in which Ironic finds no entry for exactly "${name}", with no folder before it`,
    "bad answer",
  );
}

/**
 * Refuses a file that its server does not have and, with `digest`, an image that does not match its checksum.
 * While the machine runs, any other bad answer of a server is refused too, since the re-image would leave it down.
 * Returns a warning for each file that could not be checked, since the conductor may reach what this machine cannot.
 */
export async function checkImage(inputs: DeploymentInputs, node: Node, digest: boolean, operation: Operation) {
  const { image, liveIso } = inputs;
  const servers = operation.session.service(imageServers);
  const title = `node ${labelOf(node)}`;
  const refusal = (why: string) =>
    new Refusal(
      `Node ${labelOf(node)} was left as it is: ${why}. Correct the image, or set verifyImage: false if the server answers Ironic differently than the machine that runs Pulumi.`,
    );
  const warnings = new Map<string, string>();
  function judge(input: string, trouble: unknown): void {
    if (!(trouble instanceof Trouble)) return;
    const { reason, kind } = trouble;
    if (kind === "missing") throw refusal(`the server of ${input} has no such file (${reason})`);
    if (kind === "bad answer" && isRunning(node)) throw refusal(`the server of ${input} answers with ${reason}`);
    warnings.set(
      input,
      `${input} cannot be checked from here (${reason}); if Ironic cannot fetch it either, ${title} is left without a running system`,
    );
  }

  const { source, checksum, kernel, ramdisk } = image ?? {};
  const files = { "image.source": source, "image.kernel": kernel, "image.ramdisk": ramdisk, liveIso };
  const checks = Object.entries(files).map(async ([input, url]) =>
    judge(input, isHttp(url) && (await servers.troubleWith(url, "HEAD"))),
  );
  // Only the agent looks for the image's name in the list.
  const isListRead = source !== undefined && usesAgent(inputs, node);
  const listing = isHttp(checksum) && (isListRead ? servers.listed(source, checksum) : servers.list(checksum));
  const [listed] = await operation.waitingFor(
    `the server of the image for ${title}`,
    operation.wait(Promise.all([listing, ...checks])),
  );
  judge("image.checksum", listed);
  if (isListRead && isHttp(checksum) && typeof listed === "string")
    judge("image.checksum", unreadableEntry(await servers.list(checksum), source));

  const expected = checksum && isUrl(checksum) ? isListRead && listed : checksum;
  if (digest && isHttp(source) && typeof expected === "string") {
    // Also where HEAD got no answer in time: a slow server must not let a wrong digest through.
    operation.progress(`checking the image for ${title} against its checksum`);
    const verdict = await operation.untimed(servers.compare(source, expected));
    if (verdict instanceof Trouble) judge("image.source", verdict);
    else if (verdict.matches) warnings.delete("image.source");
    else throw refusal(`image.source does not match image.checksum (its SHA-256 is ${verdict.sha256})`);
  }
  return [...warnings.values()];
}
