import { afterEach, expect, test, vi } from "vitest";
import { Operation } from "../../../provider/core/runtime/operation";
import { Session } from "../../../provider/core/runtime/session";
import { Cache } from "../../../provider/ironic/client/cache";

const operation = (signal?) => new Operation(new Session(), { timeoutMs: 600_000, signal });

afterEach(() => vi.useRealTimers());

test("an answer is given until the greatest age of its kind", () => {
  vi.useFakeTimers();
  const cache = new Cache();
  cache.set("enrolled", "a", "node");
  cache.set("driver", "a", "driver");
  vi.advanceTimersByTime(1999);
  expect(cache.get("enrolled", "a")).toBe("node");
  vi.advanceTimersByTime(1);
  expect([cache.get("enrolled", "a"), cache.get("driver", "a")]).toEqual([undefined, "driver"]);
});

test("an answer that is taken serves once, and a disabled kind never", () => {
  const cache = new Cache();
  cache.set("enrolled", "a", "node");
  expect([cache.take("enrolled", "a"), cache.take("enrolled", "a")]).toEqual(["node", undefined]);
  cache.disable("enrolled");
  cache.set("enrolled", "a", "node");
  expect(cache.take("enrolled", "a")).toBeUndefined();
});

test("operations share one request, however slow, and the answer's age counts from its arrival", async () => {
  vi.useFakeTimers();
  const cache = new Cache();
  let asked = 0;
  const ask = () => new Promise((resolve) => setTimeout(resolve, 20_000, ++asked));
  const answers = [];
  for (const pause of [15_000, 14_000, 2000, 20_000]) {
    answers.push(cache.share("bmcs", "", operation(), ask));
    await vi.advanceTimersByTimeAsync(pause);
  }
  expect(await Promise.all(answers)).toEqual([1, 1, 1, 2]);
});

test("a failure is not kept", async () => {
  const cache = new Cache();
  await expect(cache.share("driver", "a", operation(), () => Promise.reject(new Error("no")))).rejects.toThrow("no");
  expect(await cache.share("driver", "a", operation(), async () => "yes")).toBe("yes");
});

test("when the operation that asked is cancelled, another that waited asks for itself", async () => {
  const cache = new Cache();
  const cancel = new AbortController();
  const first = operation(cancel.signal);
  const cancelled = cache.share("driver", "a", first, () => first.sleep(60_000));
  const second = cache.share("driver", "a", operation(), async () => "own");
  cancel.abort();
  await expect(cancelled).rejects.toThrow("Cancelled");
  expect(await second).toBe("own");
});
