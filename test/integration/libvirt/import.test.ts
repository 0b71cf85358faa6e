import { expect, test } from "vitest";
import { Operation } from "../../../provider/core/runtime/operation";
import { Session } from "../../../provider/core/runtime/session";
import { survey } from "../../../provider/libvirt/survey";
import { startLibvirtProxy } from "../../../tools/lab/libvirt-proxy";
import { isWrite, useDaemon } from "./support";

const { daemon, virsh, define, scratch, stack, withPool } = useDaemon();

test("what virsh made imports by name or UUID with full inputs, no write and no difference", async ({
  onTestFinished,
}) => {
  await virsh("pool-define-as", "hand", "dir", "--target", scratch("hand"));
  await virsh("pool-start", "hand", "--build");
  await virsh("vol-create-as", "hand", "base", "100000000", "--format", "qcow2");
  await virsh(
    "vol-create-as",
    "hand",
    "top",
    "1GiB",
    "--format",
    "qcow2",
    "--backing-vol",
    "base",
    "--backing-vol-format",
    "qcow2",
  );
  await virsh("vol-create-as", "hand", "data", "1MiB");
  await define(
    "net-define",
    `<network><name>hand</name><forward/><domain name='hand.test'/><ip address='10.78.0.1' netmask='255.255.255.0'>
     <dhcp><range start='10.78.0.10' end='10.78.0.20'/><host mac='52:54:00:AA:BB:01' ip='10.78.0.5'/></dhcp></ip></network>`,
  );
  await define(
    "define",
    `<domain type='qemu'><name>hand</name><memory unit='MB'>100</memory><vcpu current='1'>2</vcpu><os><type machine='pc'>hvm</type></os><devices>
     <disk type='file'><driver type='qcow2'/><source file='${scratch("hand")}/top'/><target dev='vda'/><boot order='2'/></disk>
     <disk type='volume'><source pool='hand' volume='data'/><target dev='vdb'/></disk>
     <disk type='file' device='cdrom'><target dev='hdc'/></disk>
     <interface type='network'><source network='hand'/><mac address='52:54:00:aa:bb:01'/><boot order='1'/></interface>
     </devices></domain>`,
  );
  const proxy = await startLibvirtProxy(daemon);
  onTestFinished(() => proxy.stop());
  const owner = stack({ libvirtUri: proxy.uri });
  const disks = [{ path: `${scratch("hand")}/top` }, { volume: "hand/data" }];
  const cases = [
    ["Pool", ["hand", await virsh("pool-uuid", "hand")], { path: scratch("hand") }, {}],
    [
      "Volume",
      ["hand/top", `${scratch("hand")}/top`],
      { pool: "hand", size: "1GiB", format: "qcow2", backingVolume: "hand/base" },
      {},
    ],
    ["Volume", ["hand/base"], { pool: "hand" }, { size: 100_000_000 }],
    [
      "Network",
      ["hand", await virsh("net-uuid", "hand")],
      {
        mode: "nat",
        cidrs: ["10.78.0.0/24"],
        dnsDomain: "hand.test",
        dhcpHosts: [{ ip: "10.78.0.5", mac: "52:54:00:aa:bb:01" }],
      },
      {},
    ],
    [
      "Domain",
      ["hand", await virsh("domuuid", "hand")],
      {
        memory: "96MiB",
        vcpus: 1,
        maxVcpus: 2,
        running: false,
        bootOrder: ["network", "hd"],
        disks: [{ volume: "hand/top" }, { volume: "hand/data" }],
      },
      { memory: "100MB", machine: "pc", disks, interfaces: [{ network: "hand", ip: "10.78.0.5" }] },
    ],
  ];
  for (const [type, ids, expected, respelt] of cases) {
    for (const id of ids) {
      const resource = owner.resource(`libvirt:${type}`);
      const inputs = await resource.import(id);
      expect(inputs).toMatchObject(expected);
      for (const program of [inputs, { name: inputs.name, ...expected, ...respelt }])
        expect(await resource.diff(program)).toEqual([]);
      await resource.refresh();
      expect(await resource.diff(inputs)).toEqual([]);
    }
  }
  expect(proxy.requests.filter(isWrite)).toEqual([]);

  const domain = owner.resource("libvirt:Domain");
  const inputs = await domain.import("hand");
  const before = await virsh("dumpxml", "hand");
  await domain.up({ ...inputs, vcpus: 2 });
  const unmarked = (await virsh("dumpxml", "hand")).replace(/ *<metadata>.*<\/metadata>\n/s, "");
  expect(unmarked).toBe(before.replace(" current='1'", ""));
  await domain.destroy();
  await expect(owner.resource("libvirt:Domain").import("hand")).rejects.toThrow('has no domain "hand"');
});

test("a survey lists each object with its import id and its mark", async () => {
  const { stack, pool, resource, volume } = await withPool();
  const disk = await volume({ size: "1MiB" });
  const seed = stack.resource("libvirt:CloudInitDisk");
  await seed.up({ pool });
  const session = new Session({ libvirtUri: daemon.uri });
  const operation = new Operation(session, { timeoutMs: 60_000, readOnly: true });
  const ours = (await survey(operation)).filter(({ mark }) => mark?.owner === stack.owner);
  operation.end();
  await session.close();
  expect(ours.map(({ type, id }) => `${type} ${id}`).sort()).toEqual([
    `baremetal:libvirt:CloudInitDisk ${seed.id}`,
    `baremetal:libvirt:Pool ${resource.id}`,
    `baremetal:libvirt:Volume ${disk.id}`,
  ]);
});
