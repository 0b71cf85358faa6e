import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Operation } from "../../../provider/core/runtime/operation";
import { Session } from "../../../provider/core/runtime/session";
import { Gate } from "../../../provider/core/safety/gate";
import { authorize, permit } from "../../../provider/core/safety/permit";
import { entryNaming } from "../../../provider/core/safety/removals";
import { tempFolder } from "../../../tools/lab/process";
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
const planOf = (effects, more = {}) => JSON.stringify({ format: 2, stack: "dev", effects, ...more });

const EDIT = { causes: { of: () => [{ kind: "edit", input: "image" }] } };

const plans = tempFolder("plans").path;

function gate(config = {}, plan = undefined) {
  const file = join(mkdtempSync(join(plans, "plan-")), "plan.json");
  if (plan !== undefined) writeFileSync(file, plan);
  const made = new Gate(new Session(config, plan === undefined ? {} : { BAREMETAL_PLAN: file }));
  return { admit: (one, grounds = EDIT) => made.admit(one, one, grounds) };
}

test.for([
  ["another machine", effect("n1"), /does not list/],
  ["another action", effect("n0", { action: "undeploy" }), /does not list/],
  ["a namesake that came later", effect("n0", { object: { ...effect().object, id: "new" } }), /does not list/],
  ["a namesake on another server", effect("n0", { object: { ...effect().object, server: "b" } }), /does not list/],
  [
    "a system that was deployed since",
    effect("n0", { fingerprint: "second" }),
    /has been deployed, rebuilt or replaced since/,
  ],
])("a saved plan does not permit harm to %s", ([, other, reason]) => {
  const bound = gate({}, planOf([effect()]));
  bound.admit(effect());
  expect(() => bound.admit(other)).toThrow(reason);
});

test("a listed interrupt does not permit an erase", () => {
  expect(() => gate({}, planOf([effect("n0", { harm: "interrupt" })])).admit(effect())).toThrow(/not list/);
});

test.for([
  ["", /is not JSON/],
  ["[]", /has no format number/],
  [planOf([], { format: 3 }), /has format 3/],
  [planOf([{ harm: "erase" }]), /is damaged at effects.0/],
])("the plan %j is refused", ([plan, reason]) => expect(() => gate({}, plan)).toThrow(reason));

test("a plan that an editor saved with a byte order mark is read", () => {
  const bound = gate({ requirePlan: true }, `\ufeff${planOf([effect()])}\r\n`);
  expect(() => bound.admit(effect())).not.toThrow();
});

const image = (now, old = "a") => ({ changes: [{ input: "image", old, new: now }] });
const workers = (maxUnavailable) => ({ rollout: { group: "workers", maxUnavailable } });
const secretTrigger = (from) => ({ changes: [{ input: "rebuildTrigger", old: "[secret]", new: "[secret]", from }] });

test.for([
  ["another new value", image("b"), image("c"), "image has changed"],
  ["the next change of that input", image("b"), image("b", "c"), "image has changed"],
  ["the next change of a secret", secretTrigger("1"), secretTrigger("2"), "rebuildTrigger has changed"],
  ["one more edit", image("b"), { changes: [...image("b").changes, { input: "userData" }] }, "userData has changed"],
  ["a higher limit", workers(1), workers(2), "its rollout or readyWhen has changed"],
  ["other hooks", { terms: "1" }, { terms: "2" }, "its rollout or readyWhen has changed"],
  ["another disk", { disk: "sda" }, { disk: "sdb" }, "its rootDevice has changed"],
])("a saved plan binds what it shows, and does not permit %s", ([, shown, other, reason]) => {
  const bound = gate({}, planOf([effect("n0", shown)]));
  bound.admit(effect("n0", shown));
  expect(() => bound.admit(effect("n0", other))).toThrow(reason);
  const old = gate({}, planOf([effect()], { format: 1 }));
  expect(() => old.admit(effect("n0", other))).not.toThrow();
});

test("a value that the plan did not know binds nothing", () => {
  const bound = gate({}, planOf([effect("n0", { changes: [{ input: "image", unknown: true }] })]));
  expect(() => bound.admit(effect("n0", image("c")))).not.toThrow();
});

test("harm with no cause is refused, even where a saved plan lists it", () => {
  const none = { causes: { ...EDIT.causes, of: () => [] } };
  for (const plan of [undefined, planOf([effect()])])
    expect(() => gate({}, plan).admit(effect(), none)).toThrow("no edit of the program asks for that");
});

test("the limit counts a machine once, and each deleted volume", () => {
  const limited = gate({ maxWipesPerRun: 2 });
  for (const action of ["clean", "deploy"]) limited.admit(effect("n0", { action }));
  limited.admit(effect("v", { action: "delete", object: { server: "", noun: "volume", name: "v" } }));
  expect(() => limited.admit(effect("n1"))).toThrow("has already taken n0, v");
});

test("a removal that harms must be named or listed, and a harmless one need not be", () => {
  const [named, unnamed] = [true, false].map((named) => ({ removal: { named } }));
  expect(() => gate().admit(effect(), unnamed)).toThrow(/baremetal:remove.*apply.*destroy --target.*allowRemovals/s);
  expect(() => gate().admit(effect("n0", { harm: "none", needsNaming: true }), unnamed)).toThrow("nobody has named");
  expect(() => gate().admit(effect(), { removal: { named: false, replacedFor: "" } })).not.toThrow("baremetal:remove");
  gate().admit(effect("n0", { harm: "none" }), unnamed);
  gate().admit(effect(), named);
  gate({}, planOf([effect()])).admit(effect(), unnamed);
  expect(() => gate({}, planOf([])).admit(effect(), named)).toThrow("does not list");
});

test.for([
  ["m1", true],
  ["Widget::m1", true],
  ["baremetal:test:Widget::m1", true],
  [urn("m1"), true],
  ["1", false],
  ["get::m1", false],
  ["Node::m1", false],
  ["m10", false],
])("whether %s in baremetal:remove names the widget m1: %s", ([entry, names]) => {
  expect(entryNaming(urn("m1"), { remove: [entry] }) !== undefined).toBe(names);
  expect(entryNaming(urn("rack::m1"), { remove: [entry] })).toBeUndefined();
});

test("a permit is given for what was planned, as it was when planned, and never in a preview", async () => {
  const [run, preview] = [false, true].map(
    (preview) => new Operation(new Session({}, {}), { timeoutMs: 1000, preview }),
  );
  const call = { assess: effect };
  await expect(permit(run, call)).rejects.toThrow("no plan of this run names that");
  expect(() => authorize(preview, [effect()], () => {})).toThrow("cannot write");
  authorize(run, [effect()], () => {});
  const redeployed = { assess: () => effect("n0", { fingerprint: "second" }) };
  await expect(permit(run, redeployed)).rejects.toThrow("no longer as it was");
  await expect(permit(run, { assess: () => Promise.reject(new Error("503")) })).rejects.toThrow("503");
  expect((await permit(run, call)).call).toBe(call);
  for (const operation of [run, preview]) operation.end();
});
