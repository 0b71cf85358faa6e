import { expect, test } from "vitest";
import { features } from "../../tools/sweep/lifecycles";
import { type Options, passedIn, sweep } from "../../tools/sweep/sweep";

const seed = Number(process.env.SWEEP_SEED ?? 1);
const filters = features.map(({ name }) => name);

test.for<[string, Options]>([
  ["converges in the lifecycles that npm test leaves out", { filters, ending: "rerun", sample: 3 }],
  ["converges when each run is bound to its plan", { bound: true, sample: 1 }],
  ["leaves nothing of the stack when cleanup follows a death, with no up between", { ending: "cleanup", sample: 2 }],
])("a seeded sample of the fault sweep %s", async ([, options]) => {
  const report = await sweep({ ...options, seed, parallel: 2 });
  expect(report.failures.join("\n\n")).toBe("");
  expect(passedIn(report)).toBeGreaterThan(report.planned * 0.8);
});
