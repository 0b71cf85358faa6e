// Copies what Ironic and libvirt hold, marks included, and makes it again on other servers. The provider has no part in it.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Ironic } from "../lab/ironic";
import type { Json } from "../lab/ironic-api";
import type { Libvirt } from "../lab/libvirt";
import { run, until } from "../lab/process";

export interface Servers {
  ironic: Ironic;
  libvirt: Libvirt;
}

/** In the order that they can be made in, with the fields that a POST takes. */
const IRONIC_FIELDS = {
  nodes: ["name", "driver", "driver_info", "properties", "resource_class"],
  portgroups: ["name", "node_uuid", "mode"],
  ports: ["address", "node_uuid", "portgroup_uuid", "pxe_enabled"],
  allocations: ["name", "resource_class", "candidate_nodes"],
  runbooks: ["name", "steps"],
  deploy_templates: ["name", "steps"],
};

const NODE_STATE = ["provision_state", "provision_updated_at", "power_state", "instance_info"];

const pick = (from: Json, keys: string[]) =>
  Object.fromEntries(["uuid", "extra", ...keys].flatMap((key) => (from[key] === null ? [] : [[key, from[key]]])));

/** What differs from one lab to the next. A fixture holds the keys in place of the values. */
export const placesOf = ({ ironic, libvirt }: Servers) => ({
  "@LIBVIRT@": libvirt.uri,
  "@SOCKET@": libvirt.socket,
  "@SCRATCH@": libvirt.scratch,
  "@IRONIC@": ironic.endpoint,
});

export async function copyObjects({ ironic, libvirt: { virsh } }: Servers) {
  const entities: Record<string, Json[]> = {};
  for (const [kind, fields] of Object.entries(IRONIC_FIELDS)) {
    const kept = kind === "nodes" ? [...fields, ...NODE_STATE] : fields;
    const listed = await ironic.api.get(kind === "allocations" ? `/v1/${kind}` : `/v1/${kind}?detail=true`);
    entities[kind] = listed[kind].map((entity: Json) => pick(entity, kept));
  }

  const firstWords = async (...list: string[]) => (await virsh(...list)).match(/(?<=^ *)\S+/gm) ?? [];
  const dump = async (list: string[], ...command: string[]) =>
    Promise.all((await firstWords(...list)).map((name) => virsh(...command, name)));
  const files = [];
  for (const pool of await firstWords("pool-list", "--name")) {
    for (const volume of await firstWords("vol-list", pool)) {
      const path = await virsh("vol-path", volume, pool);
      const { mode, mtimeNs } = statSync(path, { bigint: true });
      const content = gzipSync(readFileSync(path)).toString("base64");
      files.push({ path, mode: Number(mode) & 0o777, modified: `${mtimeNs}`.replace(/\d{9}$/, ".$&"), content });
    }
  }
  const snapshots = [];
  for (const domain of await firstWords("list", "--name")) {
    for (const xml of await dump(["snapshot-list", domain, "--name"], "snapshot-dumpxml", domain))
      snapshots.push({ domain, xml });
  }
  return {
    ironic: entities,
    files,
    secrets: await dump(["secret-list"], "secret-dumpxml"),
    pools: await dump(["pool-list", "--name"], "pool-dumpxml", "--inactive"),
    networks: await dump(["net-list", "--name"], "net-dumpxml", "--inactive"),
    domains: await dump(["list", "--name"], "dumpxml", "--inactive"),
    snapshots,
  };
}

type Objects = Awaited<ReturnType<typeof copyObjects>>;

async function makeInIronic({ api }: Ironic, { nodes = [], ...others }: Objects["ironic"]) {
  const create = async (kind: string) => {
    for (const entity of others[kind] ?? []) await api.post(`/v1/${kind}`, entity);
  };
  await Promise.all(
    nodes.map(async ({ provision_state, provision_updated_at, power_state, instance_info, ...node }) => {
      await api.createNode(node, "available");
      if (!power_state) return;
      await api.put(`/v1/nodes/${node.uuid}/states/power`, { target: power_state });
      await api.waitFor(node.uuid, (seen) => seen.power_state === power_state && !seen.reservation);
    }),
  );
  for (const kind of ["portgroups", "ports", "runbooks", "deploy_templates"]) await create(kind);
  for (const node of nodes.filter(({ provision_state }) => provision_state === "active")) {
    const { uuid, provision_updated_at: deployedAt } = node;
    const { configdrive, ...readable } = node.instance_info;
    await api.patch(`/v1/nodes/${uuid}`, [{ op: "add", path: "/instance_info", value: readable }]);
    await api.provision(uuid, "active", configdrive && { configdrive: { user_data: "masked, and so unknown" } });
    if (!deployedAt) continue;
    // The mark holds the time of its deploy. With the recorded time, this deploy would be a re-image by somebody else.
    const { provision_updated_at: now } = await api.node(uuid);
    const restamped = Object.entries(readable).flatMap(([key, value]) => {
      const text = JSON.stringify(value);
      const step = { op: "add", path: `/instance_info/${key}`, value: JSON.parse(text.replaceAll(deployedAt, now)) };
      return text.includes(deployedAt) ? [step] : [];
    });
    await api.patch(`/v1/nodes/${uuid}`, restamped);
  }
  await create("allocations");
  for (const { uuid } of others.allocations ?? []) {
    await until("the allocation", async () => (await api.get(`/v1/allocations/${uuid}`)).state === "active");
  }
}

async function makeInLibvirt({ virsh, scratch }: Libvirt, objects: Objects) {
  function fileOf(xml: string): string {
    const file = join(scratch, "definition.xml");
    // The machine type carries the version of the QEMU that it was recorded with.
    writeFileSync(file, xml.replace(/pc-q35-[\d.]+/g, "q35"));
    return file;
  }
  async function define(prefix: string, xml: string) {
    await virsh(`${prefix}define`, fileOf(xml));
    return /<name>(.*?)</.exec(xml)?.[1] ?? "";
  }
  for (const xml of objects.secrets) await define("secret-", xml);
  const pools = [];
  for (const xml of objects.pools) pools.push(await define("pool-", xml));
  for (const pool of pools) await virsh("pool-build", pool);
  for (const { path, mode, modified, content } of objects.files) {
    writeFileSync(path, gunzipSync(Buffer.from(content, "base64")), { mode });
    // Node would round the nanoseconds.
    await run("touch", ["-d", `@${modified}`, path]);
  }
  for (const pool of pools) await virsh(`pool-start ${pool}; pool-autostart ${pool}`);
  for (const xml of objects.networks) {
    const network = await define("net-", xml);
    await virsh(`net-start ${network}; net-autostart ${network}`);
  }
  for (const xml of objects.domains) await virsh("start", await define("", xml));
  // The fixtures of older releases have no snapshots.
  for (const { domain, xml } of objects.snapshots ?? [])
    await virsh("snapshot-create", domain, fileOf(xml), "--redefine", "--current");
}

export async function makeObjects({ ironic, libvirt }: Servers, objects: Objects): Promise<void> {
  await Promise.all([makeInIronic(ironic, objects.ironic), makeInLibvirt(libvirt, objects)]);
}
