import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { ensureDebianPackages } from "../../../tools/lab/install";
import { until } from "../../../tools/lab/process";
import { settle, useGuests } from "../../integration/libvirt/guests";

beforeAll(() => ensureDebianPackages(["qemu-system-arm", "qemu-efi-aarch64"]));

describe.each([
  ["the machine's libvirt", false],
  ["libvirt 11", true],
])("on %s", (_, debian13) => {
  const { stack, stored, file } = useGuests({ debian13 });

  test("an aarch64 guest runs UEFI, which tries its disk, unless it boots a kernel", async () => {
    const [disk, seed, logFile] = [file(Buffer.alloc(1 << 20)), file(Buffer.alloc(4096)), file("")];
    const inputs = { arch: "aarch64", disks: [{ path: disk }], cloudInit: seed, console: { logFile } };
    const domain = stack().resource("libvirt:Domain");
    await settle(domain, inputs);
    await until("the firmware to try the disk", () => /BdsDxe: .*Boot0/.test(readFileSync(logFile, "utf8")), 600_000);
    await domain.destroy();
    await settle(domain, { ...inputs, running: false, kernel: file("kernel") });
    expect(String(await stored(domain))).not.toMatch(/efi|loader/);
  });
});
