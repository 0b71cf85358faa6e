import fc from "fast-check";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { listedDigest } from "../../../provider/core/schema/checksum-list";
import {
  instanceIdIn,
  isDeclared,
  withInstanceId,
} from "../../../provider/libvirt/resources/cloud-init-disk/meta-data";
import { driverFormat, parseFacts } from "../../../provider/libvirt/resources/storage/facts";
import { isAbout } from "../../../provider/libvirt/resources/storage/notes";

const [A, B] = ["a".repeat(64), "b".repeat(64)];

test.for([
  `${B}  other.img\n${A}  disk.img\n`,
  `${A.toUpperCase()} *./disk.img\r\n`,
  `-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n# disk.img: 5 bytes\nSHA256 (disk.img) = ${A}\n`,
  `MD5 (disk.img) = ${"c".repeat(32)}\nSHA256 (disk.img) = ${A}`,
  `${B}  arm/disk.img\n${A}  x86/disk.img`,
  `${B}  disk.img.xz\n${B}  my-disk.img\n\t${A}\tdisk.img  `,
  `${A}\n`,
  `${A}  -\n`,
])("a checksum file gives the digest of the file that was asked for: %#", (list) => {
  expect(listedDigest(list, "/images/x86/disk.img")).toEqual({ algorithm: "sha256", hex: A });
});

test("a checksum file that does not settle the digest says why", () => {
  expect(listedDigest(`${A}  disk.img\n${B}  disk.img`, "disk.img").fault).toContain("two checksums");
  expect(listedDigest(`${A}  other.img`, "disk.img").fault).toContain("no checksum for disk.img");
  expect(listedDigest("<html>Log in</html>", "disk.img").fault).toContain("holds no checksums");
});

test("adding an instance id changes nothing else in the meta data", () => {
  const word = fc.constantFrom("a", "instance-id", "x: y", "{b}", "# c", "two\nlines", "a, instance-id: b");
  const value = fc.oneof(word, fc.array(word), fc.dictionary(word, word));
  const data = fc.dictionary(fc.constantFrom("local-hostname", "tags", "public-keys"), value, { minKeys: 1 });
  const style = fc.constantFrom(stringify, JSON.stringify, (one) => JSON.stringify(one, null, 2));
  const head = fc.constantFrom("", "\n", "---\n", "# note\n", "\uFEFF", "%YAML 1.1\n---\n");
  const typed = fc.tuple(data, style, head, fc.nat(6), fc.constantFrom("\n", "\r\n"));
  const property = fc.property(typed, ([data, style, head, indent, end]) => {
    const text = (head + style(data).replace(/^/gm, " ".repeat(head === "\uFEFF" ? 0 : indent))).replaceAll("\n", end);
    const stored = withInstanceId(text, '"vm"');
    expect(parse(stored)).toEqual({ ...parse(text), "instance-id": "vm" });
    expect([instanceIdIn(stored), isDeclared(stored, text)]).toEqual(['"vm"', true]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

const volumeWith = (key, target, sizes = "<capacity>8</capacity>", type = "block") =>
  parseFacts(`<volume type="${type}"><key>${key}</key>${sizes}<target>${target}</target></volume>`);

test("a mark that holds either of a ZFS volume's two keys is about that volume, and about no other", () => {
  const keys = ["tank/a", "/dev/zvol/tank/a"];
  const isFor = (key, now) =>
    isAbout({ seen: { key, format: "raw", capacity: 8 } }, volumeWith(now, "<path>/dev/zvol/tank/a</path>"));
  for (const now of keys) expect([...keys, "tank/b"].map((key) => isFor(key, now))).toEqual([true, true, false]);
});

test("a LUKS volume whose secret libvirt has keeps the capacity that its guest sees", () => {
  const sizes = "<capacity>6</capacity><physical>8</physical>";
  const luks = (inner) => volumeWith("/a", `<encryption format="luks">${inner}</encryption>`, sizes, "file").capacity;
  expect([luks(""), luks('<secret type="passphrase" uuid="u"/>')]).toEqual([8, 6]);
});

test("a partition or a LUN is attached as raw, whatever is on it", () => {
  const formats = ["gpt", "dos", "lvm2", "linux", "linux-lvm", "qcow2"];
  expect(formats.map((format) => driverFormat({ format }))).toEqual(["raw", "raw", "raw", "raw", "raw", "qcow2"]);
});
