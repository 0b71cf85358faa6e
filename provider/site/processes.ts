// Starts, finds and stops the site's two services. A service's processes are those whose standard error is its file
// under run/. Unlike a file of process ids, that cannot name a stranger after a crash or a reboot.
import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { makeFolder, readIfThere, writeIfChanged } from "./files";
import type { SiteFolder } from "./folder";

/** In the order in which they stop: Ironic may still need its files while it finishes. */
export const SERVICES = ["ironic", "files"] as const;
export type ServiceName = (typeof SERVICES)[number];

export interface Service {
  name: ServiceName;
  command: [string, ...string[]];
  /** Changes with anything that the service reads only when it starts. */
  version: string;
}

/** Ironic gives the work in hand 60 s. */
const STOP_MS = 75_000;

export const logFile = (site: SiteFolder, name: ServiceName) => site.path("logs", `${name}.log`);
/** What the service printed outside its log, such as why it could not start. */
export const outputFile = (site: SiteFolder, name: ServiceName) => site.path("run", `${name}.out`);
const versionFile = (site: SiteFolder, name: ServiceName) => site.path("run", `${name}.version`);

function processesOf(site: SiteFolder, name: ServiceName): { pid: number; group: number }[] {
  const output = outputFile(site, name);
  return readdirSync("/proc")
    .filter((entry) => /^\d+$/.test(entry))
    .flatMap((pid) => {
      try {
        if (readlinkSync(`/proc/${pid}/fd/2`).replace(/ \(deleted\)$/, "") !== output) return [];
        const [, , group] = readFileSync(`/proc/${pid}/stat`, "utf8")
          .replace(/^.*\) /s, "")
          .split(" ");
        return [{ pid: Number(pid), group: Number(group) }];
      } catch {
        // It has ended, or is another user's.
        return [];
      }
    });
}

/** The id of the service's main process, if that runs. */
export const pidOf = (site: SiteFolder, name: ServiceName) =>
  processesOf(site, name).find(({ pid, group }) => pid === group)?.pid;

export const isOutdated = (site: SiteFolder, { name, version }: Service) =>
  readIfThere(versionFile(site, name)) !== version;

export function startService(site: SiteFolder, { name, command: [program, ...args], version }: Service): ChildProcess {
  makeFolder(site.path("logs"));
  writeIfChanged(versionFile(site, name), version);
  const output = openSync(outputFile(site, name), "w");
  // The shell's secrets, OS_* settings and proxy are not for Ironic, which would send BMC logins through the proxy.
  const env = { PATH: process.env.PATH, LANG: "C.UTF-8", HOME: site.path("tmp"), TMPDIR: site.path("tmp") };
  const child = spawn(program, args, { cwd: site.root, env, detached: true, stdio: ["ignore", output, output] });
  closeSync(output);
  // A program that cannot be run shows as a service that is not running.
  child.on("error", () => {}).unref();
  return child;
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended by itself.
  }
}

export async function stopService(site: SiteFolder, name: ServiceName): Promise<void> {
  const [processes, main] = [processesOf(site, name), pidOf(site, name)];
  // Without a main process, these are what a crash left.
  if (main) signal(main, "SIGTERM");
  const deadline = Date.now() + STOP_MS;
  while (pidOf(site, name) && Date.now() < deadline) await sleep(100);
  for (const { group } of processes) signal(-group, "SIGKILL");
  while (processesOf(site, name).length > 0) await sleep(100);
}
