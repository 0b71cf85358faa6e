// What a rollout counts as down, and the hooks around each member's turn.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startHookServer } from "../../../tools/lab/hooks";
import { forceNode } from "../../../tools/lab/ironic-states";
import { tempFolder } from "../../../tools/lab/process";
import { lab, unique } from "../../../tools/lab/shared";
import { deployedByHand, FAKE, IMAGE, OTHER_IMAGE, site } from "./support";

/** Deployed members of one group with URL hooks. `control.answer` decides what a hook answers. */
async function fleet(size = 2) {
  const context = await site();
  const control = { answer: (_) => undefined };
  const server = await startHookServer((call) => control.answer(call));
  onTestFinished(server.stop);
  const rollout = { group: unique("group"), skipReadyCheck: true, ...server.hooks };
  const nodes = await Promise.all(Array.from({ length: size }, () => context.byHand({}, "available")));
  const members = nodes.map((node) => {
    const deployment = context.deployment();
    const inputs = (image) => ({ node: node.uuid, image, onChange: "rebuild", rollout });
    return { ...node, deployment, inputs, up: (image) => deployment.up(inputs(image)) };
  });
  const upAll = (image) =>
    context.stack.run(() => Promise.all(members.map(({ up }) => up(image).catch((error) => error.message))));
  await upAll(IMAGE);
  context.proxy.reset();
  const calls = () => server.calls.map(({ hook, node }) => `${hook} ${nodes.findIndex(({ name }) => name === node)}`);
  return { ...context, members, upAll, control, calls, rollout, drained: server.drained };
}

test("a first deploy and a preview run no hook, and each turn lies between its two", async () => {
  const { members, upAll, calls } = await fleet();
  await members[0].deployment.preview(members[0].inputs(OTHER_IMAGE));
  expect(calls()).toEqual([]);
  await upAll(OTHER_IMAGE);
  expect(["before 0,after 0,before 1,after 1", "before 1,after 1,before 0,after 0"]).toContain(calls().join());
});

test("if before fails no machine is touched, and taking the edit back still runs after", async () => {
  const { upAll, control, verbs, drained } = await fleet();
  control.answer = ({ hook }) => hook === "before" && 503;
  expect((await upAll(OTHER_IMAGE)).sort()).toEqual([
    expect.stringMatching(/was left untouched: rollout .* stopped/),
    expect.stringMatching(/rollout.before failed .* was not touched: .*HTTP 503\nnot now/),
  ]);
  await upAll(IMAGE);
  expect([verbs(), drained.size]).toEqual([[], 0]);
});

test("the after that a killed run owes comes before the next member's turn", async () => {
  const { stack, proxy, members, upAll, calls, verbs } = await fleet();
  proxy.inject({ at: ({ json }) => json?.target === "rebuild", after: () => stack.kill() });
  await expect(members[1].up(OTHER_IMAGE)).rejects.toThrow(/killed/);
  expect(await upAll(OTHER_IMAGE)).toEqual(["update", "update"]);
  expect(calls()).toEqual(["before 1", "after 1", "before 0", "after 0"]);
  expect(verbs()).toEqual(["rebuild", "rebuild"]);
});

test("an owed after is run by an undeploy, and warned of when the hooks are gone", async () => {
  const { members, control, drained } = await fleet();
  control.answer = ({ hook }) => hook === "before" && 503;
  const [first, second] = members;
  await expect(first.up(OTHER_IMAGE)).rejects.toThrow(/rollout.before failed/);
  await first.deployment.destroy();
  expect(drained.size).toBe(0);
  await expect(second.up(OTHER_IMAGE)).rejects.toThrow(/rollout.before failed/);
  await second.deployment.up({ ...second.inputs(IMAGE), rollout: undefined });
  expect(second.deployment.messages.join()).toMatch(/rollout.after will not run/);
});

test("a command gets its arguments as they are, and the machine in its environment", async () => {
  const folder = tempFolder("hook");
  onTestFinished(folder.remove);
  const log = join(folder.path, "log");
  const script = `const { BAREMETAL_HOOK, BAREMETAL_NODE } = process.env;
    fs.appendFileSync(process.argv[1], [BAREMETAL_HOOK, BAREMETAL_NODE, process.argv[2]] + "\\n")`;
  const hook = { command: [process.execPath, "-e", script, log, "$HOME; *"] };
  const rollout = { group: unique("group"), skipReadyCheck: true, before: hook, after: hook };
  const { node, deployment, inputs, verbs } = await deployedByHand({ rollout });
  await deployment.up({ ...inputs, rebuildTrigger: 1 });
  expect(readFileSync(log, "utf8")).toBe(`before,${node.name},$HOME; *\nafter,${node.name},$HOME; *\n`);

  const using = (before) => deployment.up({ ...inputs, rebuildTrigger: 2, rollout: { ...rollout, before } });
  const run = (code) => [process.execPath, "-e", code];
  await expect(using({ command: run("console.error('busy'); process.exit(3)") })).rejects.toThrow(/status 3\nbusy/);
  await expect(using({ command: run("setInterval(() => {}, 9)"), timeout: "1s" })).rejects.toThrow(/within 1s/);
  await expect(using({ command: [join(folder.path, "missing")] })).rejects.toThrow(/status 127\n.*missing/);
  expect(verbs()).toEqual(["active", "rebuild"]);
});

