import { randomBytes } from "node:crypto";
import { createReadStream, readdirSync, readFileSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startLibvirt } from "../../../tools/lab/libvirt";
import { freePort, run } from "../../../tools/lab/process";
import { createProject } from "../../../tools/lab/project";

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

test.for(["file", "URL"])(
  "a 2 GiB upload from a %s holds the plugin under 150 MiB",
  async (kind, { onTestFinished }) => {
    const daemon = await startLibvirt();
    onTestFinished(() => daemon.stop());
    const [image, path] = [join(daemon.scratch, "image"), join(daemon.scratch, "pool")];
    const noise = randomBytes(64 << 20);
    for (let written = 0; written < 2 ** 31; written += noise.length) await appendFile(image, noise);
    const [checksum] = (await run("sha256sum", [image])).split(" ");
    const port = await freePort();
    const server = createServer((_, response) => createReadStream(image).pipe(response)).listen(port, "127.0.0.1");
    onTestFinished(() => void server.close());

    const source = kind === "file" ? image : `http://127.0.0.1:${port}/image`;
    const project = await createProject({
      env: { LIBVIRT_DEFAULT_URI: daemon.uri },
      program: `import { libvirt } from "pulumi-baremetal";
      const pool = new libvirt.Pool("big", ${JSON.stringify({ path })});
      new libvirt.Volume("image", { pool: pool.name, ...${JSON.stringify({ source, checksum })} });`,
    });
    onTestFinished(() => project.remove());
    const up = project.spawn("up", "--yes", "--skip-preview");
    let peak = 0;
    const watch = setInterval(() => {
      peak = Math.max(peak, pluginPeak(up.pid));
    }, 50);
    const { code, output } = await up.done.finally(() => clearInterval(watch));

    expect(code, output).toBe(0);
    await run("cmp", [image, join(path, "image")]);
    console.info(`Peak memory, from a ${kind}: ${Math.round(peak)} MiB`);
    expect(peak).toBeGreaterThan(0);
    expect(peak).toBeLessThan(150);
  },
);
