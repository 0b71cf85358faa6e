import { readdirSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { InventoryError } from "./errors";
import type { Item } from "./item";
import { LIMITS, spell } from "./limits";
import { parseJson } from "./syntax/json";
import { readBytes, textOf, unreadable } from "./syntax/text";
import { parseYaml } from "./syntax/yaml";

/** What a path leads to, if anything. */
export function kindAt(path: string): "file" | "folder" | undefined {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return undefined;
  }
}

export function documentsOf(file: string, text: string): Item[] {
  const json = parseJson(file, text);
  return json ? [json] : parseYaml(file, text);
}

/** The files of one inventory, which share the limits of one file. */
export class Files {
  private bytes = 0;
  private entries = 0;

  constructor(private readonly root: string) {}

  /** A folder's files and folders in order of name, without hidden ones and editors' backups. */
  list(folder: string): string[] {
    if (relative(this.root, folder).split(sep).length > LIMITS.folders)
      this.fail(`folders that are nested deeper than the limit of ${LIMITS.folders} levels`);
    let names: string[];
    try {
      names = readdirSync(folder).filter((name) => !/^\.|~$|\.(bak|orig|swp)$|^node_modules$/.test(name));
    } catch (error) {
      throw unreadable(folder, error);
    }
    this.entries += names.length;
    if (this.entries > LIMITS.files) this.fail(`more than the limit of ${spell(LIMITS.files)} files`);
    return names.sort().map((name) => join(folder, name));
  }

  /** The files in a folder, at any depth. */
  below(folder: string): string[] {
    return this.list(folder).flatMap((path) => (kindAt(path) === "folder" ? this.below(path) : path));
  }

  text(file: string): string {
    const bytes = readBytes(file);
    this.bytes += bytes.length;
    if (this.bytes > LIMITS.bytes) this.fail(`more than the limit of ${LIMITS.bytes >> 20} MiB`);
    return textOf(file, bytes);
  }

  private fail(what: string): never {
    throw new InventoryError(this.root, undefined, `the inventory has ${what}; name a smaller part of it`);
  }
}
