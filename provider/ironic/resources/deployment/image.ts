import { plainDigest } from "../../../core/resource/digests";
import { type Bag, compact, mapValues } from "../../../core/runtime/values";
import { withoutCredentials } from "../../../core/schema/credentials";
import { parseDigest } from "../../../core/schema/digest";
import { isMasked } from "../../client/patch";
import type { Node } from "../../client/types";
import { canonicalChecksum, type DeploymentInputs, isUrl } from "./inputs";

export type Boot = Pick<DeploymentInputs, "image" | "liveIso">;

/** The keys of `instance_info` that describe the image, with those that Ironic derives from it. */
export const IMAGE_KEYS = [
  ...["image_source", "image_checksum", "image_os_hash_algo", "image_os_hash_value", "image_disk_format"],
  ...["kernel", "ramdisk", "boot_iso", "image_url", "image_type", "original_image_source"],
];

// Before this API version, the agent took `image_checksum` for MD5.
const ANY_DIGEST_SINCE = 86;

function checksumInfo(checksum: string | undefined, minor: number): Bag {
  if (!checksum) return {};
  // A conductor that downloads the image itself follows a URL only in `image_checksum`.
  if (isUrl(checksum) && minor >= ANY_DIGEST_SINCE) return { image_checksum: checksum };
  const algorithm = isUrl(checksum)
    ? /sha(256|512)(?=[^/]*$)/i.exec(checksum)?.[0].toLowerCase()
    : parseDigest(checksum).algorithm;
  return algorithm && algorithm !== "md5"
    ? { image_os_hash_algo: algorithm, image_os_hash_value: checksum }
    : { image_checksum: checksum };
}

export function imageInfo({ image, liveIso }: Boot, minor: number): Bag {
  const { source, checksum, format, kernel, ramdisk } = image ?? {};
  return compact({
    image_source: source,
    ...checksumInfo(checksum, minor),
    image_disk_format: format,
    kernel,
    ramdisk,
    boot_iso: liveIso,
  });
}

/** The reverse of `imageInfo`. */
export function describeImage({ instance_info: info }: Node): Boot {
  const read = (key: string) => (typeof info[key] === "string" && info[key] !== "" ? info[key] : undefined);
  const source = read("image_source");
  if (!source) return compact({ liveIso: read("boot_iso") });
  // When Ironic converts an image it nulls this key, and records the converted file's digest and format.
  const converted = info.image_checksum === null;
  const checksum = converted ? undefined : readChecksum(read("image_os_hash_value") ?? read("image_checksum"));
  const format = converted ? undefined : read("image_disk_format");
  return { image: compact({ source, checksum, format, kernel: read("kernel"), ramdisk: read("ramdisk") }) };
}

function readChecksum(stored: string | undefined): string | undefined {
  try {
    return stored && canonicalChecksum(stored);
  } catch {
    return undefined;
  }
}

/** What tells one image from another. URLs are kept as digests. `listed` is what the list at `checksumUrl` gave. */
export type ImageIdentity = Partial<
  Record<"source" | "digest" | "checksumUrl" | "listed" | "kernel" | "ramdisk", string>
>;

export function identify({ image, liveIso }: Boot, listed?: string): ImageIdentity {
  const { source = liveIso, checksum, kernel, ramdisk } = image ?? {};
  const isList = checksum !== undefined && isUrl(checksum);
  const urls = { source, kernel, ramdisk, checksumUrl: isList ? checksum : undefined };
  const digests = mapValues(urls, (url) =>
    url === undefined || isMasked(url) ? undefined : plainDigest("image", withoutCredentials(url)),
  );
  return compact({ ...digests, digest: isList ? undefined : checksum, listed });
}

/** What either side does not know is no difference. Nor is a new file behind the same two URLs, since that is no edit. */
export function isSameImage(a: ImageIdentity, b: ImageIdentity): boolean {
  const agree = (key: keyof ImageIdentity) => !a[key] || !b[key] || a[key] === b[key];
  const samePlace = agree("source") && agree("checksumUrl");
  const [first, second] = [a, b].map(({ digest, listed }) => digest ?? listed);
  const comparable = first !== undefined && first.length === second?.length && !(samePlace && !a.digest && !b.digest);
  return agree("kernel") && agree("ramdisk") && (comparable ? first === second : samePlace);
}
