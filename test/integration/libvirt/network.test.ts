import { expect, test } from "vitest";
import { unique, uniqueMac } from "../../../tools/lab/shared";
import { BARE, useDaemon } from "./support";

const { daemon, virsh, stack, subnet, xml, define } = useDaemon();
const views = (name) => Promise.all([virsh("net-dumpxml", name), virsh("net-dumpxml", name, "--inactive")]);
const link = (bridge) => daemon.inside("ip", "-oneline", "address", "show", bridge);

async function attached(more = {}) {
  const [owner, net] = [stack(), subnet()];
  const inputs = { cidrs: [`${net}.0/24`], ...more };
  const network = owner.resource("libvirt:Network");
  await network.up(inputs);
  const guest = owner.resource("libvirt:Domain");
  await guest.up({ ...BARE, interfaces: [{ network: network.name }] });
  return { net, inputs, network, guest };
}

test.each(["nat", "route", "isolated", "open"])(
  "a dual-stack network in mode %s runs, and shows no difference",
  async (mode) => {
    const net = subnet();
    const inputs = {
      mode,
      cidrs: [`${net}.0/24`, `FD00:${net.split(".")[2]}:0::/64`],
      dhcpRanges: [{ start: `${net}.100`, end: `${net}.199` }],
      dnsDomain: "lab.test",
      dnsmasqOptions: [`address=/apps.lab.test/${net}.5`],
      mtu: 1400,
    };
    const network = stack().resource("libvirt:Network");
    await network.up(inputs);
    expect(await link(network.outputs.bridge)).toMatch(new RegExp(`${net}.1/24[\\s\\S]*fd00:\\d+::1/64`));
    const conf = await daemon.inside("cat", `/var/lib/libvirt/dnsmasq/${network.name}.conf`);
    for (const line of [inputs.dnsmasqOptions[0], "domain=lab.test", `dhcp-range=${net}.100,${net}.199`])
      expect(conf).toContain(line);
    await network.refresh();
    expect(await network.diff(inputs)).toEqual([]);
    await network.destroy();
    expect(await virsh("net-list", "--all")).not.toContain(network.name);
  },
);

test("a network on the host's own bridge takes a guest, and leaves the bridge behind", async () => {
  await daemon.inside("ip", "link", "add", "hostbr0", "type", "bridge");
  const owner = stack();
  const [network, guest] = [owner.resource("libvirt:Network"), owner.resource("libvirt:Domain")];
  await network.up({ mode: "bridge", bridge: "hostbr0" });
  await guest.up({ ...BARE, interfaces: [{ network: network.id }] });
  expect(await daemon.inside("ip", "link", "show", "master", "hostbr0")).toContain("vnet");
  await guest.refresh();
  expect(guest.outputs.pendingRestart).toBe(false);
  expect(await guest.diff({ ...BARE, interfaces: [{ network: network.id }] })).toEqual([]);
  await guest.destroy();
  await network.destroy();
  expect(await daemon.inside("ip", "link")).toContain("hostbr0");
});

test("DNS and DHCP entries apply live, and those of others stay", async () => {
  const { net, inputs, network, guest } = await attached();
  const ports = () => daemon.inside("ip", "-oneline", "link", "show", "master", network.outputs.bridge);
  const tap = (await ports()).split(":")[1];
  await virsh(
    "net-update",
    network.name,
    "add",
    "dns-host",
    `<host ip='${net}.9'><hostname>foreign</hostname></host>`,
    "--live",
    "--config",
  );

  const mac = uniqueMac();
  const edited = {
    ...inputs,
    dhcpRanges: [{ start: `${net}.50`, end: `${net}.60` }],
    dhcpHosts: [{ mac, ip: `${net}.10`, hostname: "a" }],
    dnsHosts: [
      { ip: `${net}.11`, hostname: "api" },
      { ip: `${net}.11`, hostname: "api-int" },
      { ip: `${net}.12`, hostnames: ["api"] },
    ],
  };
  await network.up(edited);
  for (const view of await views(network.name)) {
    for (const text of [`mac='${mac}' name='a' ip='${net}.10'`, "api-int", "foreign", `start='${net}.50'`])
      expect(view).toContain(text);
  }
  expect(await network.diff(edited)).toEqual([]);
  await virsh("net-update", network.name, "delete", "ip-dhcp-host", `<host mac='${mac}'/>`, "--live");
  await network.refresh();
  await network.up(edited);
  expect(await virsh("net-dumpxml", network.name)).toContain(mac);

  await network.up({ ...inputs, dhcpHosts: [{ mac, ip: `${net}.20` }] });
  for (const view of await views(network.name)) {
    expect(view).toMatch(new RegExp(`foreign[\\s\\S]*start='${net}.2'[\\s\\S]*${net}.20'`));
    expect(view).not.toMatch(new RegExp(`api|${net}.10'`));
  }
  expect(network.outputs.pendingRestart).toBe(false);
  expect(await ports()).toContain(tap);
  await guest.destroy();
});

test("an edit that needs a restart waits while a guest is attached", async () => {
  const { inputs, network, guest } = await attached();
  const edited = { ...inputs, dnsDomain: "new.test" };
  expect(await network.preview(edited)).toContain("needs a restart for its new dnsDomain");
  await network.up(edited);
  expect((await views(network.name)).map((view) => view.includes("new.test"))).toEqual([false, true]);
  expect(network.outputs.pendingRestart).toBe(true);
  await expect(network.destroy()).rejects.toThrow(guest.name);

  await guest.destroy();
  const next = subnet();
  await network.up({ ...edited, cidrs: [`${next}.254/24`] });
  expect(await link(network.outputs.bridge)).toContain(`${next}.254/24`);
  expect(network.outputs).toMatchObject({
    pendingRestart: false,
    dhcpRanges: [{ start: `${next}.1`, end: `${next}.253` }],
  });
});

