import { InventoryError } from "./errors";
import { isBifrost, readBifrost } from "./formats/bifrost";
import { isInstallConfig, readInstallConfig } from "./formats/install-config";
import { isManifest, readManifests } from "./formats/manifests";
import { isNodeList, readNodeList } from "./formats/nodes";
import { readSpreadsheet } from "./formats/spreadsheet";
import { type Host, type InventoryOptions, Roster } from "./host";
import type { Item } from "./item";
import { parseJson } from "./json";
import { findHeader } from "./sheet/table";
import { readText } from "./text";
import { parseYaml } from "./yaml";

export { InventoryError } from "./errors";
export type { Host, InventoryOptions } from "./host";
export { wrapSecrets } from "./secrets";

/** The first format that recognises a document reads it. */
const FORMATS = [
  { recognises: isInstallConfig, read: readInstallConfig },
  { recognises: isNodeList, read: readNodeList },
  { recognises: isBifrost, read: readBifrost },
];

const UNKNOWN =
  'this is no known inventory. Expected a bifrost inventory, a "nodes" list, an install-config.yaml with platform.baremetal.hosts, BareMetalHosts, or CSV with a header that names the columns Name and BMC address';

function readDocuments(documents: Item[], roster: Roster): void {
  const manifests: Item[] = [];
  for (const document of documents) {
    const format = FORMATS.find(({ recognises }) => recognises(document));
    if (format) format.read(document, roster);
    else if (isManifest(document)) manifests.push(document);
    else throw new InventoryError(document.file, document.line, UNKNOWN);
  }
  readManifests(manifests, roster);
}

/** The hosts of a file in any of the known formats, which its content tells. Passwords are plain text here. */
export function readInventory(file: string, options: InventoryOptions = {}): Host[] {
  const text = readText(file);
  const roster = new Roster(options);
  const json = parseJson(file, text);
  const header = json ? undefined : findHeader(file, text);
  if (header) readSpreadsheet(text, header, roster);
  else readDocuments(json ? [json] : parseYaml(file, text), roster);
  // An empty list would have the next `pulumi up` delete every node.
  if (roster.hosts.length === 0) throw new InventoryError(file, undefined, "the file lists no hosts");
  return roster.hosts;
}
