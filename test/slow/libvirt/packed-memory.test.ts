import { statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ensurePrograms } from "../../../tools/lab/install";
import { run } from "../../../tools/lab/process";
import { useDaemon } from "../../integration/libvirt/support";
import { peakOfUpload } from "./peak-memory";

const { daemon, scratch } = useDaemon();
beforeAll(() => ensurePrograms({ xz: "xz-utils" }));

// The dictionary is that of `xz -9`. It is held by xz, whose memory is not the plugin's.
test.for(["xz --lzma2=preset=0,dict=64MiB", "gzip -1"])("256 MiB of %s hold the plugin under 150 MiB", async (tool) => {
  const [source, path] = [scratch(), scratch()];
  await run("sh", ["-c", `yes | head -c 256M | ${tool} >"$0"`, source]);
  const peak = await peakOfUpload(daemon, path, { source });
  expect(statSync(join(path, "image")).size).toBe(256 << 20);
  console.info(`Peak memory, with ${tool}: ${Math.round(peak)} MiB`);
  expect(peak).toBeLessThan(150);
});
