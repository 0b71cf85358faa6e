import { expect, test } from "vitest";
import { STOPPED, settle, useGuests } from "./guests";

const { virsh, stack, stored, created, file, scratch, subnet } = useGuests();

const qemu = (...words) =>
  `<qemu:commandline>${words.map((word) => `<qemu:arg value='${word}'/>`).join("")}</qemu:commandline>`;
const valuesAt = (xml, path) =>
  xml.all(path.split("@")[0]).map((one) => (path.includes("@") ? one.get(`@${path.split("@")[1]}`) : one.text));
const NIC = "<interface type='user'><model type='e1000'/></interface>";
const pin = (vcpu, set) => `<vcpupin vcpu='${vcpu}' cpuset='${set}'/>`;
const smbios = (...entries) =>
  `<sysinfo type='smbios'><oemStrings>${entries.map((one) => `<entry>${one}</entry>`).join("")}</oemStrings></sysinfo>`;

test.for([
  [
    "repeated arguments",
    "qemu:commandline/qemu:arg@value",
    [qemu("-global", "a.b=1"), ["-global", "a.b=1"]],
    [qemu("-global", "a.b=1", "-global", "c.d=2"), ["-global", "a.b=1", "-global", "c.d=2"]],
    [qemu("-global", "c.d=2"), ["-global", "c.d=2"]],
  ],
  [
    "sets that libvirt respells",
    "cputune/vcpupin@cpuset",
    [`<cputune>${pin(0, "0,1")}</cputune>`, ["0-1"]],
    [`<cputune>${pin(0, "0-3,^2")}${pin(1, "1,0")}</cputune>`, ["0-1,3", "0-1"]],
    [`<cputune>${pin(1, "1")}</cputune>`, ["1"]],
  ],
  [
    "identical devices",
    "devices/interface/model@type",
    [NIC + NIC, ["e1000", "e1000"]],
    [NIC + NIC + NIC, ["e1000", "e1000", "e1000"]],
    [NIC, ["e1000"]],
  ],
  [
    "repeated text",
    "sysinfo/oemStrings/entry",
    [smbios("a"), ["a"]],
    [smbios("a", "b", "a"), ["a", "b", "a"]],
    [smbios("b"), ["b"]],
  ],
  [
    "units",
    "memtune/hard_limit",
    ["<memtune><hard_limit unit='G'>1</hard_limit></memtune>", ["1048576"]],
    ["<memtune><hard_limit unit='MB'>1500</hard_limit></memtune>", ["1464844"]],
    ["<memtune><hard_limit>900000</hard_limit></memtune>", ["900000"]],
  ],
  [
    "features",
    "cpu/feature@name",
    ["<cpu><feature policy='disable' name='avx'/></cpu>", ["avx"]],
    ["<cpu><feature policy='disable' name='avx'/><feature policy='require' name='aes'/></cpu>", ["avx", "aes"]],
  ],
  [
    "defaults that libvirt leaves out",
    "on_crash",
    ["<on_crash>restart</on_crash><pm><suspend-to-mem enabled='no'/></pm><vcpu placement='static'/>", ["restart"]],
  ],
])("a fragment with %s is applied whole through each edit, and then taken out", async ([, path, ...steps]) => {
  const inputs = { ...STOPPED, vcpus: 2 };
  const domain = await created(inputs);
  const before = valuesAt(await stored(domain), path);
  for (const [extraXml, expected] of steps) {
    await settle(domain, { ...inputs, extraXml });
    expect(valuesAt(await stored(domain), path)).toEqual(expected);
  }
  await settle(domain, inputs);
  expect(valuesAt(await stored(domain), path)).toEqual(before);
});

test.for([
  [
    "a declared disk's target",
    "<disk type='file' device='disk'><driver io='threads'/><target dev='vda'/></disk>",
    "that disk's own extraXml",
  ],
  ["an element that libvirt does not know", "<clock><nonsense/></clock>", "does not keep <nonsense>"],
  ["a misspelt attribute", "<watchdog model='i6300esb' acton='pause'/>", "does not keep acton of <watchdog>"],
  [
    "another value than an input's",
    "<memory unit='MiB'>128</memory><currentMemory unit='MiB'>128</currentMemory>",
    "contradicts `memory`",
  ],
  ["one setting twice", "<on_reboot>destroy</on_reboot><on_reboot>restart</on_reboot>", "does not keep <on_reboot>"],
])("a fragment with %s is refused, and changes nothing", async ([, extraXml, words]) => {
  const inputs = { ...STOPPED, disks: [{ path: file("disk") }] };
  const domain = await created(inputs);
  // libvirt sorts the controllers when it is given a definition again.
  const lines = async () =>
    String(await stored(domain))
      .split("\n")
      .sort();
  const before = await lines();
  for (const _ of ["first", "again"]) await expect(domain.up({ ...inputs, extraXml })).rejects.toThrow(words);
  expect(await lines()).toEqual(before);
  await settle(domain, inputs);
});

