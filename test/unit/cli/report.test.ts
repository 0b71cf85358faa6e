import { expect, test } from "vitest";
import { report, sorted } from "../../../provider/cli/plan/report";

const effect = (name, more) => ({
  harm: "erase",
  action: "re-image",
  object: { server: "ironic", noun: "node", name, id: name },
  because: ["image"],
  certain: true,
  resource: `urn:pulumi:prod::fleet::baremetal:ironic:Deployment::${name}`,
  ...more,
});
const shown = (...effects) => report({ format: 2, stack: "prod", effects: sorted(effects) });

test("a plan for 100 machines has a row for each, and says their values and rollout once", () => {
  const reimage = {
    erases: "its root disk",
    keeps: "its other disks",
    rollout: { group: "workers", maxUnavailable: 5 },
    changes: [
      { input: "image", old: { source: "a.qcow2", format: "qcow2" }, new: { source: "b.qcow2", format: "qcow2" } },
      { input: "userData", old: "[secret]", new: "[secret]", secret: true },
    ],
  };
  const lines = shown(...Array.from({ length: 100 }, (_, n) => effect(`w-${n}`, reimage))).split("\n");
  expect(lines.slice(0, 2)).toEqual([
    "HARM   OBJECT     ACTION    LOSES          KEEPS            WHY",
    "erase  node w-0   re-image  its root disk  its other disks  image",
  ]);
  expect(lines.slice(102)).toEqual([
    "Values:",
    "  node w-0 to node w-99 (100)",
    '    image.source: "a.qcow2" -> "b.qcow2"',
    "    userData: changed",
    "",
    "Rollouts:",
    "  node w-0 to node w-99 (100)",
    '    group "workers", at most 5 down at a time',
    "",
    "Plan for stack prod: 100 to erase, 0 to interrupt.",
  ]);
});

test("a plan shows a harmless first deploy with its image, and a machine that is powered on", () => {
  const text = shown(
    effect("a", { harm: "none", action: "deploy", because: [], changes: [{ input: "image", new: { source: "x" } }] }),
    effect("a", { harm: "none", action: "manage" }),
    effect("b", { action: "clean", purpose: "to make it available", poweredOn: true }),
  );
  expect(text).toMatch(/^erase +node b +clean +POWERED ON; to make it available\nnone +node a +deploy$/m);
  expect(text).toContain('  node a\n    image: {"source":"x"}');
  expect(text).toContain("1 to erase, 0 to interrupt. 1 to deploy for the first time. 1 other step harms nothing.");
});

test("a range of names never covers a machine that the change does not reach", () => {
  const changes = [{ input: "rebootTrigger", old: "1", new: "2" }];
  const text = shown(...["01", "02", "03", "04", "06", "07"].map((n) => effect(`w-${n}`, { changes })));
  expect(text).toContain("  node w-01 to node w-04, node w-06, node w-07 (6)\n");
});

test("a value cannot forge a line of the plan", () => {
  const text = shown(
    effect("a\nerase", { changes: [{ input: "image", old: { "x\ny": 1 }, new: { "x\ny": "\n\x1b[2J" } }] }),
  );
  expect(text.split("\n")).toHaveLength(8);
  expect(text).not.toContain("\x1b");
});
