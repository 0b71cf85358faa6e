import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { ensureDebianImage } from "../../../tools/lab/agent/images";
import { ensureGuest } from "../../../tools/lab/guest";
import { until } from "../../../tools/lab/process";
import { settle } from "../../integration/libvirt/guests";
import { useDaemon } from "../../integration/libvirt/support";

const { daemon, virsh, withPool, file, subnet } = useDaemon();
let guest;
beforeAll(async () => {
  guest = await ensureGuest();
});

const linux = (words = "") => ({
  ...{ type: "qemu", memory: "256MiB", shutdownTimeout: 0, console: { logFile: file("") } },
  ...{ kernel: guest.kernel, initrd: guest.initrd, cmdline: `${guest.cmdline} ${words}`.trim() },
});

async function withNetwork() {
  const { stack, ...rest } = await withPool();
  const [network, net] = [stack.resource("libvirt:Network"), subnet()];
  await network.up({ mode: "isolated", cidrs: [`${net}.0/24`] });
  return { ...rest, stack, network: network.name, net };
}

/** Runs a command in the guest, through its agent. */
async function inGuest(domain, script) {
  const send = async (execute, args) =>
    JSON.parse(await virsh("qemu-agent-command", domain.id, JSON.stringify({ execute, arguments: args }))).return;
  const { pid } = await send("guest-exec", { path: "/bin/sh", arg: ["-c", script], "capture-output": true });
  const ended = await until("the command", () => send("guest-exec-status", { pid }).then((one) => one.exited && one));
  return Buffer.from(ended["out-data"] ?? "", "base64")
    .toString()
    .trim();
}

test("Debian's cloud-init fails a guest with its own error, and a re-image waits until it has succeeded", async () => {
  const { stack, pool, volume } = await withPool();
  const base = await volume({ source: await ensureDebianImage() });
  const disk = await volume({ backingVolume: base.id, rebuildTrigger: 1 });
  const [seed, domain] = [stack.resource("libvirt:CloudInitDisk"), stack.resource("libvirt:Domain")];
  const network = { interfaces: [{ name: "lo", addresses: ["192.0.2.1/32"] }] };
  await seed.up({ pool, network, userData: "#!/bin/sh\necho the script gives up\nexit 3\n" });
  const inputs = {
    ...{ type: "qemu", memory: "512MiB", shutdownTimeout: 0, restartOnChange: true, console: { logFile: file("") } },
    ...{ disks: [{ volume: disk.id }], cloudInit: seed.id, readyWhen: { cloudInit: true } },
  };
  await expect(domain.up(inputs)).rejects.toThrow(
    /cloud-init did not succeed[\s\S]*status: error[\s\S]*scripts.user[\s\S]*end of its console log[\s\S]*the script gives up/,
  );

  // Otherwise the power cut empties the files that cloud-init has just written, and its next run fails on those.
  await inGuest(domain, "sync");
  await virsh("destroy", domain.id);
  await seed.up({
    pool,
    network,
    metaData: "instance-id: second\n",
    userData: "#!/bin/sh\nsleep 10\necho done >/run/result\n",
  });
  await settle(domain, inputs);
  expect(await inGuest(domain, "cat /run/result; echo old >/kept")).toBe("done");

  await disk.up({ pool, backingVolume: base.id, rebuildTrigger: 2 });
  expect(await inGuest(domain, "cat /run/result /kept")).toBe("done");
  await domain.destroy();
});

test("a rollback to a running guest's snapshot brings back its memory, and a guest with no cloud-init says so", async () => {
  const { stack, volume, network } = await withNetwork();
  const disk = await volume({ size: "8MiB", format: "qcow2" });
  const [domain, snapshot] = [stack.resource("libvirt:Domain"), stack.resource("libvirt:Snapshot")];
  const inputs = {
    ...linux("lab_agent_delay=1"),
    disks: [{ volume: disk.id }],
    interfaces: [{ network, waitForIp: "agent" }],
  };
  await expect(domain.up({ ...inputs, readyWhen: { cloudInit: true } })).rejects.toThrow("cannot run cloud-init");
  await domain.up(inputs);
  const write = (word) => inGuest(domain, `echo ${word} >/in-memory; echo ${word} >/dev/vda; sync`);
  await write("old");
  await settle(snapshot, { domain: domain.id, memory: true });
  await write("new");
  await settle(snapshot, { domain: domain.id, memory: true, revertTrigger: 1 });
  const read = () => inGuest(domain, "echo 3 >/proc/sys/vm/drop_caches; cat /in-memory; head -c 3 /dev/vda");
  expect(await until("the agent", () => read().catch(() => ""))).toBe("old\nold");
  await domain.refresh();
  expect([domain.messages, await domain.diff(inputs)]).toEqual([[], []]);
  await stack.destroy(snapshot, domain);
});