test("a member that is powered off or held ends the run, by name, with the others untouched", async () => {
  const { members, upAll, verbs, calls } = await fleet(3);
  await forceNode(lab.ironic, members[0].uuid, { provision_state: "deploy hold", target_provision_state: "active" });
  await forceNode(lab.ironic, members[1].uuid, { power_state: "power off" });
  const error = await members[2].up(OTHER_IMAGE).catch(({ message }) => message);
  expect(error).toContain(`${members[0].name}: it is in state "deploy hold"`);
  expect(error).toContain(`${members[1].name}: it is powered off`);
  expect([verbs(), calls()]).toEqual([[], []]);

  // What is down already may be re-imaged, and has nothing to drain.
  const [held, off, healthy] = await upAll(OTHER_IMAGE);
  expect([held, off, healthy]).toEqual([expect.stringMatching(/unhold/), "update", expect.stringMatching(/untouched/)]);
  expect([verbs(), calls()]).toEqual([["rebuild"], []]);
});

test("a Node's reboot is refused while only its Deployment has the hooks", async () => {
  const { node: declare, members, rollout, calls, powerActions } = await fleet(1);
  const node = declare(members[0].name);
  await node.up({ ...FAKE, rebootTrigger: 1 });
  await expect(node.preview({ ...FAKE, rebootTrigger: 2 })).rejects.toThrow(/Give its Node the same `rollout`/);
  await node.up({ ...FAKE, rebootTrigger: 2, rollout });
  expect([calls(), powerActions()]).toEqual([["before 0", "after 0"], ["rebooting"]]);
});

test("rescue follows the program, keeps its password secret, and erases nothing", async () => {
  const { stack, api, node, deployment, inputs, verbs } = await deployedByHand({ onChange: "rebuild" });
  const rescued = (password) => ({ ...inputs, rescue: { password } });
  const reimage = await stack.plan(() => deployment.preview({ ...inputs, image: OTHER_IMAGE }));
  const plan = await stack.plan(() => deployment.preview(rescued("first-password")));
  expect(plan).toMatchObject([{ harm: "interrupt", action: "rescue" }]);
  await deployment.up(rescued("first-password"));
  await deployment.refresh();
  expect(await deployment.up(rescued("first-password"))).toBe("same");
  const plain = JSON.stringify(deployment.state, (_, value) =>
    value?.["4dabf18193072939515e22adb298388d"] ? 0 : value,
  );
  expect(plain + JSON.stringify([plan, stack.log, await api.node(node.uuid)])).not.toContain("first-password");

  await deployment.up(rescued("second-password"));
  await expect(deployment.preview({ ...rescued("second-password"), image: OTHER_IMAGE })).rejects.toThrow(
    /Take out `rescue` first/,
  );
  await deployment.up(inputs);
  expect(verbs()).toEqual(["active", "rescue", "rescue", "unrescue"]);

  // The disks are the same, so a plan from before the rescue still holds.
  stack.bind(reimage);
  await deployment.up({ ...inputs, image: OTHER_IMAGE });
  expect(verbs().at(-1)).toBe("rebuild");
});

test("an operator's rescue is left alone", async () => {
  const { api, node, deployment, inputs, verbs } = await deployedByHand();
  await api.provision(node.uuid, "rescue", { rescue_password: "theirs" });
  await deployment.refresh();
  await deployment.up({ ...inputs, instanceInfo: { root_gb: 1 } });
  expect(verbs()).toEqual(["active"]);
});

test("a machine whose Node declares it off ends off, within the plan", async () => {
  const { stack, api, proxy, node: declareNode, deployment: declare, powerActions } = await site();
  const [node, deployment] = [declareNode(), declare()];
  await node.up({ ...FAKE, powerState: "off" });
  // As a real deploy does, and the fake one does not.
  const boot = () => forceNode(lab.ironic, node.id, { power_state: "power on" });
  proxy.inject({ at: ({ json }) => json?.target === "active", before: boot });
  stack.bind(await stack.plan(() => deployment.preview({ node: node.id, image: IMAGE })));
  await deployment.up({ node: node.id, image: IMAGE });
  expect(powerActions()).toEqual(["power off", "power off"]);
  expect(await api.node(node.id)).toMatchObject({ provision_state: "active", power_state: "power off" });
});
