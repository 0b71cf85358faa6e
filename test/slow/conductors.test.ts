import { expect, onTestFinished, test } from "vitest";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { IMAGES } from "../../tools/lab/images";
import { startIronicCluster } from "../../tools/lab/ironic-cluster";
import { until } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";

const MACHINES = 20;
const FLEET = `
import { ironic } from "pulumi-baremetal";
for (let index = 0; index < ${MACHINES}; index++) {
  const node = new ironic.Node("m" + index, { driver: "fake-hardware" });
  const image = { source: "${IMAGES}/os.qcow2", checksum: "1".repeat(64) };
  new ironic.Deployment("m" + index, { node: node.id, image });
}`;

test("a conductor dies during 20 deploys: this run or the next converges, and no active machine is deployed again", async () => {
  const cluster = await startIronicCluster({ fake: { deploy_delay: 4 } });
  onTestFinished(cluster.stop);
  const proxy = await startHttpProxy(cluster.endpoint);
  onTestFinished(() => proxy.stop());
  const project = await createProject({ program: FLEET, env: { IRONIC_ENDPOINT: proxy.endpoint } });
  onTestFinished(project.remove);

  // Most deploys are held back, so that the conductor dies with some done, some under way and some yet to begin.
  const isDeploy = ({ json }) => ["active", "rebuild"].includes(json?.target);
  const inState = async (state) => (await cluster.api.nodes()).filter((node) => node.provision_state === state);
  const order = [];
  let victim;
  const redeployed = [];
  const some = Promise.resolve().then(() =>
    until("some to be active", async () => (await inState("active")).length >= 4, 600_000),
  );
  const killed = some.then(async () => {
    const busy = await until("a deploy under way", async () =>
      (await inState("deploying")).find((node) => node.reservation),
    );
    victim = busy.reservation;
    await cluster.kill(victim);
  });
  proxy.inject({
    at: (request) => request.path.endsWith("/states/provision"),
    times: Number.POSITIVE_INFINITY,
    async before(request) {
      const uuid = request.path.split("/")[3];
      // By node, since a request that met a lock is sent again.
      if (isDeploy(request) && !order.includes(uuid)) order.push(uuid);
      if (isDeploy(request) && order.indexOf(uuid) >= 4) await (order.indexOf(uuid) >= 14 ? killed : some);
      const node = await cluster.api.node(uuid);
      if (node.provision_state === "active") redeployed.push(`${request.json.target} ${node.name}`);
    },
  });

  const first = await project.attempt("up", "--yes", "--skip-preview", "--parallel", "40");
  await killed;
  const survivors = await inState("active");
  expect(survivors.length).toBeGreaterThanOrEqual(4);
  if (first.code !== 0) {
    expect(first.output).toMatch(/conductor/i);
    await project.up();
  }

  const after = await inState("active");
  expect(after).toHaveLength(MACHINES);
  expect(after.map((node) => node.conductor)).not.toContain(victim);
  expect(redeployed).toEqual([]);
  const since = (nodes) => Object.fromEntries(nodes.map((node) => [node.name, node.provision_updated_at]));
  expect(since(after)).toMatchObject(since(survivors));
  await project.preview("--refresh", "--expect-no-changes");
  await project.destroy();
  expect(await cluster.api.nodes()).toEqual([]);
});
