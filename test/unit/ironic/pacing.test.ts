import { afterEach, expect, test, vi } from "vitest";
import { Operation } from "../../../provider/core/operation";
import { Session } from "../../../provider/core/session";
import { Limiter } from "../../../provider/ironic/api/limiter";
import { Turnstile } from "../../../provider/ironic/api/turnstile";

const operation = (signal?) => new Operation(new Session(), { timeoutMs: 60_000, signal });
const range = (length) => Array.from({ length }, (_, index) => index);

afterEach(() => vi.useRealTimers());

test("a request about an object that was worked on goes before new work", async () => {
  const limiter = new Limiter();
  const order = [];
  const request = (object) => limiter.run(operation(), object, async () => order.push(object));
  await request("begun");
  await Promise.all([...range(50).map((index) => request(`new-${index}`)), request("begun")]);
  expect(order.lastIndexOf("begun")).toBeLessThan(12);
});

test("endless work under way does not starve new work", async () => {
  const limiter = new Limiter();
  let served = false;
  const busy = range(20).map(async () => {
    for (const own = operation(); !served; ) await limiter.run(own, undefined, () => new Promise(setImmediate));
  });
  const late = range(20).map(() => limiter.run(operation(), undefined, async () => "served"));
  expect(await Promise.all(late)).toHaveLength(20);
  served = true;
  await Promise.all(busy);
});

test("those turned away come back one at a time, and faster once one is accepted", async () => {
  vi.useFakeTimers();
  const turnstile = new Turnstile();
  const passed = [];
  const cancel = new AbortController();
  const cancelled = turnstile.pass(operation(cancel.signal));
  for (const index of range(1000)) turnstile.pass(operation()).then(() => passed.push(index));
  cancel.abort();
  await expect(cancelled).rejects.toThrow("Cancelled");

  await vi.advanceTimersByTimeAsync(1000);
  expect(passed).toEqual([0, 1, 2, 3]);
  turnstile.accepted();
  await vi.advanceTimersByTimeAsync(0);
  expect(passed).toHaveLength(6);
});

test.each([
  { ironic: "has slowed", reads: [10, 600], inFlight: 4 },
  { ironic: "is only far away", reads: [500, 600], inFlight: 8 },
])("with an Ironic that $ironic, $inFlight requests go at once", async ({ reads, inFlight }) => {
  const limiter = new Limiter();
  for (const milliseconds of reads) limiter.timed(milliseconds);
  let sent = 0;
  for (const _ of range(20)) limiter.run(operation(), undefined, () => new Promise(() => sent++));
  await new Promise(setImmediate);
  expect(sent).toBe(inFlight);
});
