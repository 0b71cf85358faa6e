import { expect, test } from "vitest";
import { catalog } from "../../provider/catalog";
import { basics } from "../../tools/sweep/lifecycles";
import { passedIn, sweep } from "../../tools/sweep/sweep";

const seed = Number(process.env.SWEEP_SEED ?? 1);

test("a seeded sample of the fault sweep converges, and it covers every resource", { timeout: 600_000 }, async () => {
  const report = await sweep({ filters: basics.map(({ name }) => name), sample: 2, seed, parallel: 4 });
  expect(report.failures.join("\n\n")).toBe("");
  expect(passedIn(report)).toBeGreaterThan(report.planned * 0.8);
  expect(report.passed.cleanup).toBeGreaterThan(0);

  const swept = report.steps.map(({ lifecycle, step }) => `${lifecycle} ${step}`);
  for (const { token } of catalog.resources) {
    for (const step of ["create", "update", "delete"]) expect(swept).toContain(`${token.split(":")[2]} ${step}`);
  }
});
