// A fresh Ironic behind a counting proxy, and the fleet that every contender is given.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { startHttpProxy } from "../lab/http-proxy";
import { IMAGES } from "../lab/images";
import { ensureIronic, type Ironic, startIronic } from "../lab/ironic";
import { run } from "../lab/process";
import { timed } from "./row";
import { cpuOfService } from "./usage";

export interface Host {
  name: string;
  mac: string;
}

export const IMAGE = { source: `${IMAGES}/fleet.qcow2`, checksum: "1".repeat(64) };
export const INSTANCE_INFO = {
  image_source: IMAGE.source,
  image_os_hash_algo: "sha256",
  image_os_hash_value: IMAGE.checksum,
};

/** Beyond 50 cleanings or 300 workers at once Ironic answers 503, and the peers give up after a few of those. */
const NO_LIMITS = { max_concurrent_clean: 10_000, max_concurrent_deploy: 10_000, workers_pool_size: 10_000 };

export function fleetOf(count: number): Host[] {
  return Array.from({ length: count }, (_, index) => ({
    name: `node-${index}`,
    mac: `52:54:00${index.toString(16).padStart(6, "0").replace(/../g, ":$&")}`,
  }));
}

/** Seconds that the fake driver takes, or "least,most". Without `cleaning`, Ironic does not clean. */
export interface Delays {
  deploy?: number;
  cleaning?: string;
}

/** A real BMC reports a power state. The fake one has none until it is set, and Ansible refuses to deploy such a node. */
async function startPoweredOff({ log }: Ironic) {
  const trigger = `CREATE TRIGGER powered_off AFTER INSERT ON nodes
    BEGIN UPDATE nodes SET power_state = 'power off' WHERE id = NEW.id; END`;
  const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute(sys.argv[2])";
  await run(join(await ensureIronic(), "python"), ["-c", script, join(dirname(log), "ironic.db"), trigger]);
}

export type Site = Awaited<ReturnType<typeof openSite>>;

export async function openSite(count: number, { deploy = 0, cleaning }: Delays = {}) {
  const ironic = await startIronic({
    config: {
      conductor: { ...NO_LIMITS, automated_clean: cleaning !== undefined },
      // The fake driver sleeps twice in a deploy.
      fake: { deploy_delay: deploy / 2, vendor_delay: cleaning ?? 0 },
    },
  });
  await startPoweredOff(ironic);
  const proxy = await startHttpProxy(ironic.endpoint);
  const hosts = fleetOf(count);

  async function listAll(collection: string, fields: string) {
    const all = [];
    for (let path = `/v1/${collection}?fields=${fields}`; path; ) {
      const page = await ironic.api.get(path);
      all.push(...page[collection]);
      path = page.next?.replace(ironic.endpoint, "");
    }
    return all;
  }

  return {
    ironic,
    proxy,
    hosts,

    /** What `work` takes, and what it costs Ironic. The proxy then holds its requests alone. */
    async cost(work: () => unknown) {
      proxy.reset();
      const cpuBefore = cpuOfService(ironic.log);
      const seconds = await timed(work);
      return { seconds, requests: proxy.requests.length, ironicCpu: cpuOfService(ironic.log) - cpuBefore };
    },

    /** Every host has its port and is in `state`, with its image if active. There is no other node. */
    async assertAll(state: "available" | "active") {
      const nodes = await listAll("nodes", "uuid,name,provision_state,instance_info");
      const macs = new Map(
        (await listAll("ports", "uuid,node_uuid,address")).map((port) => [port.node_uuid, port.address]),
      );
      assert.deepEqual(
        nodes
          .map((node) => [node.name, macs.get(node.uuid), node.provision_state, node.instance_info.image_source])
          .sort(),
        hosts.map(({ name, mac }) => [name, mac, state, state === "active" ? IMAGE.source : undefined]).sort(),
      );
    },

    async assertEmpty() {
      assert.deepEqual([await listAll("nodes", "uuid"), await listAll("ports", "uuid")], [[], []]);
    },

    async close() {
      await proxy.stop();
      await ironic.stop();
    },
  };
}

export async function withSite<T>(count: number, delays: Delays, work: (site: Site) => Promise<T>): Promise<T> {
  const site = await openSite(count, delays);
  return work(site).finally(site.close);
}

export interface Job {
  /** The nodes are `available` already, and need only be deployed. */
  enrolled?: boolean;
  /** The nodes are to end `available`. */
  undeployed?: boolean;
  /** Each node is begun when the one before is active. */
  oneByOne?: boolean;
  /** For a script: how many nodes it works on at once. By default, all. */
  threads?: number;
}

/** A tool, set up for a site. Only `up` and `down` are timed. */
export interface Tool {
  up(): Promise<unknown>;
  down(): Promise<unknown>;
}

export type Contender = (site: Site, job?: Job) => Promise<Tool>;
