import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll } from "vitest";
import { readInventory } from "../../../provider/inventory";
import { tempFolder } from "../../../tools/lab/process";

export const SAMPLES = [
  "hosts.csv",
  "bifrost.yaml",
  "baremetal-create.yaml",
  "install-config.yaml",
  "ironic_nodes.json",
  "baremetalhosts.yaml",
];

export const samplePath = (name: string) => join(__dirname, "../../fixtures/inventory", name);
export const sample = (name: string) => readFileSync(samplePath(name), "utf8");

const folder = tempFolder("inventory");
afterAll(folder.remove);

/** Reads content from a file whose name says nothing of its format. */
export function read(content: string | Buffer, options = {}) {
  const path = join(folder.path, "hosts");
  writeFileSync(path, content);
  return readInventory(path, options);
}

/** The message with which content is refused, without the folder. */
export function refusal(content: string | Buffer): string {
  try {
    read(content);
  } catch (error) {
    return (error as Error).message.replace(`${folder.path}/`, "");
  }
  throw new Error("The file was accepted");
}
