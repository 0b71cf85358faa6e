// The folder that holds all of a site, and the settings that it remembers.
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { createServer, isIPv6, type Server } from "node:net";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { z } from "zod";
import { messageOf, ProviderError } from "../core/runtime/errors";
import { freeBytes, inMiB, makeFolder, namesIn, readIfThere, shortDigest, writeIfChanged } from "./files";

const MARKER = ".pulumi-baremetal-site";
/** Ironic's database and logs need this much, whatever else is written. */
const RESERVE_BYTES = 64 * 2 ** 20;

const settingsSchema = z.looseObject({
  format: z.literal(1),
  address: z.string(),
  port: z.number(),
  httpPort: z.number(),
  shred: z.boolean(),
  /** The folder or URL that `--agent` gave. Without one, the site follows OpenStack's build for its Ironic. */
  agentSource: z.string().optional(),
  /** The names of the folders in use under agent/, python/ and database/. */
  agent: z.string(),
  python: z.string(),
  ironic: z.string(),
});

export type Settings = z.output<typeof settingsSchema>;
export type Addresses = Pick<Settings, "address" | "port" | "httpPort">;
export type Progress = (text: string) => void;

export const hostPort = (address: string, port: number) => `${isIPv6(address) ? `[${address}]` : address}:${port}`;
export const endpointOf = ({ address, port }: Addresses) => `https://${hostPort(address, port)}`;
export const filesUrlOf = ({ address, httpPort }: Addresses) => `http://${hostPort(address, httpPort)}`;

export const defaultFolder = () =>
  join(process.env.XDG_DATA_HOME || join(homedir(), ".local/share"), "pulumi-baremetal/site");

export class SiteFolder {
  readonly root: string;

  constructor(given: string) {
    this.root = existsSync(given) ? realpathSync(given) : resolve(given);
    if (!existsSync(this.root)) return;
    const stats = statSync(this.root);
    if (!stats.isDirectory()) throw new ProviderError(`${this.root} is not a folder. Give a folder with --dir.`);
    if (stats.uid !== process.getuid?.()) {
      throw new ProviderError(`${this.root} belongs to another user. Run the command as its owner, or give --dir.`);
    }
  }

  /** Makes the folder, or takes over an empty one. */
  static claim(given: string): SiteFolder {
    const { root } = new SiteFolder(given);
    // Ironic reads these characters as syntax in its lists, variables and URLs.
    const [character] = /[,#?%$"'\\\p{Cc}]|\s$/u.exec(root) ?? [];
    if (character) {
      throw new ProviderError(`Ironic cannot use a path that has ${JSON.stringify(character)}. Give another --dir.`);
    }
    const names = namesIn(root).filter((name) => !["lost+found", "local.conf"].includes(name));
    if (names.length > 0 && !names.includes(MARKER)) {
      throw new ProviderError(`${root} holds other files, and no site. Give a new or empty folder with --dir.`);
    }
    if (statSync(makeFolder(root)).mode & 0o077) chmodSync(root, 0o700);
    if (names.length === 0) writeFileSync(join(root, MARKER), "");
    return new SiteFolder(root);
  }

  path(...names: string[]): string {
    return join(this.root, ...names);
  }

  /** A new folder for something that is moved into place once it is whole. `site up` removes what is left here. */
  stage(): string {
    return mkdtempSync(join(makeFolder(this.path("staging")), "new-"));
  }

  /** `undefined` until the first `site up` has installed everything. */
  savedSettings(): Settings | undefined {
    const text = readIfThere(this.path("site.json"));
    try {
      return text === undefined ? undefined : settingsSchema.parse(JSON.parse(text));
    } catch {
      throw new ProviderError(
        `${this.path("site.json")} is damaged, or was written by a later pulumi-baremetal. Upgrade the package, or delete that file and run \`site up\` with all its flags, which keeps the nodes.`,
      );
    }
  }

  settings(): Settings {
    const settings = this.savedSettings();
    if (settings) return settings;
    throw new ProviderError(
      `There is no site in ${this.root}. Start one with \`pulumi-baremetal site up --address IP\`, or give its folder with --dir.`,
    );
  }

  save(settings: Settings): void {
    writeIfChanged(this.path("site.json"), `${JSON.stringify(settingsSchema.parse(settings), undefined, 2)}\n`);
  }

  /** The kernel frees an abstract socket when its holder dies, so no lock is ever stale. `undefined` if it is held. */
  tryLock(purpose: "change" | "foreground"): Promise<Server | undefined> {
    const server = createServer().listen(`\0pulumi-baremetal-site-${purpose}-${shortDigest(this.root)}`);
    return once(server, "listening").then(
      () => server,
      () => undefined,
    );
  }

  async exclusively<T>(work: () => Promise<T>): Promise<T> {
    const lock = await this.tryLock("change");
    if (!lock) {
      throw new ProviderError(
        `Another \`site up\` or \`site down\` is running in ${this.root}. Wait for it to end. A second site needs a folder of its own, given with --dir.`,
      );
    }
    try {
      return await work();
    } finally {
      lock.close();
    }
  }
}

const diskFull = (folder: string, detail: string) =>
  new ProviderError(`The disk that holds ${folder} is full: ${detail}. Free some space, and run the command again.`);

/** Refuses a write that would fill the disk under a running Ironic. */
export function requireSpace(folder: string, what: string, bytes = 0): void {
  const [free, needed] = [freeBytes(folder), bytes + RESERVE_BYTES];
  if (free < needed) throw diskFull(folder, `${what} needs ${inMiB(needed)}, and ${inMiB(free)} are free`);
}

/** Node, uv and SQLite each have their own words for a full disk. */
export function namingFullDisk(folder: string, error: unknown): unknown {
  const isFull = /ENOSPC|EDQUOT|no space left|quota exceeded|database or disk is full/i.test(messageOf(error));
  return isFull ? diskFull(folder, "a write failed") : error;
}
