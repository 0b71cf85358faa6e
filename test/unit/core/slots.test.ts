import { afterEach, expect, test, vi } from "vitest";
import { Slots } from "../../../provider/core/lifecycle/slots";

afterEach(() => vi.useRealTimers());

test.each([
  { run: "slow steps hold every default slot", slots: 2, steps: 2, seconds: 60, warnings: 1 },
  { run: "a slot is free", slots: 3, steps: 2, seconds: 60, warnings: 0 },
  { run: "the steps are quick", slots: 2, steps: 2, seconds: 5, warnings: 0 },
  { run: "the user chose --parallel", slots: undefined, steps: 2, seconds: 60, warnings: 0 },
])("where $run, a run is told of --parallel $warnings times", async ({ slots, steps, seconds, warnings }) => {
  vi.useFakeTimers();
  const [held, warn] = [new Slots(() => slots), vi.fn()];
  const step = () => held.hold(warn, () => new Promise((end) => setTimeout(end, seconds * 1000)));
  for (const _wave of [1, 2]) await Promise.all([...Array.from({ length: steps }, step), vi.runAllTimersAsync()]);
  expect(warn).toHaveBeenCalledTimes(warnings);
});
