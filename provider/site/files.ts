// Writes files so that a crash or a full disk leaves either the old file or the whole new one.
import { createHash } from "node:crypto";
import {
  createReadStream,
  createWriteStream,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statfsSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";

export const shortDigest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 16);
export const readIfThere = (path: string) => (existsSync(path) ? readFileSync(path, "utf8") : undefined);
export const namesIn = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);
export const remove = (path: string) => rmSync(path, { recursive: true, force: true });

export function makeFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

export function moveInto(from: string, to: string): void {
  makeFolder(dirname(to));
  renameSync(from, to);
}

export function removeAllBut(folder: string, ...kept: string[]): void {
  for (const name of namesIn(folder)) if (!kept.includes(name)) remove(join(folder, name));
}

export function writeIfChanged(path: string, text: string): void {
  if (readIfThere(path) === text) return;
  makeFolder(dirname(path));
  writeFileSync(`${path}.new`, text, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
}

export async function sha256Of(path: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash);
  return hash.digest("hex");
}

/** Streams `content` into a file, and returns its SHA-256 digest. */
export async function store(content: AsyncIterable<Buffer>, path: string): Promise<string> {
  const hash = createHash("sha256");
  async function* hashed() {
    for await (const chunk of content) {
      hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(hashed, createWriteStream(path, { mode: 0o600, flush: true }));
  return hash.digest("hex");
}

export function freeBytes(path: string): number {
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}

export const inMiB = (bytes: number) => `${Math.round(bytes / 2 ** 20)} MiB`;
