import { BlockList, isIP } from "node:net";
import { ProviderError } from "../../../core/runtime/errors";
import type { Environment } from "../../../core/runtime/session";

export interface ProxyChoice {
  /** May hold credentials; `url.origin` does not. */
  url: URL;
  variable: string;
}

const unbracketed = (host: string) => host.replace(/^\[(.*)\]$/, "$1");

function inNetwork(host: string, network: string): boolean {
  const [base = "", bits] = network.split("/");
  const version = isIP(unbracketed(base));
  const length = bits === undefined ? (version === 4 ? 32 : 128) : Number(bits);
  if (!version || version !== isIP(host) || !Number.isInteger(length)) return false;
  if (length < 0 || length > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(unbracketed(base), length, family);
  return list.check(host, family);
}

function exempts(entry: string, target: URL): boolean {
  if (entry === "*") return true;
  const host = unbracketed(target.hostname).replace(/\.$/, "");
  const [, name = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (target.port || (target.protocol === "https:" ? "443" : "80"))) return false;
  if (isIP(host)) return inNetwork(host, name);
  const domain = name.replace(/^\*?\.|\.$/g, "");
  return host === domain || host.endsWith(`.${domain}`);
}

/** The proxy that the environment names for a URL, by curl's rules: lower case first, and no exemption unless listed. */
export function proxyFor(target: URL, env: Environment): ProxyChoice | undefined {
  const names = [`${target.protocol.slice(0, -1)}_proxy`, "all_proxy"].flatMap((name) => [name, name.toUpperCase()]);
  const variable = names.find((name) => env[name]);
  if (!variable) return undefined;
  const exemptions = (env.no_proxy || env.NO_PROXY || "").toLowerCase().split(/[\s,]+/);
  if (exemptions.some((entry) => entry && exempts(entry, target))) return undefined;

  const value = env[variable]?.trim() ?? "";
  const url = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new ProviderError(
      `${variable} is not the URL of an HTTP proxy. Write it like http://proxy.example:3128, or add ${target.hostname} to NO_PROXY.`,
    );
  }
  return { url, variable };
}
