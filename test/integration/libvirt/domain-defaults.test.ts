import { beforeAll, expect, test } from "vitest";
import { ensureDebianPackages } from "../../../tools/lab/install";
import { unique } from "../../../tools/lab/shared";
import { STOPPED, settle, useGuests } from "./guests";
import { BARE } from "./support";

beforeAll(() => ensureDebianPackages(["ovmf"]));
const { virsh, stack, created, define, file, argumentsOf, withPool } = useGuests();

const image = () => ({ path: file(Buffer.alloc(4096)) });

/** The file of the disk to which QEMU gives the lowest boot index. */
async function bootsFrom(domain) {
  const words = await argumentsOf(domain);
  const { drive } = JSON.parse(words.find((word) => /"bootindex":1\b/.test(word)));
  const node = drive.replace("format", "storage");
  return JSON.parse(words.find((word) => word.includes(`"node-name":"${node}"`))).filename;
}

test("an emulated guest gets a CPU that Enterprise Linux 9 runs on, and its seed on virtio SCSI", async () => {
  const domain = await created({ ...BARE, cloudInit: image().path });
  const command = { execute: "qom-get", arguments: { path: "/machine/unattached/device[0]" } };
  for (const property of ["sse4.2", "ssse3", "popcnt", "cx16"]) {
    const asked = JSON.stringify({ ...command, arguments: { ...command.arguments, property } });
    expect(JSON.parse(await virsh("qemu-monitor-command", domain.name, asked)).return).toBe(true);
  }
  expect((await argumentsOf(domain)).join()).toMatch(/virtio-scsi-pci.*scsi-cd/);
  await domain.destroy();
});

test("the first of `disks` boots, whatever its bus and whenever it came", async () => {
  const [sata, virtio, later] = [{ ...image(), bus: "sata" }, image(), image()];
  const domain = stack().resource("libvirt:Domain");
  for (const disks of [[sata, virtio], [later, sata, virtio], [virtio, later, sata], [sata]]) {
    await settle(domain, { ...BARE, restartOnChange: true, disks });
    expect(await bootsFrom(domain)).toBe(disks[0].path);
  }
  await domain.destroy();
});

test("a domain that exists keeps its CPU, seed bus and boot disk through an edit", async () => {
  const [name, sata, virtio, seed] = [unique("hand"), image(), image(), image()];
  await define(
    "define",
    `<domain type='qemu'><name>${name}</name><memory>65536</memory><os><type machine='q35'>hvm</type></os><devices>
     <disk type='file'><source file='${sata.path}'/><target dev='sda' bus='sata'/></disk>
     <disk type='file'><source file='${virtio.path}'/><target dev='vda'/></disk>
     <disk type='file' device='cdrom'><source file='${seed.path}'/><target dev='sdb' bus='sata'/></disk></devices></domain>`,
  );
  const before = await virsh("dumpxml", name);
  const domain = stack().resource("libvirt:Domain", name);
  const inputs = { ...STOPPED, disks: [sata, virtio], cloudInit: seed.path };
  await settle(domain, inputs);
  await settle(domain, { ...inputs, autostart: true });
  await domain.destroy();
  expect((await virsh("dumpxml", name)).replace("  <metadata/>\n", "")).toBe(before);
});

test("QEMU is given an Ignition config as a volume's file, so neither its arguments nor the XML hold it", async () => {
  const content = JSON.stringify({ ignition: { version: "3.4.0" }, note: "hunter2" });
  const { stack, volume } = await withPool();
  const config = await volume({ content });
  const domain = stack.resource("libvirt:Domain");
  await settle(domain, { ...BARE, ignition: config.id });
  const words = await argumentsOf(domain);
  expect(words).toContain(`name=opt/com.coreos/config,file=${config.outputs.path}`);
  expect(words.join() + (await virsh("dumpxml", domain.name))).not.toContain("hunter2");
  await domain.destroy();
});

test("a UEFI domain for a virtual BMC states that it has no secure boot", async () => {
  const domain = await created({ ...BARE, firmware: "uefi", managedByBmc: true });
  expect(await virsh("dumpxml", domain.name)).toContain("<feature enabled='no' name='secure-boot'/>");
  await virsh("start", domain.name);
  await domain.destroy();
});
