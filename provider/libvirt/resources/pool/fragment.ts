// Whether a pool's `extraXml` has the effect that it asks for.

import { Refusal } from "../../../core/runtime/errors";
import { parseFragment } from "../../client/extra-xml";
import { auditFragments } from "../../client/fragment/audit";
import type { WriteHost } from "../../client/host";
import type { Ref } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { probe } from "../storage/probe";

const INACTIVE_XML = 1;
const VALIDATE = 1;
const COMMANDS = { mode: "chmod", owner: "chown", group: "chgrp" };

/** Throws unless libvirt kept the fragment of the definition `sent` whole. Returns how it respelt it. */
export async function audit(host: WriteHost, pool: Ref, sent: Xml, text: string): Promise<string[]> {
  const stored = Xml.parse(await host.call("poolXml", pool, INACTIVE_XML));
  const merged = { input: "extraXml", stored, fragment: parseFragment("pool", text) };
  return auditFragments([merged], { spellings: [] }, () => host.call("poolDefine", String(sent), VALIDATE));
}

/** libvirt stores any permissions, but gives them only to a folder that it makes. */
export async function assertPermissions(host: WriteHost, xml: Xml, text: string): Promise<void> {
  const [wanted, folder] = [parseFragment("pool", text).find("target/permissions"), xml.get("target/path")];
  if (!wanted || !folder || xml.get("@type") !== "dir") return;
  const seen = await probe(host, folder, (pool) => host.call("poolXml", pool, 0));
  const actual = seen && Xml.parse(seen).find("target/permissions");
  if (!actual) return;
  const mends = Object.entries(COMMANDS).flatMap(([key, command]) => {
    // An id of -1 stands for any.
    const value = wanted.get(key)?.trim() ?? "-1";
    return value === "-1" || Number(value) === Number(actual.get(key)) ? [] : `\`${command} ${value}\``;
  });
  if (mends.length === 0) return;
  throw new Refusal(
    `libvirt cannot change the permissions of the folder ${folder}, which exists. On the host, run ${mends.join(" and ")} on it, and then run again.`,
  );
}
