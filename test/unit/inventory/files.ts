import { mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import { readInventory, understand } from "../../../provider/inventory";
import { tempFolder } from "../../../tools/lab/process";

export const SAMPLES = [
  "hosts.csv",
  "bifrost.yaml",
  "baremetal-create.yaml",
  "install-config.yaml",
  "ironic_nodes.json",
  "baremetalhosts.yaml",
  "undercloud.json",
  "ansible.ini",
  "ansible.yaml",
  "site.yaml",
  "agent-hosts.yaml",
  "ironic-export.json",
  "devices.csv",
];

export const samplePath = (name: string) => join(__dirname, "../../fixtures/inventory", name);
export const sample = (name: string) => readFileSync(samplePath(name), "utf8");

const folder = tempFolder("inventory");
afterAll(folder.remove);

/** Writes a file whose name says nothing of its format. */
export function write(content: string | Buffer) {
  const path = join(folder.path, "hosts");
  writeFileSync(path, content);
  return path;
}

export const read = (content: string | Buffer, options = {}) => readInventory(write(content), options);

/** The message with which content is refused, without the folder. */
export function refusal(content: string | Buffer, options = {}): string {
  try {
    read(content, options);
  } catch (error) {
    return (error as Error).message.replace(`${folder.path}/`, "");
  }
  throw new Error("The file was accepted");
}

/** Reads a folder with these files, or the path `entry` in it. */
export function readTree(files: Record<string, string | { link: string }>, entry = ".", options = {}) {
  const root = mkdtempSync(join(folder.path, "tree"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    if (typeof text === "string") writeFileSync(join(root, path), text);
    else symlinkSync(text.link, join(root, path));
  }
  return readInventory(join(root, entry), options);
}

export const IMAGE = { source: "http://images.example/os.qcow2" };
export const mac = (last: number) => `52:54:00:00:00:${String(last).padStart(2, "0")}`;
export const macsOf = (host) => host.node.ports?.map(({ address }) => address);
export const warningsOf = (content: string, options = {}) => understand(write(content), options).warnings.join("\n");
