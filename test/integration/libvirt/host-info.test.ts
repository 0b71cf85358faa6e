import { readdirSync, readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { Xml } from "../../../provider/libvirt/client/xml";
import { readDevice } from "../../../provider/libvirt/host-hardware";
import { ensureDebianPackages } from "../../../tools/lab/install";
import { BARE, useDaemon } from "./support";

beforeAll(() => ensureDebianPackages(["ovmf"]));
const { daemon, stack, virsh } = useDaemon();

test("a host lists the firmware that is installed", async (t) => {
  const firmware = async () => (await stack().invoke("libvirt:getHostInfo")).firmware;
  expect(await firmware()).toEqual(["bios", "uefi", "uefi-secure"]);
  await daemon.inside("mount", "-t", "tmpfs", "none", "/usr/share/qemu/firmware");
  t.onTestFinished(() => daemon.inside("umount", "/usr/share/qemu/firmware"));
  expect(await firmware()).toEqual(["bios"]);
});

test("a host lists the PCI devices that its kernel has, each as a domain takes it", async () => {
  const owner = stack();
  const pci = (await owner.invoke("libvirt:getHostInfo")).devices.filter(({ type }) => type === "pci");
  const told = (address, file) => readFileSync(`/sys/bus/pci/devices/${address}/${file}`, "utf8").trim().slice(2);
  expect(pci).toMatchObject(
    readdirSync("/sys/bus/pci/devices").map((one) => ({
      pci: one,
      vendorId: told(one, "vendor"),
      productId: told(one, "device"),
      pciClass: told(one, "class"),
    })),
  );
  const guest = owner.resource("libvirt:Domain");
  const hostDevices = pci.slice(-1).map((one) => ({ pci: one.pci }));
  await guest.up({ ...BARE, running: false, hostDevices });
  expect((await virsh("dumpxml", guest.name)).match(/<hostdev/g) ?? []).toHaveLength(hostDevices.length);
});

// The lab's machine has neither kind.
test.for([
  [
    `<name>usb_1_4</name><driver><name>usb</name></driver><capability type="usb_device"><bus>1</bus><device>12</device>
      <product id="0xc52b">Receiver</product><vendor id="0x046d"/></capability>`,
    { type: "usb", usb: "1.12", vendorId: "046d", productId: "c52b", product: "Receiver", driver: "usb" },
  ],
  [
    `<name>mdev_4b20d080_1b54_4048_85b3_a6a62d165c01</name>
      <capability type="mdev"><type id="nvidia-11"/><iommuGroup number="12"/></capability>`,
    { type: "mdev", mdev: "4b20d080-1b54-4048-85b3-a6a62d165c01", product: "nvidia-11", iommuGroup: 12 },
  ],
])("a USB or mediated device is named as a domain takes it: %#", ([xml, expected]) => {
  expect(readDevice(Xml.parse(`<device>${xml}</device>`))).toEqual(expected);
});
