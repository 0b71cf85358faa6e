import { expect, test } from "vitest";
import { features } from "../../tools/sweep/lifecycles";
import { sweep } from "../../tools/sweep/sweep";

const seed = Number(process.env.SWEEP_SEED ?? 1);

test("a seeded sample of the fault sweep converges in the lifecycles that npm test leaves out", async () => {
  const report = await sweep({ filters: features.map(({ name }) => name), sample: 4, seed, parallel: 2 });
  expect(report.failures.join("\n\n")).toBe("");
  expect(report.passed["rode out"] + report.passed.rerun).toBeGreaterThan(report.planned * 0.8);
});
