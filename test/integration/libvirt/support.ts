import { createHash, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { procedures } from "../../../provider/libvirt/client/rpc/procedures";
import { Xml } from "../../../provider/libvirt/client/xml";
import { createStack } from "../../../tools/lab/handlers";
import { type Libvirt, type LibvirtOptions, startLibvirt } from "../../../tools/lab/libvirt";
import { unique } from "../../../tools/lab/shared";

/** A guest with nothing to boot. It ignores the power button, so it is not waited for. */
export const BARE = { type: "qemu", memory: "64MiB", shutdownTimeout: 0 } as const;

export const sha256 = (data) => createHash("sha256").update(data).digest("hex");

export const isWrite = ({ procedure }) =>
  Object.values(procedures).some((one) => one.number === procedure && one.writes);

let subnets = 0;

/** A daemon for one test file, with shorthands for what its tests need. */
export function useDaemon(options?: LibvirtOptions) {
  const daemon = {} as Libvirt;
  beforeAll(async () => void Object.assign(daemon, await startLibvirt(options)));
  afterAll(() => daemon.stop());

  const virsh = (...args: string[]) => daemon.virsh(...args);
  const scratch = (name = unique("f")) => join(daemon.scratch, name);
  const stack = (config = {}) => createStack({ libvirtUri: daemon.uri, ...config });
  const file = (content, name?) => {
    const path = scratch(name);
    writeFileSync(path, content);
    return path;
  };
  return {
    daemon,
    virsh,
    scratch,
    stack,
    file,
    subnet: () => `10.77.${++subnets}`,
    xml: async (...args: string[]) => Xml.parse(await virsh(...args)),
    define: (command, xml) => virsh(command, file(xml)),
    volumes: async (pool) =>
      (await virsh("vol-list", pool)).split("\n").flatMap((line) => line.trim().split(/\s+/)[0] || []),
    /** The keys of the marks of a pool and its volumes. */
    marks: async (pool) => (await virsh("secret-list")).match(new RegExp(`(pool|volume)/${pool}\\S*`, "g")) ?? [],
    /** A stack that has a pool. */
    async withPool(config = {}) {
      const owner = stack(config);
      const resource = owner.resource("libvirt:Pool", unique("pool"));
      await resource.up({ path: scratch(resource.name) });
      const volume = async (inputs, name = unique("v")) => {
        const made = owner.resource("libvirt:Volume", name);
        await made.up({ pool: resource.name, ...inputs });
        return made;
      };
      return { stack: owner, resource, pool: resource.name, path: resource.outputs.path, volume };
    },
    /** A file of noise with a hole in the middle. */
    image(mebibytes = 1) {
      const data = Buffer.concat([randomBytes(mebibytes << 19), Buffer.alloc(1 << 20), randomBytes(mebibytes << 19)]);
      return { data, source: file(data), checksum: sha256(data) };
    },
  };
}

export const hashOf = (path) => sha256(readFileSync(path));

/** Serves `handle` on loopback until the test ends. */
export async function serve({ onTestFinished }, handle) {
  const server = createServer(handle);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(undefined)));
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as { port: number }).port}`;
}
