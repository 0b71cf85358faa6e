// What a fleet costs Ironic, in requests. The time it takes is for the benchmark.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { Operation } from "../../../provider/core/runtime/operation";
import { Session } from "../../../provider/core/runtime/session";
import { awaitChange } from "../../../provider/ironic/client/watcher";
import { createStack } from "../../../tools/lab/handlers";
import { startHttpProxy } from "../../../tools/lab/http-proxy";
import { startIronic } from "../../../tools/lab/ironic";
import { until } from "../../../tools/lab/process";
import { uniqueMac } from "../../../tools/lab/shared";
import { FAKE, IMAGE } from "./support";

const FLEET = 40;

let ironic;
let proxy;
let stack;
let nodes;
let enrolment;

const inOneRun = (resources, step) => stack.run(() => Promise.all(resources.map(step)));
const isSingleRead = ({ method, path }) => method === "GET" && /^\/v1\/nodes\/[\da-f-]{36}$/.test(path);
const isPoll = ({ query }) => query.has("provision_state") || query.has("sort_key");

beforeAll(async () => {
  const conductor = { automated_clean: false, max_concurrent_deploy: 1 };
  ironic = await startIronic({ config: { conductor }, delays: { deploy: 1 } });
  proxy = await startHttpProxy(ironic.endpoint);
  stack = createStack({ ironicEndpoint: proxy.endpoint });
  nodes = Array.from({ length: FLEET }, () => stack.resource("ironic:Node"));
  await inOneRun(nodes, (node) => node.up({ ...FAKE, provisionState: "enroll", ports: [{ address: uniqueMac() }] }));
  enrolment = { requests: [...proxy.requests], peakInFlight: proxy.peakInFlight };
});
beforeEach(() => proxy.reset());
afterAll(() => Promise.all([proxy?.stop(), ironic?.stop()]));

describe("enrolling a fleet", () => {
  test("costs two looks and two writes a node", () => {
    expect(enrolment.requests.length).toBeLessThanOrEqual(4 * FLEET + 1);
  });

  test("keeps several requests in flight, but never all", () => {
    expect(enrolment.peakInFlight).toBeGreaterThan(1);
    expect(enrolment.peakInFlight).toBeLessThanOrEqual(32);
  });

  test("writes soon after looking, and does not first look at every node", () => {
    const firstWrite = enrolment.requests.findIndex(({ method }) => method === "POST");
    expect(firstWrite).toBeLessThan(FLEET);
  });
});

describe("many waiters", () => {
  async function waitOnAll(finished) {
    const session = new Session({ ironicEndpoint: proxy.endpoint }, {});
    const cancel = new AbortController();
    setMaxListeners(0, cancel.signal);
    const operation = () => new Operation(session, { timeoutMs: 170_000, signal: cancel.signal });
    const resting = (await ironic.api.nodes()).filter((node) => node.provision_state === "enroll");
    const waits = resting.map((node) => awaitChange(node, operation()));
    finished(async () => {
      cancel.abort();
      await Promise.allSettled(waits);
      await session.close();
    });
    return { resting, waits };
  }

  test("share their lists, and the one that they wake has its whole node", async ({ onTestFinished }) => {
    const { resting, waits } = await waitOnAll(onTestFinished);
    await until("three polls", () => proxy.requests.filter(isPoll).length >= 3);
    // The first two began to wait before there was a crowd.
    expect(proxy.requests.filter(isSingleRead).length).toBeLessThanOrEqual(2);

    const { uuid } = resting.at(-1);
    await ironic.api.provision(uuid, "manage");
    const woken = await Promise.race(waits);
    expect(woken).toMatchObject({ uuid, driver: FAKE.driver });
    expect(woken.provision_state).not.toBe("enroll");
    expect(proxy.requests.filter(isSingleRead).length).toBeLessThanOrEqual(3);
  });

  test("go on waiting when the list wrongly leaves them out", async ({ onTestFinished }) => {
    proxy.inject({ at: isPoll, times: Infinity, fault: { status: 200, body: '{"nodes": []}' } });
    const { waits } = await waitOnAll(onTestFinished);
    const reads = () => proxy.requests.filter((request) => isSingleRead(request) && request.endedAt);
    const checked = until("a fresh read by each", () => reads().length >= waits.length).then(() => "still waiting");
    expect(await Promise.race([...waits, checked])).toBe("still waiting");
  });
});

