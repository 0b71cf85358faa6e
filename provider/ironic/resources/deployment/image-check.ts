import { messageOf, Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { child } from "../../../core/runtime/values";
import { labelOf, type Node } from "../../client/types";
import type { DeploymentInputs } from "./inputs";

const PATIENCE_MS = 5000;
// Names that are reserved never to resolve (RFC 6761).
const UNRESOLVABLE = /\.(example|invalid)$/;

const isHttp = (url: string | undefined): url is string => /^https?:\/\//i.test(url ?? "");

/** What Ironic's `direct` deploy interface would reject in these inputs, but only once the node has been cleaned. */
export function imageFlaw({ image, instanceInfo = {} }: Partial<DeploymentInputs>): string | undefined {
  if (!isHttp(image?.source)) return undefined;
  if (!image.checksum && !instanceInfo.image_os_hash_value) return "an http image needs image.checksum";
  return image.kernel && !instanceInfo.root_gb ? "a partition image needs instanceInfo.root_gb" : undefined;
}

const answers = () => new Map<string, Promise<number | string>>();

/** The status that a URL gives, or why it gives none. Ironic checks an image with the same request. */
async function head(text: string): Promise<number | string> {
  const { fetch } = await import("undici");
  try {
    const url = new URL(text);
    if (UNRESOLVABLE.test(url.hostname)) return "ENOTFOUND";
    const login = url.username && decodeURIComponent(`${url.username}:${url.password}`);
    const headers = login ? { authorization: `Basic ${Buffer.from(login).toString("base64")}` } : undefined;
    Object.assign(url, { username: "", password: "" });
    return (await fetch(url, { method: "HEAD", headers, signal: AbortSignal.timeout(PATIENCE_MS) })).status;
  } catch (error) {
    return String(child(child(error, "cause"), "code") ?? messageOf(error));
  }
}

/** Refuses a file that its server does not have. Returns a warning for each that could not be checked from here. */
export async function checkImage({ image, liveIso }: DeploymentInputs, node: Node, operation: Operation) {
  const urls = {
    "image.source": image?.source,
    "image.checksum": image?.checksum,
    "image.kernel": image?.kernel,
    "image.ramdisk": image?.ramdisk,
    liveIso,
  };
  const asked = operation.session.service(answers);
  const warnings: string[] = [];
  for (const [input, url] of Object.entries(urls)) {
    if (!isHttp(url)) continue;
    const answering = asked.get(url) ?? head(url);
    asked.set(url, answering);
    const answer = await operation.wait(answering);
    if (answer === 404 || answer === 410) {
      throw new Refusal(
        `Node ${labelOf(node)} was left as it is: the server of ${input} has no such file (HTTP ${answer}). Correct the URL.`,
      );
    }
    if (typeof answer === "number" && answer < 400) continue;
    const why = typeof answer === "number" ? `HTTP ${answer}` : answer;
    warnings.push(
      `${input} cannot be checked from here (${why}); if Ironic cannot fetch it either, node ${labelOf(node)} is left down`,
    );
  }
  return warnings;
}
