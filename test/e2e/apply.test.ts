// slow/apply.test.ts has its signals and flags, and slow/orphans.test.ts the cleanup after a killed run.
import { expect, test } from "vitest";
import { fleet } from "./plan-fleet";
import { onTerminal } from "./terminal";

test("apply removes a machine for a person who confirms, and not for --yes alone", async (context) => {
  const { prefix, project, declare, states } = await fleet(context, ["a", "b"]);
  declare('machine("a"); machine("c");');
  const unasked = await project.cli("apply", "--yes");
  expect(unasked.code).toBe(1);
  expect(unasked.stderr).toMatch(new RegExp(`names no removal.*undeploy node ${prefix}b.*--allow-removals`, "s"));
  expect(await project.resources()).toHaveLength(4);

  declare('machine("a");');
  const { code, screen } = await (await onTerminal(context, project, "apply")).answer("yes\r");
  expect(code, screen).toBe(0);
  expect(screen).toMatch(
    new RegExp(`erase +node ${prefix}b +undeploy.*will delete 2.*"yes".*Updating.*2 deleted`, "s"),
  );
  expect(screen).not.toContain("Previewing");
  expect(await states()).toEqual(["active", undefined]);
});
