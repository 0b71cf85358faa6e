// The servers' side of a history: proxies with the oracle on them, and witnesses that see each object's data.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startHttpProxy } from "../../lab/http-proxy";
import { startLibvirtProxy } from "../../lab/libvirt-proxy";
import { lab, unique } from "../../lab/shared";
import { ironicJudge } from "../ironic";
import { libvirtJudge } from "../libvirt";
import { Oracle } from "../oracle";
import type { Item, Sight } from "./item";
import { imageOf, memoryMiB } from "./program";

const SOURCE_BYTES = 4096;
/** Where a volume's user has written, after the version. */
const USED = /^(\d)used:([\w-]{36})/;

export async function startSite() {
  const { api } = lab.ironic;
  const { virsh, scratch } = lab.libvirt;
  const pool = unique("h");
  const root = join(scratch, pool);
  const folder = join(root, "pool");
  mkdirSync(folder, { recursive: true });
  const contentOf = (version: number) => `${version}`.repeat(SOURCE_BYTES);
  const ironic = await startHttpProxy(lab.ironic.endpoint);
  const libvirt = await startLibvirtProxy(lab.libvirt);

  const kinds = {
    machine: {
      async look(name: string) {
        const node = await api.node(name);
        if (!node) return undefined;
        const rested = await api.waitFor(name, (seen) => !seen.target_provision_state && !seen.reservation);
        const version = Number(/(\d)\.qcow2/.exec(rested.instance_info.image_source)?.[1]);
        return rested.provision_state === "active"
          ? { id: node.uuid, stamp: rested.provision_updated_at, version }
          : undefined;
      },
      async make(name: string, version: number) {
        if (await api.node(name)) return false;
        await api.createNode({ name }, "available");
        const { source: image_source, checksum: image_checksum } = imageOf(version);
        await api.patch(`/v1/nodes/${name}`, [
          { op: "add", path: "/instance_info", value: { image_source, image_checksum } },
        ]);
        return api.provision(name, "active");
      },
      remove: (name: string) => api.removeNode(name),
    },
    volume: {
      /** A volume that is as its source is written to, as a guest would, so that a rebuild shows. */
      async look(name: string) {
        const path = join(folder, name);
        const content = existsSync(path) ? readFileSync(path, "latin1") : "";
        if (!/^\d/.test(content)) return undefined;
        if (!USED.test(content)) writeFileSync(path, `${content[0]}used:${randomUUID()}`, { flag: "r+" });
        const [, version, stamp] = USED.exec(readFileSync(path, "latin1"))!;
        return { id: `${pool}/${name}`, stamp: stamp!, version: Number(version) };
      },
      async make(name: string, version: number) {
        mkdirSync(folder, { recursive: true });
        writeFileSync(join(folder, name), contentOf(version));
        await virsh("pool-refresh", pool).catch(() => {});
        return true;
      },
      remove: async () => {},
    },
    guest: {
      async look(name: string) {
        const info = await virsh("dominfo", name).catch((error) =>
          /failed to get/.test(error.message) ? "" : Promise.reject(error),
        );
        const [, stamp, id, kiB] = /^Id: +(\d+)[\s\S]*UUID: +(\S+)[\s\S]*Max memory: +(\d+)/.exec(info) ?? [];
        return (
          stamp && { id: id!, stamp, version: [1, 2, 3].find((version) => memoryMiB(version) * 1024 === Number(kiB))! }
        );
      },
      async make(name: string, version: number) {
        const body = `<name>${name}</name><memory unit="MiB">${memoryMiB(version)}</memory><os><type>hvm</type></os>`;
        writeFileSync(join(root, "guest.xml"), `<domain type="qemu">${body}</domain>`);
        if ((await virsh("list", "--all", "--name")).includes(name)) return false;
        await virsh(`define ${root}/guest.xml; start ${name}`);
        return true;
      },
      remove: (name: string) => virsh(`destroy ${name}; undefine ${name}`).catch(() => {}),
    },
  };

  return {
    pool,
    folder,
    proxies: { ironic, libvirt },
    env: { IRONIC_ENDPOINT: ironic.endpoint, LIBVIRT_DEFAULT_URI: libvirt.uri },
    oracle: new Oracle().watch(ironic, ironicJudge(api)).watch(libvirt, libvirtJudge(virsh)),
    look: async ({ kind, name }: Item): Promise<Sight | undefined> => (await kinds[kind].look(name)) || undefined,
    /** False if something of that name is in the way. */
    makeByHand: async ({ kind, name, version }: Item) => Boolean(await kinds[kind].make(name, version)),
    sourceOf(version: number) {
      const path = join(root, `${version}.raw`);
      if (!existsSync(path)) writeFileSync(path, contentOf(version));
      return path;
    },
    async stop(items: Item[]) {
      await Promise.all([ironic.stop(), libvirt.stop(), ...items.map(({ kind, name }) => kinds[kind].remove(name))]);
      const marks = (await virsh("secret-list")).split("\n").filter((line) => line.includes(pool));
      const commands = marks.map((line) => `secret-undefine ${line.trim().split(" ")[0]}`);
      await virsh([...commands, `pool-destroy ${pool}; pool-undefine ${pool}`].join("; ")).catch(() => {});
      rmSync(root, { recursive: true });
    },
  };
}

export type Site = Awaited<ReturnType<typeof startSite>>;
