import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer, type Server } from "node:net";
import { dirname, join, resolve } from "node:path";
import { CACHE, CACHE_BIN } from "./paths";
import { run, start, until, which } from "./process";

const HOUR = 3_600_000;

export const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 16);

// Standard output is kept for what a command was asked to print.
export const say = (message: string) => process.stderr.write(`lab: ${message}\n`);

/** Runs `work` in one process at a time. The lock is an abstract socket, which the kernel frees if its holder dies. */
export async function exclusively<T>(name: string, work: () => Promise<T>): Promise<T> {
  const take = () =>
    new Promise<Server | undefined>((resolve) => {
      const server = createServer().once("error", () => resolve(undefined));
      server.listen(`\0pulumi-baremetal-lab-${digest(name)}`, () => resolve(server));
    });
  const lock = await until(`another process to finish with ${name}`, take, HOUR);
  try {
    return await work();
  } finally {
    lock.close();
  }
}

/** Calls `make` unless `path` was already made, to its end, for this `version`. Returns `path`. */
export async function ensureMade(path: string, version: string, make: () => Promise<unknown>): Promise<string> {
  const stamp = `${path}.version`;
  const made = () => existsSync(path) && existsSync(stamp) && readFileSync(stamp, "utf8") === version;
  if (made()) return path;
  await exclusively(path, async () => {
    if (made()) return;
    mkdirSync(dirname(path), { recursive: true });
    await make();
    writeFileSync(stamp, version);
  });
  return path;
}

async function missingPackages(packages: string[]): Promise<string[]> {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: dpkg's own format
  const format = "--showformat=${Package} ${db:Status-Status}\n";
  const lines = (await start("dpkg-query", ["--show", format, ...packages]).done).stdout.split("\n");
  return packages.filter((name) => !lines.includes(`${name} installed`));
}

/** Unlike the lab's other processes, apt is left to finish after Ctrl-C: killing dpkg would damage the user's system. */
async function aptGet(root: boolean, ...args: string[]) {
  const command = ["DEBIAN_FRONTEND=noninteractive", "apt-get", "-o", "DPkg::Lock::Timeout=600", ...args];
  const logPath = join(CACHE, "apt.log");
  mkdirSync(CACHE, { recursive: true });
  const log = openSync(logPath, "w");
  const apt = spawn("env", root ? command : ["sudo", "-n", "env", ...command], {
    detached: true,
    stdio: ["ignore", log, log],
  });
  closeSync(log);
  const [code] = await once(apt, "exit");
  if (code !== 0) throw new Error(`apt-get ${args.join(" ")} failed:\n${readFileSync(logPath, "utf8").slice(-3000)}`);
}

/** Installs system packages as root, or through a sudo that asks no password. Otherwise throws the command to run. */
export async function ensureDebianPackages(packages: string[]): Promise<void> {
  if (!which("dpkg-query")) {
    throw new Error(`Install your system's equivalent of these Debian packages: ${packages.join(" ")}`);
  }
  if ((await missingPackages(packages)).length === 0) return;
  await exclusively("apt", async () => {
    const missing = await missingPackages(packages);
    if (missing.length === 0) return;
    const install = ["install", "-y", "--no-install-recommends", ...missing];
    const root = process.getuid?.() === 0;
    if (!root && !(which("sudo") && (await start("sudo", ["-n", "true"]).done).code === 0)) {
      throw new Error(`The lab needs system packages. Install them with:\n\n  sudo apt-get ${install.join(" ")}\n`);
    }
    say(`installing ${missing.join(", ")}`);
    // One broken source fails the update, though the packages may well come from another.
    await aptGet(root, "update").catch((error) => say(error.message));
    await aptGet(root, ...install);
  });
}

/** Installs the Debian package of each program that is not on PATH, so other systems need only have the programs. */
export async function ensurePrograms(packageOf: Record<string, string>): Promise<void> {
  const missing = Object.entries(packageOf).filter(([program]) => !which(program));
  if (missing.length > 0) await ensureDebianPackages([...new Set(missing.map(([, name]) => name))]);
}

export async function ensureUv(): Promise<string> {
  const installed = which("uv");
  if (installed) return installed;
  const venv = join(CACHE, "uv");
  await ensureMade(venv, "uv", async () => {
    await ensurePrograms({ python3: "python3" });
    if ((await start("python3", ["-c", "import ensurepip"]).done).code !== 0) {
      await ensureDebianPackages(["python3-venv"]);
    }
    await run("python3", ["-m", "venv", venv]);
    await run(join(venv, "bin/pip"), ["install", "--quiet", "uv"]);
  });
  return join(venv, "bin/uv");
}

/** A Python virtual environment in the cache, holding `requirements`. Returns its `bin` folder. */
export async function ensureVenv(name: string, requirements: string[]): Promise<string> {
  const venv = join(CACHE, name);
  await ensureMade(venv, requirements.join(" "), async () => {
    const uv = await ensureUv();
    say(`installing ${requirements.join(", ")}`);
    await run(uv, ["venv", "--allow-existing", "--python", which("python3") ?? "3", venv]);
    await run(uv, ["pip", "install", "--python", join(venv, "bin/python"), ...requirements]);
  });
  return join(venv, "bin");
}

/** Installs the Python package in the folder `source`, without its dependencies, into `target`, for PYTHONPATH. */
export async function installPythonPackage(source: string, target: string): Promise<void> {
  await run(await ensureUv(), ["pip", "install", "--no-deps", "--target", target, source]);
}

interface GoSource {
  /** The folder whose go.mod pins the package: one under tools/lab/go, or an absolute path. */
  module: string;
  package: string;
  ldflags?: string;
  tags?: string;
}

export interface GoProgram extends GoSource {
  /** The name of the executable. */
  name: string;
  /** It is built again when this changes. */
  version: string;
}

/** Go 1.21 and later fetch the toolchain that a go.mod asks for, so that is all that has to be installed. */
async function findGo(): Promise<string> {
  const path = which("go") ?? "/usr/local/go/bin/go";
  const version = existsSync(path) ? (await run(path, ["version"], { cwd: "/" })).trim() : "none";
  if (Number(/go1\.(\d+)/.exec(version)?.[1]) >= 21) return path;
  throw new Error(
    `The lab builds Pulumi's programs from source, which takes Go 1.21 or later (found: ${version}).\n` +
      "Install Go (https://go.dev/doc/install) or Pulumi itself (https://www.pulumi.com/docs/install/).",
  );
}

/** Runs Go, at a low priority, in a folder under tools/lab/go or at an absolute path. */
export const go = async (module: string, ...args: string[]) =>
  run("nice", [await findGo(), ...args], { cwd: resolve(__dirname, "go", module), env: { GOTOOLCHAIN: "auto" } });

/** Leaving out debug data saves much of the compile time. Builds share Go's cache only if all use these flags. */
export function goBuild({ module, package: source, ldflags = "", tags = "" }: GoSource, output: string) {
  const flags = ["-buildvcs=false", "-gcflags=all=-dwarf=false", `-ldflags=-s -w ${ldflags}`, `-tags=${tags}`];
  return go(module, "build", ...flags, "-o", output, source);
}

/** Builds a Go program into the cache. Returns its path. */
export function ensureGoProgram(program: GoProgram): Promise<string> {
  const path = join(CACHE_BIN, program.name);
  return ensureMade(path, program.version, async () => {
    say(`building ${program.name} from source, once; this can take minutes`);
    await goBuild(program, `${path}.new`);
    renameSync(`${path}.new`, path);
  });
}
