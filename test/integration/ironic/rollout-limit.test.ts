// A rollout's limit, where Ironic alone does not show that a member is down.
import { expect, onTestFinished, test } from "vitest";
import { createStack } from "../../../tools/lab/handlers";
import { startHookServer } from "../../../tools/lab/hooks";
import { unique } from "../../../tools/lab/shared";
import { FAKE, IMAGE, OTHER_IMAGE, site } from "./support";

/** Two running members of one group. `order` has each re-image's start, and the end of each turn, by member. */
async function pair() {
  const context = await site();
  const rollout = { group: unique("group"), skipReadyCheck: true };
  const nodes = [await context.byHand({}, "available"), await context.byHand({}, "available")];
  const inputs = (at, image, more = {}) => ({ node: nodes[at].uuid, image, onChange: "rebuild", rollout, ...more });
  const members = [context.deployment(), context.deployment()];
  await context.stack.run(() => Promise.all(members.map((member, at) => member.up(inputs(at, IMAGE)))));
  const server = await startHookServer();
  onTestFinished(server.stop);
  const turns = () => server.calls.map(({ hook }) => hook);
  return { ...context, nodes, members, inputs, rollout, hooks: server.hooks, turns };
}

const ONE_AT_A_TIME = ["before", "after", "before", "after"];

test("a machine that is re-imaged into another group counts in its old one too", async () => {
  const { stack, members, inputs, rollout, hooks, turns } = await pair();
  const groups = [unique("other"), rollout.group];
  await stack.run(() =>
    Promise.all(
      members.map((member, at) =>
        member.up(inputs(at, OTHER_IMAGE, { rollout: { ...rollout, ...hooks, group: groups[at] } })),
      ),
    ),
  );
  expect(turns()).toEqual(ONE_AT_A_TIME);
  expect(
    await members[0].diff(inputs(0, OTHER_IMAGE, { rollout: { ...rollout, ...hooks, group: groups[0] } })),
  ).toEqual([]);
});

test("a machine leaves a group that has a member down only in a run that does not take it down", async () => {
  const { api, nodes, members, inputs, verbs } = await pair();
  await api.request("PUT", `/v1/nodes/${nodes[1].uuid}/maintenance`, { reason: "a fan" });
  const alone = { rollout: undefined };
  await expect(members[0].up(inputs(0, OTHER_IMAGE, alone))).rejects.toThrow(/must be up first.*does not take it down/);
  expect(verbs()).not.toContain("rebuild");
  await members[0].up(inputs(0, IMAGE, alone));
  await members[0].up(inputs(0, OTHER_IMAGE, alone));
  expect(verbs()).toContain("rebuild");
});

test("a machine whose Node and Deployment name different groups needs a place in both", async () => {
  const { api, nodes, node, members, inputs, rollout, verbs } = await pair();
  await node(nodes[0].name).up({ ...FAKE, name: nodes[0].name, rollout });
  const own = { rollout: { ...rollout, group: unique("own") } };
  await members[0].up(inputs(0, IMAGE, own));
  await api.request("PUT", `/v1/nodes/${nodes[1].uuid}/maintenance`, { reason: "a fan" });
  await expect(members[0].up(inputs(0, OTHER_IMAGE, own))).rejects.toThrow(`in rollout "${rollout.group}"`);
  expect(verbs()).not.toContain("rebuild");
});

test("two runs of one rollout at once take one member down at a time", async () => {
  const { stack, proxy, members, inputs, rollout, hooks, turns } = await pair();
  const twin = createStack(stack.config, { project: stack.project });
  const { id, state, inputs: stored } = members[1];
  const second = Object.assign(twin.resource("ironic:Deployment", members[1].name), { id, state, inputs: stored });
  // Each run has seen room in the group before either writes its turn.
  let release;
  const both = new Promise((resolve) => {
    release = resolve;
  });
  const { hits } = proxy.inject({
    at: ({ method, body }) => method === "PATCH" && body.includes('"turn"'),
    times: 2,
    before: () => (hits.length === 2 ? release() : both),
  });
  const hooked = { rollout: { ...rollout, ...hooks } };
  await Promise.all([members[0].up(inputs(0, OTHER_IMAGE, hooked)), second.up(inputs(1, OTHER_IMAGE, hooked))]);
  expect(hits).toHaveLength(2);
  expect(turns()).toEqual(ONE_AT_A_TIME);
});
