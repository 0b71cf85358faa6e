// Between the inputs and a pool's XML.

import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../../core/runtime/errors";
import { compact } from "../../../core/runtime/values";
import { isUuid } from "../../client/fields";
import { type Applied, apply, retract } from "../../client/fragment/applied";
import { Xml } from "../../client/xml";
import { notedOr } from "../migrations";
import type { FoundPool } from "../storage/pools";
import type { PoolChange, PoolInputs } from "./inputs";

type Source = NonNullable<PoolInputs["source"]>;

export function readSource(pool: Xml): Source | undefined {
  const xml = pool.find("source");
  if (!xml || pool.get("@type") === "dir") return undefined;
  const [username, secret] = [xml.get("auth@username"), xml.get("auth/secret@uuid") ?? xml.get("auth/secret@usage")];
  return compact({
    name: xml.get("name"),
    hosts: xml.all("host").map((host) => compact({ name: host.get("@name") ?? "", port: host.number("@port") })),
    dir: xml.get("dir@path"),
    devices: xml.all("device").map((device) => device.get("@path") ?? ""),
    format: xml.get("format@type"),
    auth: username && secret ? { username, secret } : undefined,
  }) as Source;
}

function elementsOf(type: string | undefined, { name, hosts = [], dir, devices = [], format, auth }: Source) {
  const secret = auth && Xml.of("secret", { [isUuid(auth.secret) ? "uuid" : "usage"]: auth.secret });
  return {
    name: ["name", name && Xml.of("name", {}, name)],
    hosts: ["host", ...hosts.map((host) => Xml.of("host", host))],
    dir: ["dir", dir && Xml.of("dir", { path: dir })],
    devices: ["device", ...devices.map((path) => Xml.of("device", { path }))],
    format: ["format", format && Xml.of("format", { type: format })],
    auth: ["auth", auth && Xml.of("auth", { type: type === "rbd" ? "ceph" : "chap", username: auth.username }, secret)],
  } satisfies Record<keyof Source, [string, ...unknown[]]>;
}

export const skeleton = ({ name, type = "dir" }: PoolInputs, uuid: string) =>
  Xml.of("pool", { type }).put("name", name).put("uuid", uuid);

export interface Draft {
  xml: Xml;
  /** The fragment that was merged before, and the one that is now. They differ if libvirt has yet to see that. */
  earlier?: Applied;
  fragment?: Applied;
}

/** The definition with the inputs applied. What the program never declared stays. */
export function draft(
  current: Pick<FoundPool, "xml" | "record">,
  { inputs, written }: Pick<PoolChange, "inputs" | "written">,
): Draft {
  const xml = current.xml.clone();
  const managed = (inputs.extraXml ?? written.extraXml) !== undefined;
  const earlier = managed ? notedOr(current.record?.notes.fragment, written.extraXml) : undefined;
  retract(xml, inputs.extraXml, earlier);
  if (inputs.path) xml.put("target/path", inputs.path);
  const [wanted, has] = [inputs.source ?? {}, readSource(xml) ?? {}];
  for (const [key, [element, ...content]] of Object.entries(elementsOf(xml.get("@type"), wanted))) {
    const [want, had, is] = [wanted, written.source, has].map((source) =>
      JSON.stringify(source?.[key as keyof Source]),
    );
    if ((want ?? had) === undefined || want === is) continue;
    const source = xml.ensure("source").drop(element);
    for (const one of content) if (one) source.append(one);
  }
  const typed = declaredIn(xml, inputs);
  const fragment = inputs.extraXml ? apply(xml, inputs.extraXml, earlier) : undefined;
  const [overridden] = declaredIn(xml, inputs).find((entry, index) => !isDeepStrictEqual(entry, typed[index])) ?? [];
  if (overridden)
    throw new Refusal(`extraXml contradicts \`${overridden}\`. Set that value in only one of the two places.`);
  return { xml, earlier, fragment };
}

/** What the definition has for each typed input that is given. A fragment that changed any would never settle. */
function declaredIn(xml: Xml, { path, source = {} }: PoolInputs): [string, unknown][] {
  const keys = Object.keys(source) as (keyof Source)[];
  const defined = readSource(xml);
  return [
    ["path", path && xml.get("target/path")],
    ...keys.map((key): [string, unknown] => [`source.${key}`, defined?.[key]]),
  ];
}

/** Which storage the pool stands for, as opposed to how it is reached. */
export function placeIn(xml: Xml): Record<string, string | undefined> {
  const { name, dir, hosts, devices } = readSource(xml) ?? {};
  const type = xml.get("@type") ?? "";
  return {
    path: xml.get("target/path"),
    "source name": name,
    export: dir && `${hosts?.[0]?.name}:${dir}`,
    device: ["logical", "zfs"].includes(type) ? undefined : devices?.join(", ") || undefined,
  };
}
