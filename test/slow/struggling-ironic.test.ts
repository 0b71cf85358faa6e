// An Ironic that answers, but ever more slowly. test/integration/ironic/load.test.ts has the one that refuses.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { createStack } from "../../tools/lab/handlers";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { lab, uniqueMac } from "../../tools/lab/shared";
import { FAKE } from "../integration/ironic/support";

test("an Ironic whose queue keeps growing gets fewer requests at once, and no node fails", async ({
  onTestFinished,
}) => {
  const proxy = await startHttpProxy(lab.ironic.endpoint);
  onTestFinished(() => proxy.stop());
  const stack = createStack({ ironicEndpoint: proxy.endpoint });
  const nodes = Array.from({ length: 30 }, () => stack.resource("ironic:Node"));

  // After the first ten, writes are served one at a time, and each takes longer than the last.
  let served = Promise.resolve();
  const queued = proxy.inject({
    at: ({ method }) => method === "POST" && proxy.writes.length > 10,
    times: Infinity,
    before() {
      const milliseconds = Math.min(100 * queued.hits.length, 1500);
      served = served.then(() => sleep(milliseconds));
      return served;
    },
  });
  const enrol = (node) => node.up({ ...FAKE, provisionState: "enroll", ports: [{ address: uniqueMac() }] });
  await stack.run(() => Promise.all(nodes.map(enrol)));

  const inFlightAt = (time) => queued.hits.filter((one) => one.startedAt <= time && !(one.endedAt <= time)).length;
  const atOnce = queued.hits.map(({ startedAt }) => inFlightAt(startedAt));
  expect(Math.max(...atOnce.slice(-10))).toBeLessThanOrEqual(3);
  expect(proxy.writes.map(({ status }) => status)).toEqual(Array(2 * nodes.length).fill(201));

  proxy.heal();
  await stack.run(() => Promise.all(nodes.map((node) => node.destroy())));
});
