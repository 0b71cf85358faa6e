import { ProviderError } from "../runtime/errors";

const ALGORITHMS = { 32: "md5", 64: "sha256", 128: "sha512" } as const;

export interface Digest {
  algorithm: (typeof ALGORITHMS)[keyof typeof ALGORITHMS];
  hex: string;
}

/** Reads a hexadecimal digest, with or without a prefix such as "sha256:". Its length tells the algorithm. */
export function parseDigest(text: string): Digest {
  const [, named, hex] = /^(?:([a-z][a-z\d-]*):)?([\da-f]+)$/.exec(text.trim().toLowerCase()) ?? [];
  if (!hex) throw new ProviderError("is not a checksum; give a SHA-256, SHA-512 or MD5 digest in hexadecimal");
  const algorithm = ALGORITHMS[hex.length as keyof typeof ALGORITHMS];
  if (!algorithm) {
    throw new ProviderError(`has ${hex.length} digits, but SHA-256 has 64, SHA-512 128 and MD5 32; was it cut short?`);
  }
  if (named && named.replace("-", "") !== algorithm) {
    throw new ProviderError(`is labelled ${named}, but ${hex.length} digits make it ${algorithm}`);
  }
  return { algorithm, hex };
}
