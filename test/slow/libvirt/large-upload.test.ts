import { randomBytes } from "node:crypto";
import { createReadStream } from "node:fs";
import { appendFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startLibvirt } from "../../../tools/lab/libvirt";
import { freePort, run } from "../../../tools/lab/process";
import { peakOfUpload } from "./peak-memory";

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
    const peak = await peakOfUpload(daemon, path, { source, checksum });
    await run("cmp", [image, join(path, "image")]);
    console.info(`Peak memory, from a ${kind}: ${Math.round(peak)} MiB`);
    expect(peak).toBeLessThan(150);
  },
);
