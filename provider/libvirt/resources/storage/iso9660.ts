// A CD image of a few files in one folder (ECMA-119), with Joliet for their real names.
const SECTOR = 2048;
const FIRST_DESCRIPTOR = 16;
const ROOT_RECORD = 156;
const KIND = { primary: 1, joliet: 2, end: 255 };
// Three descriptors; then for each of the two trees its two path tables and its folder.
const TREES = [
  { kind: KIND.primary, pathTables: 19, folder: 21 },
  { kind: KIND.joliet, pathTables: 22, folder: 24 },
];
const FIRST_FILE = 25;

export type Files = Record<string, Buffer>;

const sectorsFor = (length: number) => Math.ceil(length / SECTOR);
const ucs2 = (text: string) => Buffer.from(text, "utf16le").swap16();

/** The standard stores most numbers twice, once in each byte order. */
function bothOrders(bytes: Buffer, at: number, width: 2 | 4, value: number): void {
  bytes.writeUIntLE(value, at, width);
  bytes.writeUIntBE(value, at + width, width);
}

function directoryRecord(name: Buffer, sector: number, length: number, isFolder: boolean): Buffer {
  const record = Buffer.alloc(33 + name.length + ((name.length + 1) % 2));
  record[0] = record.length;
  bothOrders(record, 2, 4, sector);
  bothOrders(record, 10, 4, length);
  // Always 1 January 2000, so that the same files give the same image.
  record.set([100, 1, 1], 18);
  record[25] = isFolder ? 2 : 0;
  bothOrders(record, 28, 2, 1);
  record[32] = name.length;
  name.copy(record, 33);
  return record;
}

export function writeIso(label: string, files: Files): Buffer {
  let next = FIRST_FILE;
  const placed = Object.entries(files)
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([name, data]) => {
      const sector = next;
      next += Math.max(1, sectorsFor(data.length));
      return { name, data, sector };
    });
  // Some readers fetch whole groups of sectors, and fail on a short one.
  const image = Buffer.alloc((Math.ceil(next / 32) + 1) * 32 * SECTOR);
  const sectorAt = (index: number) => image.subarray(index * SECTOR, (index + 1) * SECTOR);
  for (const { data, sector } of placed) data.copy(image, sector * SECTOR);

  [...TREES, { kind: KIND.end }].forEach(({ kind }, index) => {
    sectorAt(FIRST_DESCRIPTOR + index).set([kind, ...Buffer.from("CD001"), 1]);
  });
  TREES.forEach(({ kind, pathTables, folder }, index) => {
    const joliet = kind === KIND.joliet;
    const encode = joliet ? ucs2 : (text: string) => Buffer.from(text);
    const spell = (name: string) => (joliet ? name : `${name.toUpperCase().replace(/\W/g, "_")}.;1`);
    const root = (name: number) => directoryRecord(Buffer.of(name), folder, SECTOR, true);
    const entries = placed.map(({ name, data, sector }) =>
      directoryRecord(encode(spell(name)), sector, data.length, false),
    );
    sectorAt(folder).set(Buffer.concat([root(0), root(1), ...entries]));
    sectorAt(pathTables).set([1, 0, folder, 0, 0, 0, 1, 0]);
    sectorAt(pathTables + 1).set([1, 0, 0, 0, 0, folder, 0, 1]);

    const descriptor = sectorAt(FIRST_DESCRIPTOR + index);
    descriptor.fill(encode(" "), 8, 72).fill(encode(" "), 190, 812);
    descriptor.set(encode(label), 40);
    bothOrders(descriptor, 80, 4, image.length / SECTOR);
    if (joliet) descriptor.write("%/E", 88);
    bothOrders(descriptor, 120, 2, 1);
    bothOrders(descriptor, 124, 2, 1);
    bothOrders(descriptor, 128, 2, SECTOR);
    bothOrders(descriptor, 132, 4, 10);
    descriptor.writeUInt32LE(pathTables, 140);
    descriptor.writeUInt32BE(pathTables + 1, 148);
    descriptor.set(root(0), ROOT_RECORD);
    for (const date of [813, 830, 847, 864]) descriptor.fill("0", date, date + 16);
    descriptor[881] = 1;
  });
  return image;
}

/** The label and the top folder's files of an image that has Joliet names, whichever tool made it. */
export function readIso(image: Buffer): { label: string; files: Files; nested: boolean } | undefined {
  const descriptor = (index: number) => image.subarray((FIRST_DESCRIPTOR + index) * SECTOR).subarray(0, SECTOR);
  const ofKind = (kind: number) =>
    [0, 1, 2, 3]
      .map(descriptor)
      .find((one) => one.length === SECTOR && one[0] === kind && one.toString("latin1", 1, 6) === "CD001");
  const [primary, joliet] = [ofKind(KIND.primary), ofKind(KIND.joliet)];
  if (!primary || !joliet) return undefined;

  const extent = (record: Buffer) =>
    image.subarray(record.readUInt32LE(2) * SECTOR).subarray(0, record.readUInt32LE(10));
  const files: [string, Buffer][] = [];
  let folders = 0;
  let rest = extent(joliet.subarray(ROOT_RECORD));
  for (; rest.length > 33 && rest.readUInt8(0) > 33; rest = rest.subarray(rest.readUInt8(0))) {
    const name = Buffer.from(rest.subarray(33, 33 + rest.readUInt8(32)));
    if (rest.readUInt8(25) & 2) folders++;
    if (rest.readUInt8(25) & 2 || name.length % 2) continue;
    files.push([
      name
        .swap16()
        .toString("utf16le")
        .replace(/\.?;1$/, ""),
      extent(rest),
    ]);
  }
  // Every folder lists itself and its parent.
  return { nested: folders > 2, label: primary.toString("latin1", 40, 72).trim(), files: Object.fromEntries(files) };
}
