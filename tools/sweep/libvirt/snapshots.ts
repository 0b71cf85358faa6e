import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../lab/process";
import { lifecycle } from "./helpers";

export const snapshotLifecycles = [
  lifecycle("Snapshot", async ({ stack, name, folder, shows }) => {
    const [pool, volume] = [stack.resource("libvirt:Pool", name), stack.resource("libvirt:Volume", "disk.qcow2")];
    const [domain, snapshot] = [stack.resource("libvirt:Domain", name), stack.resource("libvirt:Snapshot", "clean")];
    await pool.up({ path: folder });
    await volume.up({ pool: name, size: "1MiB", format: "qcow2" });
    await domain.up({ memory: "32MiB", type: "qemu", running: false, disks: [{ volume: volume.id }] });
    const disk = join(folder, "disk.qcow2");
    const io = (command: string) => run("qemu-io", ["-c", command, disk]);
    const inImage = async () => (await run("qemu-img", ["snapshot", "-l", disk])).match(/clean/g)?.length ?? 0;
    return [
      {
        name: "create",
        up: [[snapshot, { domain: name, description: "first", revertTrigger: 1 }]],
        async check() {
          await shows(`snapshot-dumpxml ${name} clean; secret-list`, ["first", `:snapshot/${domain.id}/clean`]);
          assert.equal(await inImage(), 1);
          await io("write -P 7 0 512");
        },
      },
      {
        name: "update",
        up: [[snapshot, { domain: name, description: "second", revertTrigger: 2 }]],
        effects: ["snapshotRevert"],
        async check() {
          await shows(`snapshot-dumpxml ${name} clean; dumpxml ${name}`, ["second"], ["rollback"]);
          await io("read -P 0 0 512");
        },
      },
      {
        name: "delete",
        destroy: snapshot,
        async check() {
          await shows(`snapshot-list ${name}; secret-list`, [], [`(^| |${domain.id}/)clean`]);
          assert.equal(await inImage(), 0);
        },
      },
      { name: "delete the guest", destroy: domain, check: () => shows("list --all", [], [name]) },
      { name: "delete the disk", destroy: volume, check: async () => assert(!existsSync(disk)) },
      { name: "delete the pool", destroy: pool, check: () => shows("pool-list --all; secret-list", [], [name]) },
    ];
  }),
];
