import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { forceNode } from "../../tools/lab/ironic-states";
import { CHECKOUT } from "../../tools/lab/paths";
import { start } from "../../tools/lab/process";
import { lab } from "../../tools/lab/shared";
import { fleet } from "../e2e/plan-fleet";
import { onTerminal } from "../e2e/terminal";

describe.concurrent.for(["pulumi-baremetal", "pulumi-baremetal/dynamic"])("apply, with %s", (module) => {
  test("--yes removes what the config lists, or what --allow-removals or --destroy allows", async (context) => {
    const { project, declare, states } = await fleet(context, ["a", "b", "c"], module);
    const apply = async (...flags) => {
      const { code, output } = await project.cli("apply", "--yes", ...flags);
      expect(code, output).toBe(0);
    };
    project.setConfig({ "baremetal:requirePlan": true, "baremetal:remove": ["c"] });
    declare('machine("a");');
    expect((await project.cli("apply", "--yes")).stderr).toMatch(/this run would\n {2}undeploy node \S+-b,.*\nIf/);
    declare('machine("a"); machine("b");');
    await apply("--message", "goodbye c");
    expect(await states()).toEqual(["active", "active", undefined]);
    expect((await project.pulumi("stack", "history")).stdout).toContain("goodbye c");

    declare('machine("a");');
    expect((await project.cli("apply", "--yes", "--allow-removals", "--fail-on", "erase")).code).toBe(3);
    expect(await states()).toEqual(["active", "active", undefined]);
    await apply("--allow-removals");
    expect(await states()).toEqual(["active", undefined, undefined]);
    await apply("--destroy");
    expect(await states()).toEqual([undefined, undefined, undefined]);
  });
});

describe.concurrent("apply", () => {
  test("changes nothing unless the answer is yes, and binds the run to what was shown", async (context) => {
    const { prefix, project, proxy, declare, states } = await fleet(context, ["a", "b"]);
    declare('machine("a");');
    proxy.reset();
    for (const keys of ["no\r", "\x04", "\x03"]) {
      expect((await (await onTerminal(context, project, "apply")).answer(keys)).code).not.toBe(0);
    }
    expect(proxy.requests.filter(({ method }) => method !== "GET")).toEqual([]);

    const terminal = await onTerminal(context, project, "apply --continue-on-error");
    await terminal.asked();
    declare("");
    const { code, screen } = await terminal.answer("yes\r");
    expect(screen).toContain(`Refused to undeploy node ${prefix}a`);
    expect(await states()).toEqual(["active", undefined]);
    expect(code).toBe((await project.attempt("up", "--yes", "--skip-preview")).code);
  });

  test("erases a machine that was found powered on for a person, and not for --yes", async (context) => {
    const { prefix, project, declare } = await fleet(context, ["a"]);
    const { uuid } = await lab.ironic.api.createNode({ name: `${prefix}on` }, "manageable");
    context.onTestFinished(() => lab.ironic.api.removeNode(uuid));
    await forceNode(lab.ironic, uuid, { power_state: "power on" });
    declare(`machine("a"); new ironic.Node("on", { name: "${prefix}on", provisionState: "available" });`);
    expect((await project.cli("apply", "--yes", "--allow-removals")).stderr).toContain("already powered on");
    expect((await lab.ironic.api.node(uuid)).provision_state).toBe("manageable");
    const { code, screen } = await (await onTerminal(context, project, "apply")).answer("yes\r");
    expect([code, screen]).toEqual([0, expect.stringContaining("POWERED ON")]);
    expect((await lab.ironic.api.node(uuid)).provision_state).toBe("available");
  });

  test("asks once for a passphrase, and does not show it", async (context) => {
    const { project, states } = await fleet(context, ["a"]);
    const passphrase = project.env.PULUMI_CONFIG_PASSPHRASE;
    project.env.PULUMI_CONFIG_PASSPHRASE = undefined;
    const terminal = await onTerminal(context, project, "apply --destroy");
    await terminal.asked("passphrase: ");
    terminal.type(`${passphrase}\r`);
    const { code, screen } = await terminal.answer("yes\r");
    expect(code, screen).toBe(0);
    expect(screen.match(/.*passphrase.*/g)).toEqual(["The stack's passphrase: "]);
    expect(await states()).toEqual([undefined]);
  });

  test.for(["a terminal", "a signal to the group", "a signal to the command alone"])(
    "passes an interrupt from %s to Pulumi once",
    async (source, context) => {
      const { project, proxy, declare } = await fleet(context, ["a"]);
      declare('machine("a", { args: { image: image(2), onChange: "rebuild" } });');
      const held = proxy.inject({ at: ({ json }) => json?.target === "rebuild", times: Infinity, fault: "stall" });
      async function interrupted() {
        if (source === "a terminal") {
          const terminal = await onTerminal(context, project, "apply --yes");
          await Promise.race([held.reached, terminal.done]);
          terminal.type("\x03");
          return terminal.done.then(({ code, screen }) => ({ code, output: screen }));
        }
        const { dir: cwd, env } = project;
        const running = start(join(CHECKOUT, "bin/pulumi-baremetal"), ["apply", "--yes"], { cwd, env });
        await Promise.race([held.reached, running.done]);
        (source.includes("group") ? running.killGroup : running.kill)("SIGINT");
        return running.done;
      }
      const { code, output } = await interrupted();
      expect(output).toContain("received; cancelling");
      expect(output).not.toContain("received; terminating");
      expect(output).toContain("Cancelled");
      expect(code).toBeGreaterThan(0);
      proxy.heal();
      // Pulumi ended in good order, and so has let go of the stack's lock.
      await project.up();
    },
  );
});
