// The web server of the images that fake machines are deployed with, so that no test looks up an outside name.
import { createHash } from "node:crypto";
import { createServer } from "node:http";
import { posix } from "node:path";

// A loopback address made from the process id is this process's own, and is known before the server listens.
const HOST = [127, 128 + (process.pid >> 16), (process.pid >> 8) & 255, process.pid & 255].join(".");
const PORT = 6380;

/** The files that a SHA256SUMS lists, in any folder. */
const LISTED = ["one.qcow2", "two.qcow2", "os.qcow2", "worker.qcow2", "debian.qcow2", "debian-13.qcow2"];

/** Every path below this URL is a file whose content is that path. It is served for as long as this process runs. */
export const IMAGES = `http://${HOST}:${PORT}`;

/** Points a program of examples/ at the lab's images. */
export const withLabImages = (text: string) => text.replaceAll("http://images.example", IMAGES);

function contentOf(path: string): string {
  if (posix.basename(path) !== "SHA256SUMS") return path;
  const digestOf = (name: string) =>
    createHash("sha256")
      .update(posix.join(path, "..", name))
      .digest("hex");
  return LISTED.map((name) => `${digestOf(name)}  ${name}\n`).join("");
}

createServer(({ url = "/" }, response) => response.setHeader("connection", "close").end(contentOf(url)))
  .listen(PORT, HOST)
  .unref();