test("after a restart into a kernel panic the old lease is no sign of life, also in the next run", async () => {
  const { stack, network } = await withNetwork();
  const domain = stack.resource("libvirt:Domain");
  const inputs = { ...linux(), restartOnChange: true, interfaces: [{ network, waitForIp: true }] };
  await domain.up(inputs);
  const { ipv4 } = domain.outputs;

  // This system comes up and talks, but asks for no lease. The next one panics.
  await expect(
    domain.up({ ...inputs, cmdline: `${guest.cmdline} lab_address=192.0.2.7/24` }, { timeoutSeconds: 30 }),
  ).rejects.toThrow("waiting for an IP address");
  const broken = { ...inputs, cmdline: `${guest.cmdline} rdinit=/missing` };
  await expect(domain.up(broken, { timeoutSeconds: 10 })).rejects.toThrow("Timed out");
  await until("the panic", () => readFileSync(inputs.console.logFile, "utf8").includes("Kernel panic"));
  await expect(domain.up(broken, { timeoutSeconds: 10 })).rejects.toThrow(/end of its console log[\s\S]*Kernel panic/);
  expect(await virsh("net-dhcp-leases", network)).toContain(ipv4);

  await settle(domain, { ...inputs, cmdline: `${guest.cmdline} mended` });
  expect(domain.outputs.ipv4).toBe(ipv4);
  await domain.destroy();
});

test("a re-image waits for a lease of the new system, and the old lease stays out of the outputs", async () => {
  const { stack, pool, volume, network } = await withNetwork();
  const on = async (clientId) => {
    const base = await volume({ source: file(clientId.padEnd(1 << 20)) });
    return { pool, backingVolume: base.id, onChange: "rebuild" };
  };
  const [disk, seed] = [await volume(await on("aa01")), stack.resource("libvirt:CloudInitDisk")];
  // The disk holds the system's DHCP client id. With "none" the system talks, but asks for no lease.
  const script =
    'id=$(head -c 4 /dev/vda); echo "client $id"; [ $id = none ] || udhcpc -i eth0 -s /lease -T 1 -C -x 61:$id';
  await seed.up({ pool, userData: `#!/bin/sh\n${script}\n` });
  const domain = stack.resource("libvirt:Domain");
  const inputs = {
    ...linux("lab_address=192.0.2.7/24"),
    ...{ restartOnChange: true, disks: [{ volume: disk.id }], cloudInit: seed.id },
    interfaces: [{ network, waitForIp: "lease" }],
  };
  await domain.up(inputs);
  const { ipv4 } = domain.outputs;

  const silent = await on("none");
  await expect(disk.up(silent, { timeoutSeconds: 15 })).rejects.toThrow("waiting for an IP address");
  await until("the boot", () => readFileSync(inputs.console.logFile, "utf8").includes("client none"));
  await expect(disk.up(silent, { timeoutSeconds: 10 })).rejects.toThrow(/client none[\s\S]*To stop waiting/);

  await disk.up(await on("aa02"));
  await domain.refresh();
  expect(await virsh("net-dhcp-leases", network)).toContain(`${ipv4}/`);
  expect(Object.values(domain.outputs.addresses)).toEqual([[domain.outputs.ipv4]]);
  expect(disk.messages.join()).toContain(`now has ${domain.outputs.ipv4} in place of ${ipv4}`);
  await domain.destroy();
});

test("a new guest gets the fixed address of a deleted one, or says whose lease keeps it from that", async () => {
  const { stack, network, net } = await withNetwork();
  const nic = { network, ip: `${net}.10`, waitForIp: true };
  for (const name of ["first", "second"]) {
    const domain = stack.resource("libvirt:Domain", name);
    await domain.up({ ...linux(), interfaces: [nic] });
    expect([domain.outputs.ipv4, domain.messages]).toEqual([nic.ip, []]);
    await domain.destroy();
  }
  const third = stack.resource("libvirt:Domain");
  const inputs = { ...linux(), interfaces: [{ ...nic, mac: "52:54:00:25:00:03" }] };
  expect(await third.preview(inputs)).toContain(`${nic.ip} is still leased to 52:54:00:`);
  for (const _ of ["run", "rerun"]) {
    await expect(third.up(inputs)).rejects.toThrow(`in place of ${nic.ip}. ${nic.ip} is still leased to`);
  }
  await third.destroy();
});

test("tcpPort is probed at the guest's own address", async () => {
  const { stack, network, pool } = await withNetwork();
  const seed = stack.resource("libvirt:CloudInitDisk");
  await seed.up({ pool, userData: "#!/bin/sh\nsleep 3\nnc -ll -p 8080 -e sh -c 'echo was probed >/dev/console' &\n" });
  const inputs = { ...linux(), cloudInit: seed.id, interfaces: [{ network }], readyWhen: { tcpPort: 8080 } };
  // Only a process in the daemon's namespace can reach its guests.
  const program = `
    import { createStack } from ${JSON.stringify(require.resolve("../../../tools/lab/handlers.ts"))};
    createStack(${JSON.stringify(stack.config)}).resource("libvirt:Domain", "probed").up(${JSON.stringify(inputs)});`;
  await daemon.inside(process.execPath, require.resolve("tsx/cli"), file(program, "probe.ts"));
  await until("the guest to say so", () => readFileSync(inputs.console.logFile, "utf8").includes("\nwas probed"));
  await virsh("destroy", "probed");
});