test("an interface's address is reserved, kept through network edits, and freed with the domain", async () => {
  const [owner, net] = [stack(), subnet()];
  const network = owner.resource("libvirt:Network");
  await network.up({ cidrs: [`${net}.0/24`] });
  const guests = [0, 1, 2].map(() => owner.resource("libvirt:Domain"));
  const declare = (more) => ({ ...BARE, running: false, interfaces: [{ network: network.name, ...more }] });
  await owner.run(() =>
    Promise.all([
      guests[0].up(declare({ ip: `${net}.10` })),
      guests[1].up(declare({ hostname: "one" })),
      guests[2].up(declare({ hostname: "two" })),
      network.up({ cidrs: [`${net}.0/24`], dnsHosts: [{ ip: `${net}.5`, hostname: "api" }] }),
    ]),
  );
  const reserved = async (...flags) =>
    (await xml("net-dumpxml", network.name, ...flags))
      .all("ip/dhcp/host")
      .map((host) => host.get("@ip"))
      .sort();
  expect(await reserved()).toEqual([`${net}.10`, `${net}.253`, `${net}.254`]);
  expect(await reserved("--inactive")).toEqual(await reserved());

  await expect(guests[1].up(declare({ ip: `${net}.10` }))).rejects.toThrow("already reserved");
  await expect(guests[1].up(declare({ ip: "192.0.2.1" }))).rejects.toThrow("outside the subnets");
  await guests[0].up(declare({ ip: `${net}.11` }));
  await guests[1].up(declare({}));
  await guests[2].destroy();
  // Made anew, a guest must be able to take the lease that it had.
  await guests[2].up(declare({ ip: `${net}.12` }));
  const { macs } = guests[2].outputs;
  await guests[2].destroy();
  await guests[2].up(declare({ ip: `${net}.12` }));
  expect(guests[2].outputs.macs).toEqual(macs);
  await guests[2].destroy();
  expect([await reserved(), await reserved("--inactive")]).toEqual([[`${net}.11`], [`${net}.11`]]);
});

test("a network that cannot start stays in state, and a stopped one is started again", async () => {
  const [owner, net] = [stack(), subnet()];
  const inputs = { cidrs: [`${net}.0/24`] };
  const [first, second] = [owner.resource("libvirt:Network"), owner.resource("libvirt:Network")];
  await expect(first.preview({})).rejects.toThrow("needs `cidrs`");
  await first.up(inputs);
  await expect(second.up(inputs)).rejects.toThrow("already in use");
  await first.destroy();
  await second.up(inputs);
  await virsh("net-destroy", second.name);
  await second.refresh();
  await second.up(inputs);
  expect(await virsh("net-info", second.name)).toMatch(/Active: +yes/);
});

test("a network that changes only its name makes way for its replacement", async () => {
  const [network, cidrs] = [stack().resource("libvirt:Network"), [`${subnet()}.0/24`]];
  await network.up({ cidrs });
  const name = unique("renamed");
  expect(await network.up({ name, cidrs })).toBe("replace");
  expect(await virsh("net-info", name)).toMatch(/Active: +yes/);
  expect(await virsh("net-list", "--all")).not.toContain(network.name);
});

test("a network made by hand is adopted and released with its XML intact", async () => {
  const [name, net] = [unique("hand"), subnet()];
  await define(
    "net-define",
    `<network><name>${name}</name><dns><forwarder addr='${net}.53'/></dns><ip address='${net}.1' netmask='255.255.255.0'/></network>`,
  );
  await virsh("net-start", name);
  const before = await views(name);
  const network = stack().resource("libvirt:Network", name);
  await network.up({ cidrs: [`${net}.0/24`] });
  await expect(stack().resource("libvirt:Network", name).up({})).rejects.toThrow("is owned by");
  await network.destroy();
  expect(await views(name)).toEqual(before);
});

test("24 networks that are made in one run each get a bridge of their own", async () => {
  const owner = stack();
  const networks = Array.from({ length: 24 }, () => owner.resource("libvirt:Network"));
  await owner.run(() => Promise.all(networks.map((one) => one.up({ mode: "isolated" }))));
  expect(new Set(networks.map(({ outputs }) => outputs.bridge)).size).toBe(24);
  await owner.run(() => Promise.all(networks.map((one) => one.destroy())));
});

test("a network that libvirt gave another's bridge gets a new one", async () => {
  const [first, second] = [stack().resource("libvirt:Network"), stack().resource("libvirt:Network")];
  for (const one of [first, second]) await one.up({ mode: "isolated" });
  await virsh("net-destroy", second.name);
  // libvirt refuses to define this, but does not check what it loads.
  const edit = `s/'${second.outputs.bridge}'/'${first.outputs.bridge}'/`;
  await daemon.inside("sed", "-i", edit, `/etc/libvirt/qemu/networks/${second.name}.xml`);
  await daemon.restart();
  await second.refresh();
  expect(second.outputs.bridge).toBe(first.outputs.bridge);
  await second.up({ mode: "isolated" });
  expect(second.outputs.bridge).not.toBe(first.outputs.bridge);
  expect(await virsh("net-list", "--name")).toContain(second.name);
});
