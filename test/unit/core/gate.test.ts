import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Operation } from "../../../provider/core/runtime/operation";
import { Session } from "../../../provider/core/runtime/session";
import { Gate } from "../../../provider/core/safety/gate";
import { withCurrentGuards } from "../../../provider/core/safety/guards";
import { Ledger } from "../../../provider/core/safety/ledger";
import { clear, permit } from "../../../provider/core/safety/permit";
import { urn } from "./widget";

const effect = (name = "n0", more = {}) => ({
  harm: "erase",
  action: "re-image",
  object: { server: "http://ironic", noun: "node", name, id: `id-${name}` },
  because: ["image"],
  certain: true,
  fingerprint: "first",
  resource: urn(name),
  ...more,
});
const planOf = (effects, more = {}) => JSON.stringify({ format: 1, stack: "dev", effects, ...more });

function gate(config = {}, plan = undefined, ledger = new Ledger()) {
  const file = join(mkdtempSync(join(tmpdir(), "plan-")), "plan.json");
  if (plan !== undefined) writeFileSync(file, plan);
  return new Gate(new Session(config, plan === undefined ? {} : { BAREMETAL_PLAN: file }), ledger);
}

test.for([
  ["another machine", effect("n1"), /does not list/],
  ["another action", effect("n0", { action: "undeploy" }), /does not list/],
  ["a namesake that came later", effect("n0", { object: { ...effect().object, id: "new" } }), /does not list/],
  ["a namesake on another server", effect("n0", { object: { ...effect().object, server: "b" } }), /does not list/],
  ["a system that was deployed since", effect("n0", { fingerprint: "second" }), /what was there when it was made/],
])("a saved plan does not permit harm to %s", ([, other, reason]) => {
  const bound = gate({}, planOf([effect()]));
  bound.admit(effect(), "change");
  expect(() => bound.admit(other, "change")).toThrow(reason);
});

test("a listed interrupt does not permit an erase", () => {
  expect(() => gate({}, planOf([effect("n0", { harm: "interrupt" })])).admit(effect(), "change")).toThrow(/not list/);
});

test.for([
  ["", /is not JSON/],
  ["[]", /has no format number/],
  [planOf([], { format: 2 }), /has format 2/],
  [planOf([{ harm: "erase" }]), /is damaged at effects.0/],
])("the plan %j is refused", ([plan, reason]) => expect(() => gate({}, plan)).toThrow(reason));

test("a plan that an editor saved with a byte order mark is read", () => {
  const bound = gate({ requirePlan: true }, `\ufeff${planOf([effect()])}\r\n`);
  expect(() => bound.admit(effect(), "change")).not.toThrow();
});

test("the limit counts a machine once, and no delete of a volume", () => {
  const limited = gate({ maxWipesPerRun: 1 });
  for (const action of ["clean", "deploy"]) limited.admit(effect("n0", { action }), "change");
  limited.admit(effect("v", { action: "delete", object: { server: "", noun: "volume", name: "v" } }), "removal");
  expect(() => limited.admit(effect("n1"), "change")).toThrow("has already taken n0");
});

test("after a failure, only a saved plan permits a delete", () => {
  const ledger = new Ledger();
  ledger.fail('"other"');
  expect(() => gate({}, undefined, ledger).admit(effect(), "removal")).toThrow(/"other" failed.*--target/);
  expect(() => gate({}, planOf([effect()]), ledger).admit(effect(), "removal")).not.toThrow();
});

test("a permit is given for what was planned, as it was when planned, and never in a preview", async () => {
  const [run, preview] = [false, true].map(
    (preview) => new Operation(new Session({}, {}), { timeoutMs: 1000, preview }),
  );
  await expect(permit(run, effect)).rejects.toThrow("no plan of this run names that");
  for (const operation of [run, preview]) clear(operation, [effect()], () => {});
  await expect(permit(preview, effect)).rejects.toThrow("no plan of this run names that");
  await expect(permit(run, () => effect("n0", { fingerprint: "second" }))).rejects.toThrow("no longer as it was");
  await expect(permit(run, () => Promise.reject(new Error("503")))).rejects.toThrow("503");
  expect(await permit(run, effect)).toEqual({ effect: effect() });
  for (const operation of [run, preview]) operation.end();
});

test("the guards of the stack's config overrule those in state, unless its file is missing", () => {
  const stored = { ironicEndpoint: "a", maxWipesPerRun: "9" };
  expect(withCurrentGuards(stored, "default", { maxWipesPerRun: "1" }).maxWipesPerRun).toBe("1");
  expect(withCurrentGuards(stored, "default", { ironicEndpoint: "a" }).maxWipesPerRun).toBeUndefined();
  expect(withCurrentGuards(stored, "default", {})).toEqual(stored);
  expect(withCurrentGuards(stored, "east", { requirePlan: "true" })).toEqual({ ...stored, requirePlan: true });
});
