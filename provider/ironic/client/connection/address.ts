import { unescape as decode } from "node:querystring";
import { ProviderError } from "../../../core/runtime/errors";
import type { Setting } from "./settings";

/** Where a service is, and which setting says so. */
export interface Address {
  /** Without credentials, API version or a slash at the end. */
  base: string;
  origin: string;
  /** What the URL held before its `@`. */
  credentials?: { username: string; password: string };
}

export function parseAddress(
  { value, origin }: Pick<Setting, "value" | "origin">,
  service: "Ironic" | "Keystone",
): Address {
  const url = URL.parse(value.trim());
  if (!url || !/^https?:$/.test(url.protocol) || url.search || url.hash) {
    const example = service === "Ironic" ? "https://ironic.example:6385" : "https://keystone.example:5000/v3";
    const shown = JSON.stringify(value.replace(/^([a-z]+:\/\/)?.*@/is, "$1"));
    throw new ProviderError(
      `${service}'s address ${shown} (from ${origin}) is not a plain HTTP URL. Write it like ${example}, with an IPv6 address in brackets.`,
    );
  }
  const version = service === "Ironic" ? /\/v1$/ : /\/v(3|2\.0)$/;
  const path = url.pathname.replace(/\/+$/, "").replace(version, "");
  const credentials = url.username ? { username: decode(url.username), password: decode(url.password) } : undefined;
  return { base: url.origin + path, origin, credentials };
}
