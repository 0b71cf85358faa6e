import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { ensureGuest, GUEST_SAYS } from "../../../tools/lab/guest";
import { until } from "../../../tools/lab/process";
import { BARE, useDaemon } from "./support";

const { daemon, virsh, stack, withPool, file, subnet } = useDaemon();
let guest;
beforeAll(async () => {
  guest = await ensureGuest();
});

const linux = (words = "") => ({
  ...{ type: "qemu", memory: "256MiB", console: { logFile: file("") } },
  ...{ kernel: guest.kernel, initrd: guest.initrd, cmdline: `${guest.cmdline} ${words}`.trim() },
});

test("a running guest takes disks and interfaces live, and shuts down cleanly when it must", async () => {
  const { stack, volume } = await withPool();
  const [network, net] = [stack.resource("libvirt:Network"), subnet()];
  await network.up({ cidrs: [`${net}.0/24`] });
  const first = { network: network.name, ip: `${net}.10`, waitForIp: "lease" };
  const inputs = { ...linux(), maxMemory: "384MiB", maxVcpus: 2, interfaces: [first] };
  const domain = stack.resource("libvirt:Domain");
  await domain.up(inputs);
  const { uuid, macs, ipv4 } = domain.outputs;
  expect(ipv4).toBe(`${net}.10`);
  expect(await stack.invoke("libvirt:getDomainAddresses", { domain: uuid })).toEqual({
    ipv4,
    interfaces: [{ mac: macs[0], addresses: [ipv4] }],
  });

  const running = await virsh("domid", uuid);
  const disk = await volume({ size: "8MiB" });
  await domain.up({
    ...inputs,
    memory: "320MiB",
    vcpus: 2,
    disks: [{ volume: disk.id }],
    interfaces: [first, { network: network.name }],
  });
  expect(domain.messages).toEqual([]);
  expect(domain.outputs).toMatchObject({ pendingRestart: false, macs: [macs[0], expect.any(String)] });
  expect(await virsh("domblklist", uuid)).toContain(disk.outputs.path);
  await until("the balloon to give way", async () =>
    /CPU\(s\): +2[\s\S]*Used memory: +327680/.test(await virsh("dominfo", uuid)),
  );

  const unplugged = { ...inputs, memory: "320MiB", vcpus: 2, disks: [] };
  await domain.up(unplugged);
  await until("the guest to let go", async () => (await domain.refresh()) && !domain.outputs.pendingRestart);
  expect([await virsh("domblklist", uuid), await virsh("domid", uuid)]).toEqual(["", running]);

  await domain.up({ ...unplugged, running: false });
  expect(readFileSync(inputs.console.logFile, "utf8")).toContain(GUEST_SAYS.shuttingDown);
  expect(domain.messages).toEqual([]);
  expect(domain.outputs).toMatchObject({ uuid, macs, state: "shut off" });
});

test("a running guest that is taken out of the program is shut down before it is deleted", async () => {
  const { stack, volume } = await withPool();
  const network = stack.resource("libvirt:Network");
  await network.up({ cidrs: [`${subnet()}.0/24`] });
  const disk = await volume({ size: "8MiB" });
  const inputs = { ...linux(), disks: [{ volume: disk.id }], interfaces: [{ network: network.name, waitForIp: true }] };
  const domain = stack.resource("libvirt:Domain");
  await domain.up(inputs);
  stack.config.remove = [domain.name];
  await domain.remove();
  expect(readFileSync(inputs.console.logFile, "utf8")).toContain(GUEST_SAYS.shuttingDown);
  expect([domain.messages, await virsh("list", "--all")]).toEqual([[], expect.not.stringContaining(domain.name)]);
});

test("a late agent on a bridge is waited for, and link-local addresses are skipped", async () => {
  await daemon.inside("ip", "link", "add", "testbr0", "up", "type", "bridge");
  const domain = stack().resource("libvirt:Domain");
  await domain.up({
    ...linux("lab_address=192.0.2.7/24 lab_agent_delay=2"),
    interfaces: [{ bridge: "testbr0", waitForIp: "agent" }],
  });
  expect(await virsh("domifaddr", domain.name, "--source", "agent")).toContain("fe80:");
  expect(Object.values(domain.outputs.addresses)).toEqual([["192.0.2.7"]]);

  await daemon.inside("ip", "address", "add", "192.0.2.1/24", "dev", "testbr0");
  await daemon.inside("busybox", "ping", "-c", "1", "-w", "60", "192.0.2.7");
  // libvirt 9 cannot read the ARP table of a recent kernel. Then its reason must come through.
  const ours = await stack()
    .invoke("libvirt:getDomainAddresses", { domain: domain.name, source: "arp" })
    .then(({ ipv4 }) => ipv4, String);
  const witness = await virsh("domifaddr", domain.name, "--source", "arp").catch(String);
  expect(witness).toContain(ours.split(": ").pop());
  await domain.destroy();
});

test("a guest that never asks for an address times out, and stays in state", async () => {
  const owner = stack();
  const [network, domain] = [owner.resource("libvirt:Network"), owner.resource("libvirt:Domain")];
  await network.up({ cidrs: [`${subnet()}.0/24`] });
  const inputs = { ...BARE, interfaces: [{ network: network.name, waitForIp: true }] };
  await domain.up({ ...inputs, interfaces: [{ network: network.name }] });
  await expect(domain.up(inputs, { timeoutSeconds: 3 })).rejects.toThrow(
    /Timed out after 3s: waiting for an IP address on 52:54:00/,
  );
  await domain.refresh();
  expect(await domain.diff(inputs)).toContainEqual(expect.stringContaining("interfaces"));
  await domain.destroy();
  expect(await virsh("list", "--all")).not.toContain(domain.name);
});
