import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { createSecureContext } from "node:tls";
import { messageOf, ProviderError } from "../../../core/runtime/errors";
import type { Trust } from "../../../core/runtime/http";
import type { Setting, Settings } from "./settings";

function readPem(setting: Setting | undefined, what: string): string | undefined {
  if (!setting) return undefined;
  const { value, origin } = setting;
  if (value.includes("-----BEGIN")) return value;
  let content: string;
  try {
    content = readFileSync(value.replace(/^~(?=\/)/, homedir()), "utf8");
  } catch (error) {
    // Text that is too long for a path may be a key that lost its first line.
    const shown = value.length < 200 ? ` ${value}` : "";
    const { code } = error as NodeJS.ErrnoException;
    throw new ProviderError(`Cannot read the ${what}${shown} (from ${origin}): ${code}. Give a file's path, or PEM.`);
  }
  if (!content.includes("-----BEGIN"))
    throw new ProviderError(
      `The ${what} ${value} (from ${origin}) is not PEM. Give a file that has a "-----BEGIN" line.`,
    );
  return content;
}

/** A CA outranks an `insecure` that comes from a weaker source, such as a shell that is set up for a lab. */
function isInsecure(settings: Settings): boolean {
  const ca = settings.get("cacert");
  const asked = ["insecure", "verify"].flatMap((key) => {
    const rank = settings.get(key)?.rank;
    return rank === undefined ? [] : { key, rank };
  });
  const strongest = Math.min(ca?.rank ?? Infinity, ...asked.map(({ rank }) => rank));
  return asked.some(({ key, rank }) => rank === strongest && settings.flag(key) === (key === "insecure"));
}

/** Whom to trust, and which certificate to present, on the links to Ironic and Keystone. */
export function readTrust(settings: Settings): Trust {
  const rejectUnauthorized = !isInsecure(settings);
  const ca = rejectUnauthorized ? readPem(settings.get("cacert"), "CA certificate") : undefined;
  const cert = readPem(settings.get("cert"), "client certificate");
  // The key may share the certificate's file.
  const key = cert && (readPem(settings.get("key"), "client key") ?? cert);
  if (!ca && !cert) return { rejectUnauthorized };
  try {
    return { rejectUnauthorized, secureContext: createSecureContext({ ca, cert, key }) };
  } catch (error) {
    throw new ProviderError(
      `The client certificate (from ${settings.origins("cert", "key")}) cannot be used: ${messageOf(error)}. It needs its own unencrypted key in baremetal:ironicClientKey.`,
    );
  }
}
