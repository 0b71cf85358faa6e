import { afterEach, expect, test, vi } from "vitest";
import { Operation } from "../../../provider/core/runtime/operation";
import { Session } from "../../../provider/core/runtime/session";
import { CapacityQueue } from "../../../provider/ironic/client/capacity-queue";
import { Limiter } from "../../../provider/ironic/client/limiter";

const operation = (signal?) => new Operation(new Session(), { timeoutMs: 60_000, signal });
const range = (length) => Array.from({ length }, (_, index) => index);

afterEach(() => vi.useRealTimers());

const settle = () => new Promise((resolve) => setImmediate(() => setImmediate(resolve)));

/** Requests that last until they are ended. `sent` lists those that the limiter let through. */
function held(limiter = new Limiter()) {
  const sent = [];
  const enders = new Map();
  return {
    sent,
    request: (name, queued = {}, own = operation()) =>
      limiter.run(own, queued, () => new Promise((end) => enders.set(name, end) && sent.push(name))),
    async end(name) {
      await settle();
      enders.get(name)();
      await settle();
    },
  };
}

test("work on an object that was begun is sent at once, while new work waits", async () => {
  const { sent, request, end } = held();
  request("node", { object: "a" });
  await end("node");
  for (const index of range(50)) request(index, { object: `new-${index}` });
  request("deployment", { object: "a" });
  await settle();
  expect(sent).toEqual(["node", 0, 1, 2, 3, "deployment"]);
});

test("an object that is sent to the back waits behind new work, but its operation's writes do not", async () => {
  const limiter = new Limiter();
  const { sent, request, end } = held(limiter);
  const own = operation();
  request("node", { object: "a" }, own);
  await end("node");
  for (const index of range(60)) request(index, { object: `new-${index}` });
  limiter.sendToBack(own, "a");
  request("deployment", { object: "a", write: true });
  request("write", { object: "a", write: true }, own);
  for (const name of ["write", ...range(57)]) await end(name);
  expect(sent).toEqual(["node", 0, 1, 2, 3, "write", ...range(60).slice(4), "deployment"]);
});

test("a slow node keeps its place when little new work waits", async () => {
  const limiter = new Limiter();
  const { sent, request, end } = held(limiter);
  const own = operation();
  request("node", { object: "a" }, own);
  await end("node");
  for (const index of range(20)) request(index, { object: `new-${index}` });
  limiter.sendToBack(own, "a");
  request("deployment", { object: "a", write: true });
  await settle();
  expect(sent).toEqual(["node", 0, 1, 2, 3, "deployment"]);
});

test("where work under way must queue, writes go first and then whatever has waited longest", async () => {
  const { sent, request, end } = held();
  const [older, younger, writer] = [operation(), operation(), operation()];
  for (const own of [older, younger, writer]) {
    request("first", {}, own);
    await end("first");
  }
  for (const index of range(16)) request(index, {}, older);
  request("younger", {}, younger);
  request("older", {}, older);
  request("write", { write: true }, writer);
  await settle();
  expect(sent.at(-1)).toBe(15);
  for (const index of range(3)) await end(index);
  expect(sent.slice(-3)).toEqual(["write", "younger", "older"]);
});

test("the last write for a machine that is done waits for the steps of others, but not for new work", async () => {
  const limiter = new Limiter();
  const { sent, request, end } = held(limiter);
  const [done, busy] = [operation(), operation()];
  for (const own of [done, busy]) {
    request("first", {}, own);
    await end("first");
  }
  for (const index of range(10)) request(index);
  limiter.giveWay(done);
  request("last", { write: true }, done);
  request("step", {}, busy);
  for (const name of ["step", 0, 1]) await end(name);
  expect(sent.slice(2)).toEqual([0, 1, 2, 3, "step", "last", 4]);
});

test("requests that hang make room for other nodes, but never for more than 32", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const { sent, request } = held();
  for (const index of range(100)) request(index);
  await vi.advanceTimersByTimeAsync(4000);
  expect(sent).toHaveLength(4);
  await vi.advanceTimersByTimeAsync(2000);
  expect(sent).toHaveLength(8);
  await vi.advanceTimersByTimeAsync(50_000);
  expect(sent).toHaveLength(32);
});

test("requests that wait in a long queue at Ironic make no room for more", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const limiter = new Limiter();
  for (const milliseconds of [80, 8000]) limiter.timed("write", milliseconds, true);
  const { sent, request } = held(limiter);
  for (const index of range(100)) request(index, { write: true });
  await vi.advanceTimersByTimeAsync(15_000);
  expect(sent).toHaveLength(2);
  await vi.advanceTimersByTimeAsync(2000);
  expect(sent).toHaveLength(4);
});

test("endless work under way does not starve new work", async () => {
  const limiter = new Limiter();
  let served = false;
  const busy = range(20).map(async () => {
    for (const own = operation(); !served; ) await limiter.run(own, {}, () => new Promise(setImmediate));
  });
  const late = range(20).map(() => limiter.run(operation(), {}, async () => "served"));
  expect(await Promise.all(late)).toHaveLength(20);
  served = true;
  await Promise.all(busy);
});

test("those turned away come back one at a time, and faster once one is accepted", async () => {
  vi.useFakeTimers();
  const capacityQueue = new CapacityQueue();
  const passed = [];
  const cancel = new AbortController();
  const cancelled = capacityQueue.pass(operation(cancel.signal));
  for (const index of range(1000)) capacityQueue.pass(operation()).then(() => passed.push(index));
  cancel.abort();
  await expect(cancelled).rejects.toThrow("Cancelled");

  await vi.advanceTimersByTimeAsync(1000);
  expect(passed).toEqual([0, 1, 2, 3]);
  capacityQueue.accepted();
  await vi.advanceTimersByTimeAsync(0);
  expect(passed).toHaveLength(6);
});

test.each([
  { ironic: "has slowed", times: { read: [10, 600] }, inFlight: 2 },
  { ironic: "is busy with writes", times: { read: [10, 20], write: [80, 900] }, inFlight: 4 },
  { ironic: "has a long queue of writes", times: { read: [10, 20], write: [80, 2500] }, inFlight: 2 },
  { ironic: "is only far away", times: { read: [500, 600] }, inFlight: 4 },
  { ironic: "always takes long to deploy", times: { read: [10], deploy: [2000, 2500] }, inFlight: 4 },
])("with an Ironic that $ironic, $inFlight nodes are begun at once", async ({ times, inFlight }) => {
  const limiter = new Limiter();
  for (const [kind, all] of Object.entries(times))
    for (const milliseconds of all) limiter.timed(kind, milliseconds, kind !== "read");
  const { sent, request } = held(limiter);
  for (const index of range(20)) request(index);
  await settle();
  expect(sent).toHaveLength(inFlight);
});

test("an Ironic that keeps up is given more at once, up to 32", async () => {
  const limiter = new Limiter();
  const { sent, request, end } = held(limiter);
  for (const index of range(100)) request(index);
  for (const _ of range(1000)) limiter.timed("read", 20);
  await end(0);
  expect(sent).toHaveLength(1 + 32);
});