describe("a refresh", () => {
  const refreshAll = () => inOneRun(nodes, (node) => node.refresh());

  test("reads a fleet from a few lists", async () => {
    expect(await refreshAll()).toEqual(nodes.map(() => true));
    expect(proxy.writes).toEqual([]);
    expect(proxy.requests.length).toBeLessThanOrEqual(23);
  });

  test("never drops a node on the list's word", async () => {
    const list = proxy.inject({
      at: ({ path }) => path === "/v1/nodes/detail",
      times: Infinity,
      fault: { status: 200, body: '{"nodes": []}' },
    });
    expect(await refreshAll()).toEqual(nodes.map(() => true));
    expect(list.hits).toHaveLength(1);
    expect(proxy.requests.filter(isSingleRead)).toHaveLength(FLEET);
  });

  test("drops the one node that Ironic says is gone", async () => {
    const gone = nodes.at(-1);
    await ironic.api.removeNode(gone.id);
    expect(await refreshAll()).toEqual(nodes.map((node) => node !== gone));
    nodes.pop();
  });
});

test("a node costs nine writes from nothing to active and back, and no history where nothing was cleaned", async () => {
  const [node, deployment] = [stack.resource("ironic:Node"), stack.resource("ironic:Deployment")];
  await node.up({ ...FAKE, ports: [{ address: uniqueMac() }] });
  await deployment.up({ node: node.id, image: IMAGE });
  await deployment.destroy();
  await node.destroy();
  expect(proxy.writes.filter(({ status }) => status < 300)).toHaveLength(9);
  expect(proxy.requests.filter(({ path }) => path.endsWith("/history"))).toEqual([]);
  expect(deployment.messages.join()).toContain("no cleaning step ran, as this site does not clean");
});

describe("an overloaded Ironic", () => {
  test("is left to deploy one node at a time, and no node fails", async () => {
    const few = nodes.slice(0, 3);
    await inOneRun(few, (node) => node.up({ ...FAKE, provisionState: "available" }));
    // The verbs wait for each other, and then the first goes alone: the others find Ironic at its limit.
    const isDeploy = ({ json }) => json?.target === "active";
    const held = proxy.inject({
      at: isDeploy,
      times: few.length,
      before: (request) =>
        until("its turn", () => held.hits.length === few.length && (request === held.hits[0] || held.hits[0].status)),
    });
    await inOneRun(few, (node) => stack.resource("ironic:Deployment").up({ node: node.id, image: IMAGE }));

    for (const { id } of few) expect((await ironic.api.node(id)).provision_state).toBe("active");
    const statuses = proxy.writes.filter(isDeploy).map(({ status }) => status);
    expect(statuses).toContain(503);
    expect(statuses.filter((status) => status === 202)).toHaveLength(few.length);
  });

  test("gets fewer requests at once while it answers 503, and no node fails", async () => {
    const rest = nodes.slice(3);
    const inFlightAt = (time) => proxy.requests.filter((r) => r.startedAt <= time && !(r.endedAt <= time)).length;
    const overload = proxy.inject({
      at: isSingleRead,
      times: 60,
      fault: "503",
      before: () => sleep(100),
    });
    await inOneRun(rest, (node) => node.destroy());

    const atOnce = overload.hits.map(({ startedAt }) => inFlightAt(startedAt));
    expect(Math.max(...atOnce)).toBeLessThanOrEqual(8);
    expect(Math.max(...atOnce.slice(-10))).toBeLessThanOrEqual(2);
    expect(await ironic.api.nodes()).toHaveLength(3);
  });
});
