import { randomBytes } from "node:crypto";
import { closeSync, fsyncSync, ftruncateSync, openSync, statSync, writeSync } from "node:fs";
import { join } from "node:path";
import { createStack } from "../../lab/handlers";
import type { Libvirt } from "../../lab/libvirt";
import { startLibvirtProxy } from "../../lab/libvirt-proxy";
import { run, tempFolder } from "../../lab/process";
import { POOL, withPool } from "../pool";
import { interleave, OURS, type Row, sized, timed } from "../row";

const MIB = 2 ** 20;
const VOLUME = "image.raw";
const VIRSH = "virsh vol-upload";
const SPARSE = `${OURS}, sparse file`;
// In the sparse file, one MiB in so many holds data.
const STRIDE = 64;

function writeImage(path: string, mebibytes: number, stride: number): string {
  const file = openSync(path, "w");
  for (let at = 0; at < mebibytes; at += stride) writeSync(file, randomBytes(MIB), 0, MIB, at * MIB);
  ftruncateSync(file, mebibytes * MIB);
  fsyncSync(file);
  closeSync(file);
  return path;
}

const handlers = ({ uri }: { uri: string }, source: string) =>
  createStack({ libvirtUri: uri }).resource("libvirt:Volume", VOLUME).up({ pool: POOL, source });

const virsh = (libvirt: Libvirt, source: string) =>
  libvirt.virsh(
    `vol-create-as ${POOL} ${VOLUME} ${statSync(source).size} --allocation 0; vol-upload --pool ${POOL} ${VOLUME} ${source}`,
  );

const speedOf = (source: string, contender: (libvirt: Libvirt, source: string) => Promise<unknown>) => () =>
  withPool(async (libvirt, folder) => {
    const seconds = await timed(() => contender(libvirt, source));
    await run("cmp", [source, join(folder, VOLUME)]);
    return { mibPerSecond: statSync(source).size / MIB / seconds };
  });

const bytesSent = (source: string) => () =>
  withPool(async (libvirt, folder) => {
    const proxy = await startLibvirtProxy(libvirt);
    await handlers(proxy, source).finally(() => proxy.stop());
    await run("cmp", [source, join(folder, VOLUME)]);
    const sent = proxy.requests.reduce((sum, { body }) => sum + body.length, 0);
    return { sentMiB: sent / MIB, dataMiB: Math.ceil(statSync(source).size / MIB / STRIDE) };
  });

export const upload: Row = {
  name: "upload",
  work: "1 GiB volume upload, at the handlers",
  measure(scale) {
    const folder = tempFolder("images");
    const dense = writeImage(join(folder.path, "dense.raw"), sized(1024, scale), 1);
    const sparse = writeImage(join(folder.path, "sparse.raw"), sized(1024, scale), STRIDE);
    const contenders = {
      [OURS]: speedOf(dense, handlers),
      [VIRSH]: speedOf(dense, virsh),
      [SPARSE]: bytesSent(sparse),
    };
    return interleave(contenders, { runs: 9, fewer: { [SPARSE]: 1 } }, scale).finally(folder.remove);
  },
  targets: [
    {
      what: "speed ÷ `virsh vol-upload`'s",
      value: (m) => m(OURS, "mibPerSecond") / m(VIRSH, "mibPerSecond"),
      atLeast: 0.9,
    },
    {
      what: "bytes sent ÷ data in a sparse file",
      value: (m) => m(SPARSE, "sentMiB") / m(SPARSE, "dataMiB"),
      atMost: 1.01,
    },
  ],
};
