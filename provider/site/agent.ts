// The kernel and ramdisk of Ironic's agent, and the EFI system partition (ESP) that boots them under UEFI.
import { createReadStream, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, ProviderError } from "../core/runtime/errors";
import { type Answer, readStart, request } from "../core/runtime/http";
import { Session } from "../core/runtime/session";
import { inMiB, moveInto, namesIn, readIfThere, sha256Of, shortDigest, store } from "./files";
import { type Progress, requireSpace, type SiteFolder } from "./folder";
import { AGENT_FILES } from "./ironic-config";
import { grubMkimage, run } from "./programs";

/** OpenStack's build for the release of the pinned Ironic. */
export const PUBLISHED_AGENT =
  "https://tarballs.opendev.org/openstack/ironic-python-agent/dib/files/ipa-debian-stable-2026.2";

const ENDINGS = { kernel: [".kernel"], initramfs: [".initramfs", ".initrd"], esp: [".esp"] };
const REPORT_MS = 5000;

type Kind = keyof typeof AGENT_FILES;

/** One file of the agent, on this host or on a server. */
interface Part {
  kind: Kind;
  location: string;
  sha256: string;
}

export const isUrl = (source: string) => /^https?:\/\//i.test(source);

/** `--agent` as the site remembers it: an absolute folder, or a URL without the ending of either file. */
export const agentSourceOf = (given: string) =>
  isUrl(given) ? given.replace(/\.(kernel|initramfs)$/, "") : resolve(given);

export const agentFolder = (site: SiteFolder, id: string) => site.path("agent", id);

const cannotDownload = (url: string, reason: string) =>
  new ProviderError(
    `Could not download ${url}: ${reason}. Run the command again, or give the agent's kernel and ramdisk with --agent FOLDER.`,
  );

async function download(url: string): Promise<Answer> {
  const options = { signal: new AbortController().signal, silenceMs: 60_000, followRedirects: true };
  const answer = await request(new URL(url), new Session(), options).catch((error) => {
    throw cannotDownload(url, messageOf(error));
  });
  if (answer.status === 200) return answer;
  await answer.close();
  throw cannotDownload(url, `the server answered ${answer.status}`);
}

function digestIn(text: string, where: string): string {
  const [digest] = /\b[\da-f]{64}\b/i.exec(text) ?? [];
  if (!digest)
    throw new ProviderError(
      `${where} holds no SHA-256 digest, so the agent's file cannot be checked. Correct that checksum file, or give another --agent.`,
    );
  return digest.toLowerCase();
}

async function partAt(base: string, kind: Kind): Promise<Part> {
  const location = `${base}.${kind}`;
  const answer = await download(`${location}.sha256`);
  const { text } = await readStart(answer.body, 4096).finally(answer.close);
  return { kind, location, sha256: digestIn(text, `${location}.sha256`) };
}

async function partIn(folder: string, kind: Kind): Promise<Part[]> {
  const names = namesIn(folder).filter((name) => ENDINGS[kind].some((ending) => name.endsWith(ending)));
  const [name] = names;
  if (!name && kind === "esp") return [];
  if (!name || names.length > 1) {
    throw new ProviderError(
      `--agent needs a folder with one file that ends in ${ENDINGS[kind].join(" or ")}. ${folder} has ${names.join(" and ") || "none"}.`,
    );
  }
  const location = join(folder, name);
  if (statSync(location).size === 0)
    throw new ProviderError(`${location} is empty. Replace that file, or give another --agent.`);
  const [sha256, listed] = [await sha256Of(location), readIfThere(`${location}.sha256`)];
  if (listed !== undefined) checkDigest({ kind, location, sha256: digestIn(listed, `${location}.sha256`) }, sha256);
  return [{ kind, location, sha256 }];
}

function checkDigest({ location, sha256 }: Part, found: string): void {
  if (found === sha256) return;
  throw new ProviderError(
    `${location} has the SHA-256 digest ${found}, but should have ${sha256}, so it was not used. It is damaged, or was replaced while it was read. Run the command again, or give another --agent.`,
  );
}

export interface Agent {
  /** Changes with the content of any part. */
  id: string;
  parts: Part[];
}

/** Finds the agent's files and their digests. It copies nothing yet. */
export async function findAgent(source: string): Promise<Agent> {
  const parts: Part[] = [];
  if (isUrl(source)) {
    parts.push(await partAt(source, "kernel"), await partAt(source, "initramfs"));
  } else if (statSync(source, { throwIfNoEntry: false })?.isDirectory()) {
    for (const kind of ["kernel", "initramfs", "esp"] as const) parts.push(...(await partIn(source, kind)));
  } else {
    throw new ProviderError(`There is no folder ${source}. Give --agent a folder, or an http or https URL.`);
  }
  return { id: shortDigest(parts.map(({ sha256 }) => sha256).join()), parts };
}

export const lacksEsp = ({ parts }: Agent) => !parts.some(({ kind }) => kind === "esp");

async function* contentOf({ location }: Part, site: SiteFolder, progress: Progress): AsyncIterable<Buffer> {
  if (!isUrl(location)) {
    requireSpace(site.root, location, statSync(location).size);
    return yield* createReadStream(location);
  }
  progress(`Downloading ${location}`);
  const { body, length, close } = await download(location);
  let bytes = 0;
  const report = setInterval(() => progress(`  ${inMiB(bytes)}${length ? ` of ${inMiB(length)}` : ""}`), REPORT_MS);
  try {
    requireSpace(site.root, location, length);
    for await (const chunk of body) {
      bytes += chunk.length;
      yield chunk;
    }
  } catch (error) {
    throw error instanceof ProviderError ? error : cannotDownload(location, messageOf(error));
  } finally {
    clearInterval(report);
    await close();
  }
}

/** Its GRUB reads no file system but a CD's, so it cannot take a deployed disk for Ironic's ISO. */
async function makeEsp(path: string, scratch: string): Promise<void> {
  writeFileSync(join(scratch, "early.cfg"), "search --file --set=root /initrd\nset prefix=($root)/boot/grub\n");
  const inScratch = (program: string, ...args: string[]) => run(program, args, { cwd: scratch });
  const modules = ["iso9660", "search", "configfile", "normal", "linux", "all_video"];
  const flags = ["--format=x86_64-efi", "--prefix=/boot/grub", "--config=early.cfg", "--output=grub.efi"];
  await inScratch(grubMkimage() ?? "grub-mkimage", ...flags, ...modules);
  await inScratch("mformat", "-i", "esp", "-C", "-T", "8192", "-h", "2", "-s", "32", "::");
  await inScratch("mmd", "-i", "esp", "::EFI", "::EFI/BOOT");
  await inScratch("mcopy", "-i", "esp", "grub.efi", "::EFI/BOOT/BOOTX64.EFI");
  await store(createReadStream(join(scratch, "esp")), path);
}

export async function installAgent(site: SiteFolder, agent: Agent, progress: Progress): Promise<void> {
  progress("Installing the agent's kernel and ramdisk");
  const folder = site.stage();
  for (const part of agent.parts) {
    checkDigest(part, await store(contentOf(part, site, progress), join(folder, AGENT_FILES[part.kind])));
  }
  if (lacksEsp(agent)) await makeEsp(join(folder, AGENT_FILES.esp), site.stage());
  moveInto(folder, agentFolder(site, agent.id));
}
