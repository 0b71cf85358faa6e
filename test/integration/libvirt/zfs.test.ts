// libvirtd's own ZFS backend. ZFS needs a kernel module, so the two commands that the backend runs are scripts here.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { ensureDebianPackages } from "../../../tools/lab/install";
import { tempFolder } from "../../../tools/lab/process";
import { settle } from "./guests";
import { useDaemon } from "./support";

const folder = tempFolder("zfs");
const datasets = join(folder.path, "tank");
const ZFS = `#!/bin/bash
cd "${folder.path}"
case $1 in
  list) for one in tank/*; do [ -f "$one" ] && printf '%s\\t%s\\t0\\n' "$one" "$(cat "$one")"; done; true ;;
  create) size=\${*: -2:1}; echo $((\${size%K} * 1024)) >"\${*: -1}" ;;
  destroy) rm "$2" ;;
  *) exit 2 ;;
esac`;
const ZPOOL = "#!/bin/bash\nprintf 'tank\\t%s\\t1073741824\\t-\\n' size free";

beforeAll(async () => {
  await ensureDebianPackages(["libvirt-daemon-driver-storage-zfs"]);
  mkdirSync(datasets);
  for (const [name, text] of Object.entries({ zfs: ZFS, zpool: ZPOOL }))
    writeFileSync(join(folder.path, name), text, { mode: 0o755 });
  vi.stubEnv("PATH", `${folder.path}:${process.env.PATH}`);
});
afterAll(() => {
  vi.unstubAllEnvs();
  folder.remove();
});
const { virsh, stack, marks } = useDaemon();

test("ZFS volumes have their own size, and are still the stack's after a rescan", async () => {
  const owner = stack();
  const pool = owner.resource("libvirt:Pool", "tank");
  await pool.up({ type: "zfs", source: { name: "tank" } });
  // libvirt gives a new volume the size of the one that is listed last.
  const sizes = { z: "16MiB", a: "8MiB", b: "32MiB" };
  const disks = Object.keys(sizes).map((name) => owner.resource("libvirt:Volume", name));
  for (const disk of disks) await settle(disk, { pool: "tank", size: sizes[disk.name] });
  await virsh("vol-create-as", "tank", "c", "4MiB");
  const adopted = owner.resource("libvirt:Volume", "c");
  await settle(adopted, { pool: "tank", size: "4MiB" });
  await expect(owner.resource("libvirt:Volume").up({ pool: "tank", cloneOf: "tank/a" })).rejects.toThrow("cannot copy");

  await virsh("pool-refresh", "tank");
  for (const one of [...disks, adopted, pool]) await one.destroy();
  expect([readdirSync(datasets), await marks("tank")]).toEqual([["c"], []]);
});
