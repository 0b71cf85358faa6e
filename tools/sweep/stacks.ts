// Resources that rest on each other, so that a delete meets what a killed run made on top of its object.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { FAKE, image, lifecycle as inIronic, UNUSED } from "./ironic/helpers";
import { lifecycle as inLibvirt } from "./libvirt/helpers";

export const stackLifecycles = [
  inIronic("Whole machine", async ({ stack, name, is, declared }) => {
    const node = await declared(FAKE);
    const deployment = stack.resource("ironic:Deployment");
    return [
      {
        name: "deploy",
        up: [[deployment, { node: node.id, image: image(1) }]],
        effects: ["active"],
        check: () => is(`nodes/${name}`, { provision_state: "active" }),
      },
      { name: "undeploy", destroy: deployment, effects: ["deleted"], check: () => is(`nodes/${name}`, UNUSED) },
      { name: "unenrol", destroy: node, check: () => is(`nodes/${name}`, undefined) },
    ];
  }),

  inLibvirt("Whole guest", async ({ stack, name, folder, file, shows }) => {
    const data = "1".repeat(64 * 1024);
    const source = file("-1.raw", data);
    const pool = stack.resource("libvirt:Pool", name);
    const [volume, domain] = [stack.resource("libvirt:Volume", "disk.raw"), stack.resource("libvirt:Domain", name)];
    await pool.up({ path: folder });
    const disk = join(folder, "disk.raw");
    const guest = { memory: "32MiB", type: "qemu", shutdownTimeout: 0, disks: [{ volume: `${name}/disk.raw` }] };
    return [
      {
        name: "upload",
        up: [[volume, { pool: name, source }]],
        check: async () => assert.equal(readFileSync(disk, "latin1"), data),
      },
      {
        name: "start",
        up: [[domain, guest]],
        effects: ["domainStart"],
        check: () => shows(`domstate ${name}`, ["running"]),
      },
      { name: "stop", destroy: domain, effects: ["domainDestroy"], check: () => shows("list --all", [], [name]) },
      { name: "delete the disk", destroy: volume, check: async () => assert(!existsSync(disk)) },
      { name: "delete the pool", destroy: pool, check: () => shows("pool-list --all; secret-list", [], [name]) },
    ];
  }),
];
