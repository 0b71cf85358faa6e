import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startDaemon } from "./daemon";
import { ensureDebianPackages } from "./install";
import type { LibvirtWitness } from "./libvirt";

/** libvirtd loads its storage drivers when it starts, so this comes first. */
export const ensureCeph = () =>
  ensureDebianPackages([
    "ceph-mon",
    "ceph-osd",
    "ceph-common",
    "libvirt-daemon-driver-storage-rbd",
    "qemu-block-extra",
  ]);

/** One monitor and one OSD that stores in memory, on the loopback of a privileged libvirtd's own network. */
export async function startCeph({ scratch, enter, inside }: LibvirtWitness, pool: string) {
  const folder = join(scratch, "ceph");
  const at = (name: string) => join(folder, name);
  const [conf, keyring, map, osd] = [at("ceph.conf"), at("keyring"), at("monmap"), at("osd")];
  const fsid = randomUUID();
  const settings = {
    fsid,
    keyring,
    mon_host: "v1:127.0.0.1:6789",
    public_addr: "127.0.0.1",
    ms_bind_msgr2: false,
    run_dir: folder,
    log_file: join(folder, "$name.log"),
    mon_cluster_log_file: join(folder, "cluster.log"),
    crash_dir: folder,
    mon_data: join(folder, "mon"),
    mon_data_avail_crit: 0,
    osd_data: osd,
    osd_objectstore: "memstore",
    osd_pool_default_size: 1,
  };
  mkdirSync(osd, { recursive: true });
  writeFileSync(conf, ["[global]", ...Object.entries(settings).map((entry) => entry.join(" = ")), ""].join("\n"));
  const tool = (name: string, ...args: string[]) => inside(name, "-c", conf, ...args);
  const daemon = (name: string, id: string) =>
    startDaemon("env", [...enter, name, "-c", conf, "-i", id, "-f"], {
      log: join(folder, `${name}.out`),
      wrapper: true,
    });

  const mayAll = ["mon", "osd", "mgr"].flatMap((service) => ["--cap", service, "allow *"]);
  await inside("ceph-authtool", "--create-keyring", keyring, "--gen-key", "-n", "mon.");
  for (const name of ["client.admin", "osd.0"])
    await inside("ceph-authtool", keyring, "--gen-key", "-n", name, ...mayAll);
  await inside("monmaptool", "--create", "--addv", "a", "[v1:127.0.0.1:6789]", "--fsid", fsid, map);
  await tool("ceph-mon", "--mkfs", "-i", "a", "--monmap", map);
  const daemons = [daemon("ceph-mon", "a")];
  const id = randomUUID();
  await tool("ceph", "osd", "create", id);
  await tool("ceph-osd", "-i", "0", "--mkfs", "--osd-uuid", id);
  daemons.push(daemon("ceph-osd", "0"));
  await tool("ceph", "osd", "pool", "create", pool, "4");
  await tool("rbd", "pool", "init", pool);
  return {
    rbd: (...args: string[]) => tool("rbd", "--pool", pool, ...args),
    key: (await inside("ceph-authtool", keyring, "--print-key", "-n", "client.admin")).trim(),
    stop: () => Promise.all(daemons.map((one) => one.stop())),
  };
}
