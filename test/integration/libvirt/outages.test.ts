import { expect, test } from "vitest";
import { procedures } from "../../../provider/libvirt/client/rpc/procedures";
import { createStack } from "../../../tools/lab/handlers";
import { startLibvirtProxy } from "../../../tools/lab/libvirt-proxy";
import { BARE, hashOf, isWrite, serve, useDaemon } from "./support";

const { daemon, virsh, scratch, withPool, image, subnet } = useDaemon();
const calls = (name) => (request) => request.procedure === procedures[name].number && request.type === "call";

async function proxied({ onTestFinished }) {
  const proxy = await startLibvirtProxy(daemon);
  onTestFinished(() => proxy.stop());
  return { proxy, ...(await withPool({ libvirtUri: `${proxy.uri}&keepalive_interval=0.5&keepalive_count=3` })) };
}

test("no daemon, a dead one or a bad URI each give a short error that names the setting", async () => {
  const failure = (config, env = {}) =>
    createStack(config, { env })
      .resource("libvirt:Pool")
      .up({ path: "/srv/x" })
      .catch(({ message }) => message);
  expect(await failure({})).toContain("baremetal:libvirtUri");
  expect(await failure({}, { LIBVIRT_DEFAULT_URI: "qemu://system" })).toMatch(/^LIBVIRT_DEFAULT_URI must end in/);
  expect(await failure({ libvirtUri: `qemu:///system?socket=${scratch("absent")}` })).toMatch(
    /^Cannot reach libvirt .*ENOENT.*absent\n.*baremetal:libvirtUri\.$/,
  );
});

test("a server that is not libvirt gives an error, not a hang", async (context) => {
  const url = await serve(context, (_, response) => response.end());
  const stack = createStack({ libvirtUri: `${url.replace("http", "qemu+tcp")}/system` });
  await expect(stack.invoke("libvirt:getHostInfo")).rejects.toThrow("not libvirt's");
});

test.for(["drop-reply", "truncate", "oversized", "stall-reply"])(
  "after %s, no write is sent twice",
  async (fault, context) => {
    const { proxy, stack, volume } = await proxied(context);
    const writes = ["volumeCreate", "domainDefine", "domainStart"];
    const rules = writes.map((name) => proxy.inject({ at: calls(name), fault }));
    const disk = await volume({ size: "1MiB" });
    const domain = stack.resource("libvirt:Domain");
    await domain.up({ ...BARE, disks: [{ volume: disk.id }] });
    expect(rules.map(({ hits }) => hits.length)).toEqual([1, 1, 1]);
    expect(writes.map((name) => proxy.requests.filter(calls(name)).length)).toEqual([1, 1, 1]);
    expect(await virsh("domstate", domain.name)).toBe("running");
    await domain.destroy();
  },
);

test("a restart of the daemon in mid-upload is ridden out", async (context) => {
  const { proxy, volume } = await proxied(context);
  const { source, checksum } = image(8);
  let packets = 0;
  const rule = proxy.inject({ at: ({ type }) => type === "stream" && ++packets === 4, before: () => daemon.restart() });
  expect(hashOf((await volume({ source })).outputs.path)).toBe(checksum);
  expect(rule.hits).toHaveLength(1);
});

test("a daemon that is down drops nothing from state", async (context) => {
  const { proxy, resource } = await proxied(context);
  await proxy.stop();
  await expect(resource.refresh()).rejects.toThrow("Cannot reach libvirt");
  await proxy.listen();
  expect(await resource.refresh()).toBe(true);
});

test("previews and refreshes share one connection, and write nothing", async (context) => {
  const { proxy, stack, pool, volume } = await proxied(context);
  const disk = await volume({ size: "1MiB" });
  const [network, domain] = [stack.resource("libvirt:Network"), stack.resource("libvirt:Domain")];
  await network.up({ cidrs: [`${subnet()}.0/24`] });
  await domain.up(BARE);
  proxy.reset();
  const { connections } = proxy;
  await stack.run(async () => {
    await disk.preview({ pool, size: "2MiB" });
    expect(await network.preview({ cidrs: [`${subnet()}.0/24`] })).toContain("will restart");
    expect(await domain.preview({ ...BARE, running: false })).toContain("will shut down");
    await stack.resource("libvirt:CloudInitDisk").preview({ pool });
    for (const resource of [disk, network, domain]) await resource.refresh();
  });
  expect(proxy.requests.filter(isWrite)).toEqual([]);
  expect(proxy.connections - connections).toBe(1);
  await domain.destroy();
});
