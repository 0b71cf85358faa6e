import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DEBIAN_SAYS, ensureDebianImage } from "../../../tools/lab/agent/images";
import { createStack } from "../../../tools/lab/handlers";
import { ensurePrograms } from "../../../tools/lab/install";
import { startLibvirt } from "../../../tools/lab/libvirt";
import { run, until } from "../../../tools/lab/process";

const MAC = "52:54:00:15:00:01";
const ADDRESS = "10.79.0.42";

const userData = `#!/bin/sh
mkdir /mnt/fast /mnt/plain
modprobe -a virtiofs 9p
mount -t virtiofs fast /mnt/fast
mount -t 9p -o trans=virtio plain /mnt/plain
echo "read: $(cat /mnt/fast/note) and $(cat /mnt/plain/note)"
echo "written by the guest" >/mnt/fast/answer
touch /mnt/plain/answer || echo "plain is read-only"
`;

test.for([
  ["the machine's libvirt, by BIOS", false, undefined],
  ["libvirt 11, by UEFI", true, "uefi"],
])(
  "a packed cloud image boots on %s, takes its address, runs its user data and reads shared folders",
  async ([, debian13, firmware], { onTestFinished }) => {
    await ensurePrograms({ xz: "xz-utils", busybox: "busybox-static" });
    const daemon = await startLibvirt({ debian13 });
    onTestFinished(() => daemon.stop());
    const at = (...names) => join(daemon.scratch, ...names);
    await run("sh", ["-c", 'xz -0 <"$0" >"$1"', await ensureDebianImage(), at("debian.qcow2.xz")]);
    for (const name of ["fast", "plain"]) {
      mkdirSync(at(name));
      writeFileSync(at(name, "note"), `the ${name} folder`);
    }

    const stack = createStack({ libvirtUri: daemon.uri });
    const declared = [
      ["Pool", "pool", { path: at("pool") }],
      // It has no way out, and no DHCP server from which the address could come.
      ["Network", "lab", { mode: "isolated", cidrs: ["10.79.0.0/24"], dhcp: false }],
      ["Volume", "base", { pool: "pool", source: at("debian.qcow2.xz") }],
      ["Volume", "root", { pool: "pool", backingVolume: "pool/base" }],
      [
        "CloudInitDisk",
        "seed",
        { pool: "pool", userData, network: { interfaces: [{ mac: MAC, name: "eth0", addresses: [`${ADDRESS}/24`] }] } },
      ],
      [
        "Domain",
        "guest",
        {
          firmware,
          disks: [{ volume: "pool/root" }],
          cloudInit: "pool/seed",
          interfaces: [{ network: "lab", mac: MAC }],
          filesystems: [
            { source: at("fast"), target: "fast" },
            { source: at("plain"), target: "plain", driver: "9p", readOnly: true },
          ],
          console: { logFile: at("console") },
        },
      ],
    ].map(([type, name, inputs]) => [stack.resource(`libvirt:${type}`, name), inputs]);
    for (const [resource, inputs] of declared) await resource.up(inputs);

    const said = () => readFileSync(at("console"), "utf8");
    await until("cloud-init to finish", () => said().includes(DEBIAN_SAYS.ready), 15 * 60_000);
    expect(said()).toContain("read: the fast folder and the plain folder");
    expect(said()).toContain("plain is read-only");
    expect(readFileSync(at("fast", "answer"), "utf8")).toBe("written by the guest\n");
    expect(await daemon.inside("busybox", "ping", "-c", "1", "-w", "60", ADDRESS)).toContain("1 packets received");

    for (const [resource, inputs] of declared.reverse()) {
      await resource.refresh();
      expect(await resource.diff(inputs)).toEqual([]);
      await resource.destroy();
    }
  },
);
