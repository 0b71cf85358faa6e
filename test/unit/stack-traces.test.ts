import { expect, test } from "vitest";
import { ironic } from "../../sdk";

test("a resource that cannot be declared leaves stack traces on, and its error says where", () => {
  const limit = Error.stackTraceLimit;
  const refuse = () => {
    throw new Error("refused by a transformation");
  };
  let thrown;
  try {
    new ironic.Node("node", {}, { transformations: [refuse] });
  } catch (error) {
    thrown = error;
  }
  expect(thrown.stack).toMatch(/refused by a transformation.*stack-traces\.test\.ts/s);
  expect(Error.stackTraceLimit).toBe(limit);
});