test("a fragment on a disk or an interface tunes that one, and goes when it is dropped", async () => {
  const [first, second] = [{ path: file("1") }, { path: file("2") }];
  const tuned = (extraXml) => ({
    ...STOPPED,
    disks: [first, { ...second, extraXml }],
    interfaces: [{ user: true }, { bridge: "br0", extraXml: extraXml && "<mtu size='9000'/><driver queues='2'/>" }],
  });
  const domain = stack().resource("libvirt:Domain");
  await settle(domain, tuned("<driver io='threads'/><iotune><total_iops_sec>100</total_iops_sec></iotune>"));
  let xml = await stored(domain);
  expect(valuesAt(xml, "devices/disk/driver@io")).toEqual([undefined, "threads"]);
  expect(xml.all("devices/interface").map((one) => one.get("mtu@size"))).toEqual([undefined, "9000"]);
  await expect(domain.up(tuned("<source file='/other'/>"))).rejects.toThrow("disks[1].extraXml contradicts");
  await expect(domain.up(tuned("<driver oi='threads'/>"))).rejects.toThrow("does not keep oi");

  await virsh("blkdeviotune", domain.name, "vdb", "--total-iops-sec", "5", "--config");
  await domain.refresh();
  expect(
    await domain.diff(tuned("<driver io='threads'/><iotune><total_iops_sec>100</total_iops_sec></iotune>")),
  ).toEqual(["disks[1].extraXml"]);
  await settle(domain, tuned(undefined));
  xml = await stored(domain);
  expect(String(xml.find("devices"))).not.toMatch(/threads|iotune|mtu|queues/);
  expect(valuesAt(xml, "devices/disk/driver@type")).toEqual(["raw", "raw"]);
});

test("a network's fragment is applied whole, or refused", async () => {
  const net = subnet();
  const [network, inputs] = [stack().resource("libvirt:Network"), { mode: "isolated", cidrs: [`${net}.0/24`] }];
  const route = (third) => `<route address='10.99.${third}.0' prefix='24' gateway='${net}.9'/>`;
  const dns = `<dns><forwarder domain='a.test' addr='${net}.53'/><forwarder domain='b.test' addr='${net}.53'/></dns>`;
  await settle(network, { ...inputs, extraXml: route(1) });
  await settle(network, { ...inputs, extraXml: `${route(1)}${route(2)}${dns}<mac address='52:54:00:AA:BB:CC'/>` });
  const live = await virsh("net-dumpxml", network.name);
  expect(live.match(/10\.99\.\d|[ab]\.test|aa:bb:cc/g).sort()).toEqual([
    "10.99.1",
    "10.99.2",
    "a.test",
    "aa:bb:cc",
    "b.test",
  ]);

  await expect(network.up({ ...inputs, extraXml: "<dns><nonsense/></dns>" })).rejects.toThrow("does not keep");
  await expect(network.up({ ...inputs, extraXml: "<bridge sttp='off'/>" })).rejects.toThrow("does not keep sttp");
  await expect(network.up({ ...inputs, extraXml: "<forward mode='route'/>" })).rejects.toThrow("contradicts `mode`");
  expect(await virsh("net-dumpxml", network.name)).toBe(live);
  await settle(network, inputs);
  expect(await virsh("net-dumpxml", network.name)).not.toMatch(/<route|<forwarder/);
});

test.for([
  ["Domain", () => STOPPED, "<clock offset='utc' ofset='localtime'/>"],
  ["Network", () => ({ mode: "isolated" }), "<bridge ofset='1'/>"],
  ["Pool", () => ({ path: scratch() }), "<target ofset='1'/>"],
])("a fragment that is refused for a new %s is refused on the rerun too", async ([type, make, extraXml]) => {
  const [resource, inputs] = [stack().resource(`libvirt:${type}`), make()];
  for (const _ of [1, 2]) await expect(resource.up({ ...inputs, extraXml })).rejects.toThrow("does not keep ofset");
  await settle(resource, inputs);
  await resource.destroy();
});

test("a pool's fragment is applied whole, or refused", async () => {
  const [pool, inputs] = [stack().resource("libvirt:Pool"), { path: scratch() }];
  const both = "<target><permissions><mode>770</mode></permissions></target><features><cow state='no'/></features>";
  await settle(pool, { ...inputs, extraXml: "<target><permissions><mode>770</mode></permissions></target>" });
  const stored = () => virsh("pool-dumpxml", "--inactive", pool.name).then((xml) => xml.split("</available>")[1]);
  const before = await stored();
  for (const [extraXml, words] of [
    ["<target><nonsense/></target>", "does not keep <nonsense>"],
    ["<features><cow state='no' stat='yes'/></features>", "does not keep stat"],
    ["<target><path>/other</path></target>", "contradicts `path`"],
  ]) {
    for (const _ of [1, 2]) await expect(pool.up({ ...inputs, extraXml })).rejects.toThrow(words);
    expect(await stored()).toBe(before);
  }
  await settle(pool, { ...inputs, extraXml: both });
  expect(await stored()).toContain("<cow state='no'/>");
  await settle(pool, inputs);
  expect(await stored()).not.toContain("cow");
});
