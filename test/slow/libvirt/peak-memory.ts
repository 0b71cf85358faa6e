import { readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { createProject } from "../../../tools/lab/project";
import { unique } from "../../../tools/lab/shared";

/** The peak memory so far of the plugins in a process's tree, in MiB. */
function pluginPeak(pid): number {
  try {
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
    );
    const isPlugin = readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("pulumi-resource-baremetal");
    const own = isPlugin
      ? Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024
      : 0;
    return Math.max(own, ...children.map(pluginPeak));
  } catch {
    return 0;
  }
}

/** Uploads the volume "image" to a new pool at `path`. Returns the plugin's peak memory, in MiB. */
export async function peakOfUpload(daemon, path, inputs) {
  const project = await createProject({
    env: { LIBVIRT_DEFAULT_URI: daemon.uri },
    program: `import { libvirt } from "pulumi-baremetal";
      const pool = new libvirt.Pool("${unique("big")}", ${JSON.stringify({ path })});
      new libvirt.Volume("image", { pool: pool.name, ...${JSON.stringify(inputs)} });`,
  });
  onTestFinished(() => project.remove());
  const up = project.spawn("up", "--yes", "--skip-preview");
  let peak = 0;
  const watch = setInterval(() => {
    peak = Math.max(peak, pluginPeak(up.pid));
  }, 50);
  const { code, output } = await up.done.finally(() => clearInterval(watch));

  expect(code, output).toBe(0);
  expect(peak).toBeGreaterThan(0);
  return peak;
}
