// Ironic's floor: only the writes that the work needs, with no look before any, and one list to wait on.
import { setTimeout as sleep } from "node:timers/promises";
import { ironicApi } from "../../lab/ironic-api";
import { type Host, INSTANCE_INFO, type Site } from "../site";

// Ironic is one Python process, so more at once gains nothing.
const AT_ONCE = 4;
const POLL_MS = 50;

export async function direct({ proxy, hosts }: Site) {
  const api = ironicApi(proxy);

  async function each(work: (host: Host) => Promise<unknown>) {
    const queue = hosts.values();
    await Promise.all(
      Array.from({ length: AT_ONCE }, async () => {
        for (const host of queue) await work(host);
      }),
    );
  }

  async function move(target: string, state: string) {
    await each(({ name }) => api.put(`/v1/nodes/${name}/states/provision`, { target }));
    for (; ; await sleep(POLL_MS)) {
      const { nodes }: { nodes: Record<string, string>[] } = await api.get(
        "/v1/nodes?fields=provision_state,last_error",
      );
      const failed = nodes.find((node) => node.last_error);
      if (failed) throw new Error(`${target} failed: ${failed.last_error}`);
      if (nodes.every((node) => node.provision_state === state)) return;
    }
  }

  async function enrol(fields = {}) {
    await each(async ({ name, mac }) => {
      const { uuid } = await api.post("/v1/nodes", { name, driver: "fake-hardware", ...fields });
      await api.post("/v1/ports", { node_uuid: uuid, address: mac });
    });
    await move("manage", "manageable");
    await move("provide", "available");
  }

  return {
    enrol,
    async up() {
      await enrol({ instance_info: INSTANCE_INFO });
      await move("active", "active");
    },
    async down() {
      await move("deleted", "available");
      await each(({ name }) => api.delete(`/v1/nodes/${name}`));
    },
  };
}
