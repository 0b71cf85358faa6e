import { describe, expect, test } from "vitest";
import { guardsOf, withCurrentGuards, withRecordedGuards } from "../../../provider/core/safety/guards";

const ON = { requirePlan: "true", maxWipesPerRun: "1" };
const LIFTED = { requirePlan: "false", maxWipesPerRun: "5" };

/** The guards of an `up`, and what it records. */
function up(name, declared, stack, recorded = {}) {
  const inputs = withRecordedGuards(declared, stack, [recorded]);
  return { inputs, guards: guardsOf(withCurrentGuards(inputs, name, stack)) };
}
const destroy = (name, { inputs }, stack) => guardsOf(withCurrentGuards(inputs, name, stack));

describe.for(["default", "default_0_3_0", "east"])("a guard of a provider called %s", (name) => {
  test.for([
    ["its own", ON, {}],
    ["the stack's", {}, ON],
  ])("that is %s stays on under a config that lacks it", ([, declared, stack]) => {
    const other = { ironicEndpoint: "a" };
    const first = up(name, declared, stack);
    const second = up(name, other, other, first.inputs);
    expect([first.guards, second.guards]).toEqual([ON, ON]);
    expect([destroy(name, first, other), destroy(name, second, {})]).toEqual([ON, ON]);
  });

  test("is lifted by false, or by another number", () => {
    const first = up(name, ON, {});
    expect(destroy(name, first, LIFTED)).toEqual(LIFTED);
    expect(up(name, LIFTED, {}, first.inputs).guards).toEqual(LIFTED);
    const lifted = up(name, {}, LIFTED, first.inputs);
    expect(lifted.guards).toEqual(LIFTED);
    expect(destroy(name, lifted, {}).requirePlan).toBeUndefined();
  });

  test("that the program sets against the stack's config is not lifted by that config", () => {
    const own = { ...ON, onDelete: "release" };
    const stack = { ...LIFTED, onDelete: "delete" };
    const first = up(name, own, stack);
    expect([first.guards, destroy(name, first, stack)]).toEqual([own, own]);
  });

  test("comes on with the stack's requirePlan, whatever the provider says", () => {
    expect(up(name, LIFTED, ON).guards).toEqual({ ...LIFTED, requirePlan: "true" });
    expect(destroy(name, up(name, LIFTED, {}), ON).requirePlan).toBe("true");
  });

  test("does not take the stack's onDelete that its program left out", () => {
    expect(destroy(name, up(name, {}, { onDelete: "delete" }), { onDelete: "delete" })).toEqual({});
  });
});

test("a destroy takes the default provider's onDelete from the current config", () => {
  const first = up("default", { onDelete: "delete" }, { onDelete: "delete" });
  expect(destroy("default", first, { onDelete: "release" })).toEqual({ onDelete: "release" });
});

test("a new provider keeps the strictest guards of those before it", () => {
  const before = [{ maxWipesPerRun: "10", requirePlan: true }, { maxWipesPerRun: 0 }, LIFTED];
  expect(withRecordedGuards({}, {}, before)).toEqual({ maxWipesPerRun: "0", requirePlan: "true" });
});
