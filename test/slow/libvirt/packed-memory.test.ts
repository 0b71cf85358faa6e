import { statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ensurePrograms } from "../../../tools/lab/install";
import { run } from "../../../tools/lab/process";
import { useDaemon } from "../../integration/libvirt/support";
import { peakOfUpload } from "./peak-memory";

const { daemon, scratch } = useDaemon();
beforeAll(() => ensurePrograms({ xz: "xz-utils" }));

// The dictionaries are those of plain `xz` and of `xz -9`. No unpacker can do without holding one whole.
test.for([
  [8, 150],
  [64, 206],
])("256 MiB that are packed with a dictionary of %i MiB hold the plugin under %i MiB", async ([dictionary, most]) => {
  const [source, path] = [scratch(), scratch()];
  await run("sh", ["-c", `yes | head -c 256M | xz --lzma2=preset=0,dict=${dictionary}MiB >"$0"`, source]);
  const peak = await peakOfUpload(daemon, path, { source });
  expect(statSync(join(path, "image")).size).toBe(256 << 20);
  console.info(`Peak memory, with a dictionary of ${dictionary} MiB: ${Math.round(peak)} MiB`);
  expect(peak).toBeLessThan(most);
});
