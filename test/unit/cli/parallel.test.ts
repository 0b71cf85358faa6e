import { expect, test } from "vitest";
import { requestOf, withSlotsFor } from "../../../provider/cli/plan/request";

const typed = (options) => ({ values: (name) => options[name] ?? [], has: (name) => name in options }) as never;

test.for([
  { resources: 3, options: {}, flags: ["--parallel=256"] },
  { resources: 600, options: { stack: ["dev"] }, flags: ["--stack=dev", "--parallel=600"] },
  { resources: 10_000, options: {}, flags: ["--parallel=1000"] },
  { resources: 600, options: { parallel: ["4"] }, flags: ["--parallel=4"] },
])("apply runs $resources resources with $flags", ({ resources, options, flags }) => {
  expect(withSlotsFor(resources, requestOf(typed(options))).flags).toEqual(flags);
});
