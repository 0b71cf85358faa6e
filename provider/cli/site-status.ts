import { messageOf } from "../core/runtime/errors";
import { PUBLISHED_AGENT } from "../site/agent";
import { busyAmong, credentialsOf, listNodes } from "../site/api";
import { USERNAME } from "../site/credentials";
import { freeBytes } from "../site/files";
import { endpointOf, filesUrlOf, type SiteFolder } from "../site/folder";
import { listImages } from "../site/images";
import { shouldBeUp } from "../site/lifecycle";
import { pidOf, type ServiceName } from "../site/processes";
import { oneLine, table } from "./table";

const ERASES = {
  metadata: "erases partition tables and file system signatures only; the data can be recovered (see --shred)",
  shred: "erases all of each disk, by its secure erase or by overwriting it, which can take hours",
};

export async function siteStatus(site: SiteFolder) {
  const settings = site.settings();
  const service = (name: ServiceName, url: string) => {
    const pid = pidOf(site, name);
    return { url, pid, state: pid ? "running" : shouldBeUp(site) ? "died" : "stopped" };
  };
  const ironic = { ...service("ironic", endpointOf(settings)), version: settings.ironic };
  const files = service("files", filesUrlOf(settings));
  const answer = ironic.pid ? await listNodes(site, settings).catch(messageOf) : undefined;
  if (typeof answer === "string") ironic.state = `not answering: ${oneLine(answer)}`;
  const { password: passwordFile, caCert: caFile } = credentialsOf(site);
  return {
    running: ironic.state === "running" && files.state === "running",
    folder: site.root,
    freeBytes: freeBytes(site.root),
    ironic,
    files,
    login: { username: USERNAME, passwordFile, caFile },
    agent: settings.agentSource ?? PUBLISHED_AGENT,
    erase: settings.shred ? ("shred" as const) : ("metadata" as const),
    nodes: Array.isArray(answer) ? { count: answer.length, busy: busyAmong(answer) } : undefined,
    images: listImages(site, settings),
  };
}

export function describeSite(status: Awaited<ReturnType<typeof siteStatus>>): string {
  const { ironic, files, login, nodes } = status;
  const stateOf = ({ state }: { state: string }) => (state === "died" ? "died; `site up` starts it again" : state);
  return table([
    ["Ironic", `${ironic.url}, version ${ironic.version}, ${stateOf(ironic)}`],
    ["Files", `${files.url}, ${stateOf(files)}`],
    ["Folder", `${status.folder}, ${(status.freeBytes / 2 ** 30).toFixed(1)} GiB free`],
    ["Login", `${login.username}, with the password in ${login.passwordFile}`],
    ["CA", login.caFile],
    ["Agent", status.agent],
    ["Cleaning", ERASES[status.erase]],
    ...(nodes ? [["Nodes", `${nodes.count}; busy: ${nodes.busy.join(", ") || "none"}`]] : []),
    ...status.images.map(({ source }) => ["Image", source]),
  ]);
}
