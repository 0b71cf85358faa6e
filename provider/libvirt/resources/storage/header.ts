// What the first bytes of an image forbid. They are checked before any is uploaded.
import { ProviderError } from "../../../core/runtime/errors";
import type { Place } from "./place";
import type { Content } from "./source";

const HEADER_BYTES = 80;
const QCOW = { version: 4, backingName: 8, incompatibleFeatures: 72, dataFile: 4n };
const QED = { features: 16, backingFile: 1 };
const VMDK = { capacity: 12 };

/** The same content, which passes its first bytes to `check` as it is read. */
export function checkingHeader({ length, chunks }: Content, check: (header: Buffer) => void): Content {
  async function* checked() {
    let first = true;
    for await (const chunk of chunks) {
      if (first) check(Buffer.concat([chunk], HEADER_BYTES));
      first = false;
      yield chunk;
    }
  }
  return { length, chunks: checked() };
}

/** A guest reads a block device as it is, so an image's own format would be noise to it. */
export function assertRaw(header: Buffer, { name, type }: Place): void {
  if (!/^(QFI\xfb|KDMV|vhdxfile|conectix|<<< )/.test(header.toString("latin1"))) return;
  const remedy =
    type === "zfs"
      ? "Convert this one with `qemu-img convert -O raw`."
      : "Upload this one to a directory pool, and name that volume in `cloneOf`, which converts it.";
  throw new ProviderError(`The pool ${name} takes only raw images. ${remedy}`);
}

export const namesAnotherFile = (what: string) =>
  new ProviderError(
    `The image names a ${what}, so a guest would read that file of the libvirt host. ` +
      "Make it one file with `qemu-img convert`, or declare the base as a Volume and name it in `backingVolume`.",
  );

/** QEMU opens any file of the host that an image's header names. */
export function assertSelfContained(header: Buffer): void {
  const magic = header.toString("latin1", 0, 4);
  if (magic === "QFI\xfb") {
    if (header.readBigUInt64BE(QCOW.backingName) !== 0n) throw namesAnotherFile("backing file");
    if (header.readUInt32BE(QCOW.version) >= 3 && header.readBigUInt64BE(QCOW.incompatibleFeatures) & QCOW.dataFile)
      throw namesAnotherFile("separate data file");
  }
  if (magic === "QED\0" && header.readUInt32LE(QED.features) & QED.backingFile) throw namesAnotherFile("backing file");
  // With no capacity of its own, a VMDK is only a list of extents.
  if (magic === "KDMV" && header.readBigUInt64LE(VMDK.capacity) === 0n) throw namesAnotherFile("separate data file");
}
