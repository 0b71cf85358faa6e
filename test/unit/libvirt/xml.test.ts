import fc from "fast-check";
import { expect, test } from "vitest";
import { holdsFragment, mergeFragment, withdrawFragment } from "../../../provider/libvirt/client/extra-xml";
import { Xml } from "../../../provider/libvirt/client/xml";
import { readIso, writeIso } from "../../../provider/libvirt/resources/storage/iso9660";

const seeded = { seed: 20261225, numRuns: 200 };
const awkward = fc.constantFrom(
  "<",
  ">",
  "&",
  '"',
  "'",
  "]]>",
  "&amp;",
  "\r\n",
  "\t",
  "\u2028",
  "\u0085",
  "\ufffd",
  "<!--",
  " ",
);
const text = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: "grapheme", maxLength: 1 })) });
const name = fc.constantFrom("a", "b", "disk", "x-y");
const { tree } = fc.letrec((tie) => ({
  tree: fc.record({
    name,
    attributes: fc.dictionary(name, text, { noNullPrototype: true }),
    content: fc.oneof({ maxDepth: 3 }, text, fc.array(tie("tree"), { minLength: 1, maxLength: 3 })),
  }),
}));

const build = ({ name, attributes, content }) =>
  Xml.of(name, attributes, ...(Array.isArray(content) ? content.map(build) : [content]));
const read = (xml) => ({
  name: xml.name,
  attributes: xml.attributes,
  content: xml.children.length > 0 ? xml.children.map(read) : xml.text,
});

test("any tree of any text survives being written and parsed", () => {
  fc.assert(
    fc.property(tree, (given) => void expect(read(Xml.parse(String(build(given))))).toEqual(given)),
    seeded,
  );
});

test("an edit leaves comments, namespaces and CDATA as they were", () => {
  const foreign = '<!-- note --><app:x xmlns:app="urn:app" app:k="v"><![CDATA[<raw>]]></app:x>';
  expect(String(Xml.parse(`<domain><memory>1</memory>${foreign}</domain>`).put("memory", 2))).toBe(
    `<domain><memory>2</memory>${foreign}</domain>`,
  );
});

test.each(["<a>", "<a></b>", "<a b=c/>", "text", "<x:a/>", "<a>&nope;</a>"])("%s is not well-formed", (bad) => {
  expect(() => Xml.parse(bad)).toThrow("is not well-formed XML");
});

test("extra XML merges once, and withdrawing it restores the definition", () => {
  const original =
    '<domain type="qemu"><clock offset="utc"><timer name="rtc"/></clock><devices><rng model="virtio"/></devices></domain>';
  const pieces = [
    "<watchdog model='i6300esb'/>",
    "<input type='tablet' bus='usb'/><input type='keyboard' bus='usb'/>",
    "<clock><timer name='hpet' present='no'/></clock>",
    "<memoryBacking><access mode='shared'/></memoryBacking>",
    "<title>a &amp; b</title>",
    "<qemu:commandline><qemu:arg value='-a'/><qemu:arg value='1'/><qemu:arg value='-a'/></qemu:commandline>",
  ];
  const property = fc.property(fc.shuffledSubarray(pieces, { minLength: 1 }), (chosen) => {
    const [domain, fragment] = [Xml.parse(original), chosen.join("\n")];
    expect(holdsFragment(domain, fragment)).toBe(false);
    mergeFragment(domain, fragment);
    const once = String(domain);
    mergeFragment(domain, fragment);
    expect([holdsFragment(domain, fragment), String(domain)]).toEqual([true, once]);
    withdrawFragment(domain, fragment, undefined);
    expect(String(domain)).toBe(original);
  });
  fc.assert(property, seeded);
});

test("a CD image gives back its files, and a damaged one never throws", () => {
  const content = fc.uint8Array({ maxLength: 5000, size: "max" }).map((array) => Buffer.from(array));
  const files = fc.dictionary(fc.constantFrom("user-data", "meta-data", "network-config"), content, {
    noNullPrototype: true,
  });
  const property = fc.property(files, fc.nat(), (given, at) => {
    const image = writeIso("cidata", given);
    const { label, files } = readIso(image);
    const hex = (bag) =>
      Object.entries<Buffer>(bag)
        .map(([name, data]) => name + data.toString("hex"))
        .sort();
    expect([label, hex(files)]).toEqual(["cidata", hex(given)]);
    image[24 * 2048 + (at % 200)] = at % 256;
    readIso(image);
    readIso(image.subarray(0, at % image.length));
  });
  fc.assert(property, { ...seeded, numRuns: 60 });
});
