// CPU time and memory of other processes, from /proc.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

const TICKS_PER_SECOND = 100;
const SAMPLE_MS = 100;

/** A process may end between any two reads. */
function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const proc = (pid: number, file: string) => orNothing(() => readFileSync(`/proc/${pid}/${file}`, "utf8")) ?? "";
const everyProcess = () => readdirSync("/proc").map(Number).filter(Boolean);

function stat(pid: number) {
  const text = proc(pid, "stat");
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  return { parent: Number(fields[1]), cpuSeconds: (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND || 0 };
}

export const peakMiBOf = (pid: number) => Number(/VmHWM:\s*(\d+)/.exec(proc(pid, "status"))?.[1] ?? 0) / 1024;

/** The CPU seconds used so far by the processes whose output goes to `log`. */
export function cpuOfService(log: string): number {
  return everyProcess()
    .filter((pid) => orNothing(() => readlinkSync(`/proc/${pid}/fd/1`)) === log)
    .reduce((sum, pid) => sum + stat(pid).cpuSeconds, 0);
}

/** Follows the plugin that a Pulumi CLI starts, until `done` settles. */
export async function pluginUsage(cli: number, done: Promise<unknown>) {
  const usage = { cpuSeconds: 0, peakMiB: 0 };
  let plugin: number | undefined;
  const timer = setInterval(() => {
    plugin ??= everyProcess().find(
      (pid) => stat(pid).parent === cli && proc(pid, "cmdline").includes("pulumi-resource-baremetal"),
    );
    if (!plugin) return;
    usage.cpuSeconds = Math.max(usage.cpuSeconds, stat(plugin).cpuSeconds);
    usage.peakMiB = Math.max(usage.peakMiB, peakMiBOf(plugin));
  }, SAMPLE_MS);
  await done.finally(() => clearInterval(timer));
  return usage;
}
