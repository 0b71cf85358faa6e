// libvirt names the file of a guest's UEFI variables after the domain, and leaves it under that name at a rename.
import { posix } from "node:path";
import type { Host } from "../../client/host";
import { ignore } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import type { Xml } from "../../client/xml";
import { allDomains } from "./all";
import type { Definition } from "./found";
import { isUefi } from "./xml/firmware";

/** From this version of `defaults` on, the file of UEFI variables is named after the domain's UUID. */
const SINCE = 3;

const pathOf = (xml: Xml) => xml.get("os/nvram")?.trim() || undefined;

/** Gives a definition that has just become UEFI a file whose name no other domain can have, now or after a rename. */
export async function giveOwnNvram(host: Host, { xml, notes }: Definition, before: Xml): Promise<void> {
  if ((notes.defaults ?? 0) < SINCE || isUefi(before) || !isUefi(xml) || xml.find("os/nvram")) return;
  // Only QEMU's command line tells the folder and the format that this host would choose.
  const bare = xml.clone().drop("devices", "metadata", "uuid").put("name", "probe");
  const commandLine = await host.call("domainCommandLine", "qemu-argv", String(bare), 0).catch(ignore());
  const [, folder, extension] = /(?:"filename":"|file=)(\/[^",]*)\/probe_VARS\.(\w+)/.exec(commandLine ?? "") ?? [];
  if (!folder) return;
  const nvram = xml.ensure("os/nvram").set({ format: extension === "qcow2" ? extension : undefined });
  nvram.text = `${folder}/${xml.get("uuid")}_VARS.${extension}`;
}

/** Another domain that keeps its UEFI variables in the same file. */
export async function nvramSharer(host: Host, { uuid, xml }: Ref & { xml: Xml }): Promise<Ref | undefined> {
  if (!isUefi(xml)) return undefined;
  const fileOf = (one: Xml) => posix.basename(pathOf(one) ?? `${one.get("name")}_VARS.fd`);
  const isSame = (other: Xml) =>
    pathOf(xml) && pathOf(other) ? pathOf(xml) === pathOf(other) : isUefi(other) && fileOf(xml) === fileOf(other);
  const views = await allDomains(host, fileOf(xml).replace(/_VARS\.\w+$/, ""));
  return views.find((view) => view.domain.uuid !== uuid && isSame(view.xml))?.domain;
}
