import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { unique } from "../../../tools/lab/shared";
import { STOPPED, settle, useGuests } from "./guests";
import { BARE } from "./support";

const { daemon, virsh, stack, stored, created, define, scratch, subnet, argumentsOf } = useGuests();

const MDEV = "C2177883-F1BB-47F0-914D-32A22E3A8804";

test.for([
  [
    "interfaces",
    [[{ direct: "eth0" }, { user: true }], /type="direct".*dev="eth0" mode="bridge".*type="user"/],
    [[{ direct: { device: "eth1", mode: "vepa" } }, { bridge: "br0", vlan: 7 }], /dev="eth1" mode="vepa".*<tag id="7"/],
    [
      [{ direct: "eth1" }, { bridge: "ovs0", openvswitch: true, vlan: { trunk: [7, 8], native: 8 } }],
      /mode="bridge".*trunk="yes".*id="8" nativeMode="untagged".*type="openvswitch"/,
    ],
    [[{ user: true }, { bridge: "ovs0" }], /^(?!.*(vlan|openvswitch|direct))/],
    [[], /^(?!.*<interface)/],
  ],
  [
    "filesystems",
    [[{ source: "/srv/a", target: "a" }], /"memfd".*"shared".*type="virtiofs".*dir="\/srv\/a"/],
    [
      [
        { source: "/srv/b", target: "a" },
        { source: "/srv/c", target: "c", driver: "9p", readOnly: true },
      ],
      /\/srv\/b.*"mapped".*<readonly/,
    ],
    [
      [{ source: "/srv/b", target: "a", driver: "9p", accessMode: "squash" }],
      /^(?!.*(memoryBacking|virtiofs|readonly)).*"squash"/,
    ],
    [[], /^(?!.*<filesystem)/],
  ],
  [
    "hostDevices",
    [
      [{ pci: "3B:00.1" }, { usb: "046D:c52b" }],
      /managed="yes".*bus="0x3b" slot="0x00" function="0x1".*vendor id="0x046d"/,
    ],
    [[{ usb: "001.004" }, { mdev: MDEV }], /^(?!.*0x3b).*bus="1" device="4".*uuid="c2177883-/],
    [[], /^(?!.*<hostdev)/],
  ],
])("%s are created, edited, imported and taken out", async ([input, ...steps]) => {
  const domain = stack().resource("libvirt:Domain");
  for (const [value, pattern] of steps) {
    await settle(domain, { ...STOPPED, [input]: value });
    expect(String((await stored(domain)).drop("metadata")).replaceAll("\n", "")).toMatch(pattern);
    const imported = stack().resource("libvirt:Domain");
    const inputs = await imported.import(domain.name);
    expect(inputs[input] ?? []).toHaveLength(value.length);
    for (const program of [inputs, { ...inputs, [input]: value }]) expect(await imported.diff(program)).toEqual([]);
  }
  await domain.destroy();
});

test("a folder or a VLAN that a running guest gets only at its next start says so", async () => {
  await daemon.inside("ip", "link", "add", "devbr0", "up", "type", "bridge");
  const source = scratch();
  mkdirSync(source);
  const inputs = { ...BARE, interfaces: [{ bridge: "devbr0" }] };
  const domain = await created(inputs);
  const shared = { ...inputs, filesystems: [{ source, target: "share", driver: "9p" }] };
  expect(await domain.preview(shared)).toContain("needs a restart");
  await settle(domain, { ...shared, restartOnChange: true });
  expect((await argumentsOf(domain)).join()).toContain(`path=${source}`);
  await domain.up({ ...shared, interfaces: [{ bridge: "devbr0", vlan: 7 }] });
  expect([domain.outputs.pendingRestart, domain.messages.join()]).toEqual([
    true,
    expect.stringContaining("needs a restart"),
  ]);
  await domain.destroy();
});

test("a private IPv6 subnet is masqueraded on a new network, and warned of on one that exists", async () => {
  const rules = () => daemon.inside("sh", "-c", "ip6tables-save -t nat; nft list ruleset; true");
  const masquerades = async (prefix) => new RegExp(`${prefix}::/64.*masquerade`, "i").test(await rules());
  const [network, inputs] = [stack().resource("libvirt:Network"), { cidrs: [`${subnet()}.0/24`, "fd77:1::/64"] }];
  await settle(network, inputs);
  expect(await masquerades("fd77:1")).toBe(true);
  await settle(network, { ...inputs, natIpv6: false });
  expect(await masquerades("fd77:1")).toBe(false);

  const name = unique("hand");
  await define(
    "net-define",
    `<network><name>${name}</name><forward/><ip family='ipv6' address='fd77:2::1' prefix='64'/></network>`,
  );
  const adopted = stack().resource("libvirt:Network", name);
  await settle(adopted, { mode: "nat", cidrs: ["fd77:2::/64"] });
  expect(await adopted.preview({ cidrs: ["fd77:2::/64"], autostart: true })).toContain("does not masquerade");
  expect(await masquerades("fd77:2")).toBe(false);
  await settle(adopted, { cidrs: ["fd77:2::/64"], natIpv6: true, restartOnChange: true });
  expect(await masquerades("fd77:2")).toBe(true);
});

test("a network moves between Open vSwitch, macvtap and a plain bridge", async () => {
  await daemon.inside("ip", "link", "add", "devbr1", "up", "type", "bridge");
  const network = stack().resource("libvirt:Network");
  for (const [inputs, pattern] of [
    [{ bridge: "devbr1", openvswitch: true }, /<bridge name='devbr1'.*type='openvswitch'/s],
    [{ forwardDevice: "devbr1" }, /^(?!.*(<bridge|virtualport)).*<interface dev='devbr1'/s],
    [{ bridge: "devbr1" }, /^(?!.*(<interface|virtualport)).*<bridge name='devbr1'/s],
  ]) {
    await settle(network, { mode: "bridge", ...inputs });
    expect(await virsh("net-dumpxml", network.name)).toMatch(pattern);
  }
  await network.destroy();
});
