import { dirname } from "node:path";
import { Groups } from "./ansible/groups";
import { addAnsibleHosts } from "./ansible/hosts";
import { isIni, readIni } from "./ansible/ini";
import { isAnsibleYaml, readAnsibleYaml } from "./ansible/yaml";
import { InventoryError } from "./errors";
import { documentsOf, Files, kindAt } from "./folder";
import { isBifrost, readBifrost } from "./formats/bifrost";
import { isInstallConfig, isInstallConfigWithoutHosts, readInstallConfig } from "./formats/install-config";
import { isNodeList, readNodeList } from "./formats/nodes";
import type { Host } from "./host";
import type { Item } from "./item";
import { manifestsIn } from "./kubernetes/folder";
import { isManifest, readManifests } from "./kubernetes/manifests";
import type { InventoryOptions } from "./options";
import { isHostList, readHostList } from "./records/maps";
import { Roster } from "./roster";
import { readSpreadsheet, readWorkbookHosts } from "./sheet/spreadsheet";
import { checkHeaderless, findHeader } from "./sheet/table";
import { isZip } from "./sheet/workbook";
import { parseJson } from "./syntax/json";
import { isVault, readBytes, textOf } from "./syntax/text";
import { parseYaml } from "./syntax/yaml";

export { bmcOf } from "./bmc-identity";
export { InventoryError } from "./errors";
export type { Host } from "./host";
export type { InventoryOptions, Meaning } from "./options";
export { withSecrets } from "./secrets";
export { Unreadable } from "./unreadable";

/** The first format that recognises a document reads it. */
const FORMATS = [
  { recognises: isInstallConfig, read: readInstallConfig },
  { recognises: isNodeList, read: readNodeList },
  { recognises: isBifrost, read: readBifrost },
];

const UNKNOWN =
  "this is no known inventory, and names no BMC. Expected a sheet whose header has Name and BMC address; a list of nodes of bifrost, Ironic, TripleO or NetBox; an Ansible inventory; install-config.yaml or agent-config.yaml with hosts; or BareMetalHosts, a SiteConfig or a ClusterInstance";

function whyUnknown(document: Item): string {
  if (isInstallConfigWithoutHosts(document))
    return "this install-config has no platform.baremetal.hosts; if the hosts are in agent-config.yaml, load that";
  const isPlaybook =
    document.isList && document.list().some((play) => play.isMap && play.peek("tasks", "roles").isList);
  return isPlaybook ? "this is an Ansible playbook; load the inventory that it runs against" : UNKNOWN;
}

function readDocuments(file: string, documents: Item[], roster: Roster): void {
  const manifests: Item[] = [];
  const groups = new Groups();
  for (const document of documents) {
    const format = FORMATS.find(({ recognises }) => recognises(document));
    if (format) format.read(document, roster);
    else if (isManifest(document)) manifests.push(document);
    else if (isAnsibleYaml(document)) readAnsibleYaml(document, groups);
    else if (isHostList(document, roster)) readHostList(document, roster);
    else throw new InventoryError(file, document.line, whyUnknown(document));
  }
  if (groups.hosts.size > 0) addAnsibleHosts(groups, dirname(file), new Files(file), roster);
  readManifests(manifests, roster);
}

function readFile(file: string, roster: Roster): void {
  const bytes = readBytes(file);
  if (isZip(bytes)) {
    readWorkbookHosts(file, bytes, roster);
    return;
  }
  const text = textOf(file, bytes);
  if (isVault(text)) throw new InventoryError(file, 1, "decrypt this with ansible-vault first");
  const json = parseJson(file, text);
  if (!json && isIni(text)) {
    const groups = new Groups();
    readIni(file, text, groups);
    addAnsibleHosts(groups, dirname(file), new Files(file), roster);
    return;
  }
  const header = json ? undefined : findHeader(file, text, roster.vocabulary, "text");
  if (!json && !header) checkHeaderless(file, text);
  if (header) readSpreadsheet(text, header, roster);
  else readDocuments(file, json ? [json] : parseYaml(file, text), roster);
}

/** A folder of manifests, or of the files of one Ansible inventory. */
function readFolder(folder: string, roster: Roster): void {
  const manifests = manifestsIn(folder, new Files(folder), roster);
  if (manifests) {
    readManifests(manifests, roster);
    return;
  }
  const [files, groups] = [new Files(folder), new Groups()];
  for (const file of files
    .list(folder)
    .filter((path) => kindAt(path) === "file" && /\/[^./]*$|\.(ini|ya?ml|json)$/.test(path))) {
    const text = files.text(file);
    if (isIni(text)) readIni(file, text, groups);
    else if (/^\s*"?(hosts|children)"?\s*:/m.test(text))
      for (const document of documentsOf(file, text).filter(isAnsibleYaml)) readAnsibleYaml(document, groups);
  }
  if (groups.hosts.size === 0) {
    throw new InventoryError(
      folder,
      undefined,
      "this folder has neither manifests of hosts nor an Ansible inventory; name a file in it",
    );
  }
  addAnsibleHosts(groups, folder, files, roster);
}

/** The hosts of a file or folder in any of the known formats, which its content tells. Passwords are plain text here. */
export function understand(path: string, options: InventoryOptions = {}): { hosts: Host[]; warnings: string[] } {
  const roster = new Roster(path, options);
  if (kindAt(path) === "folder") readFolder(path, roster);
  else readFile(path, roster);
  return roster.finish();
}

export const readInventory = (path: string, options?: InventoryOptions) => understand(path, options).hosts;
