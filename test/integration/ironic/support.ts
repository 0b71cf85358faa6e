import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { createStack } from "../../../tools/lab/handlers";
import { startHttpProxy } from "../../../tools/lab/http-proxy";
import { IMAGES } from "../../../tools/lab/images";
import { startIronic } from "../../../tools/lab/ironic";
import { lab, unique } from "../../../tools/lab/shared";

export const FAKE = { driver: "fake-hardware" };
export const IMAGE = { source: `${IMAGES}/one.qcow2`, checksum: "1".repeat(64) };
export const OTHER_IMAGE = { source: `${IMAGES}/two.qcow2`, checksum: "2".repeat(64) };

/** A stack behind a recording proxy. The nodes that it names or makes by hand are removed when the test ends. */
export async function site({ ironic = lab.ironic, config = {}, finished = onTestFinished } = {}) {
  const proxy = await startHttpProxy(ironic.endpoint);
  const stack = createStack({ ironicEndpoint: proxy.endpoint, ...config });
  const { api } = ironic;
  const names = [];
  const name = () => names[names.push(unique("n")) - 1];
  finished(async () => {
    await proxy.stop();
    for (const id of names) await api.removeNode(id);
  });
  const targets = (kind) =>
    proxy.requests.filter(({ path, status }) => path.endsWith(`/states/${kind}`) && status === 202);
  return {
    stack,
    proxy,
    api,
    name,
    node: (given = name()) => stack.resource("ironic:Node", given),
    deployment: () => stack.resource("ironic:Deployment"),
    async byHand(fields = {}, state = "enroll") {
      const node = await api.createNode({ name: name(), ...fields }, state);
      names.push(node.uuid);
      return node;
    },
    /** The provision verbs and power actions that Ironic accepted, in order. */
    verbs: () => targets("provision").map(({ json }) => json.target),
    powerActions: () => targets("power").map(({ json }) => json.target),
  };
}

/** For tests with allocations: Ironic on SQLite drops an allocation's work whenever it meets another writer. */
export async function siteOnOwnIronic() {
  const ironic = await startIronic();
  onTestFinished(() => ironic.stop());
  return site({ ironic });
}

/** An available node made by hand, and a Deployment that has been brought up on it. */
export async function deployedByHand(more = {}, options = {}) {
  const context = await site(options);
  const node = await context.byHand({}, "available");
  const deployment = context.deployment();
  const inputs = { node: node.uuid, image: IMAGE, userData: "#cloud-config\nfirst: true\n", ...more };
  await deployment.up(inputs);
  return { ...context, node, deployment, inputs };
}

/** A web server for this test. A path has content, or `{ status, headers }`. `downloads` lists each GET. */
export async function serve(files, port = 0) {
  const downloads = [];
  const server = createServer(({ method, url }, response) => {
    const file = files[url] ?? { status: 404 };
    if (method === "GET") downloads.push(url);
    if (file.status) response.writeHead(file.status, file.headers).end();
    else response.writeHead(200, { "content-length": Buffer.byteLength(file) }).end(file);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, downloads };
}
