import { createServer } from "node:http";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startIronic } from "../../../tools/lab/ironic";
import { freePort, until } from "../../../tools/lab/process";
import { unique } from "../../../tools/lab/shared";
import { IMAGE, OTHER_IMAGE, site } from "./support";

let ironic;
beforeAll(async () => {
  ironic = await startIronic({ delays: { deploy: 1 } });
});
afterAll(() => ironic.stop());

/** Deployed members of one group, and a health endpoint that answers for each by name. */
async function fleet(size, limits) {
  const context = await site({ ironic });
  const { stack, api, proxy } = context;
  const sick = new Set();
  const health = createServer((request, response) =>
    response.writeHead(sick.has(request.url.slice(1)) ? 503 : 200).end(),
  );
  await new Promise((resolve) => health.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => health.close());

  const nodes = await Promise.all(Array.from({ length: size }, () => context.byHand({}, "available")));
  const rollout = { group: unique("group"), ...limits };
  const members = nodes.map((node) => {
    const deployment = context.deployment();
    const url = `http://127.0.0.1:${health.address().port}/${node.name}`;
    const up = (image, { timeout = "1m", ...options } = {}) =>
      deployment.up({ node: node.uuid, image, onChange: "rebuild", rollout, readyWhen: { url, timeout } }, options);
    return { ...node, up };
  });
  const upAll = (image, options) => stack.run(() => Promise.allSettled(members.map(({ up }) => up(image, options))));
  await upAll(IMAGE);

  // Sampled from Ironic's side, past the proxy.
  const ours = async () =>
    (await api.get("/v1/nodes?fields=uuid,provision_state")).nodes.filter(({ uuid }) =>
      nodes.some((node) => node.uuid === uuid),
    );
  let [mostDown, sampling] = [0, true];
  const sampler = until(
    "the test to end",
    async () => {
      mostDown = Math.max(
        mostDown,
        (await ours()).filter(({ provision_state }) => provision_state !== "active").length,
      );
      return !sampling;
    },
    600_000,
  );
  onTestFinished(() => {
    sampling = false;
    return sampler;
  });
  const rebuilt = () =>
    proxy.writes
      .filter(({ json, status }) => json.target === "rebuild" && status === 202)
      .map(({ path }) => path.split("/")[3]);
  return { ...context, members, upAll, sick, rebuilt, mostDown: () => mostDown };
}

test("twelve nodes go two at a time, through a death halfway, and each is re-imaged once", async () => {
  const { stack, proxy, members, upAll, rebuilt, mostDown } = await fleet(12, { maxUnavailable: 2 });
  proxy.inject({ at: ({ json }) => json?.target === "rebuild" && rebuilt().length >= 5, after: () => stack.kill() });
  expect((await upAll(OTHER_IMAGE)).some(({ status }) => status === "rejected")).toBe(true);
  expect((await upAll(OTHER_IMAGE)).map(({ reason }) => reason)).toEqual(Array(12).fill(undefined));
  expect(rebuilt().sort()).toEqual(members.map(({ uuid }) => uuid).sort());
  expect(mostDown()).toBe(2);
});

test("after a failure the rest are left running the old image, and the errors say which", async () => {
  const { api, members, upAll, sick, rebuilt } = await fleet(3, { maxUnavailable: 1, maxFailures: 1 });
  for (const { name } of members) sick.add(name);
  const errors = (await upAll(OTHER_IMAGE, { timeout: "1s" })).map(({ reason }) => reason.message);
  expect(rebuilt()).toHaveLength(1);
  const failed = members.findIndex(({ uuid }) => uuid === rebuilt()[0]);
  expect(errors[failed]).toMatch(/was not ready after 1s.*HTTP 503/);
  for (const [index, { uuid, name }] of members.entries()) {
    if (index === failed) continue;
    expect(errors[failed]).toMatch(new RegExp(`still run the old image: .*${name}`));
    expect(errors[index]).toContain(`${name} was left untouched`);
    expect(await api.node(uuid)).toMatchObject({
      provision_state: "active",
      instance_info: { image_source: IMAGE.source },
    });
  }

  // The one that failed still counts as down in the next run, whichever member that reaches first.
  await expect(members[(failed + 1) % 3].up(OTHER_IMAGE, { timeout: "1s" })).rejects.toThrow(
    `${members[failed].name} must be up first`,
  );
  sick.clear();
  await upAll(OTHER_IMAGE);
  expect(rebuilt().sort()).toEqual(members.map(({ uuid }) => uuid).sort());
});

test("one at a time, a member waits out what a dead run left under way, without deadlock", async () => {
  const { stack, proxy, members, rebuilt, mostDown } = await fleet(2, { maxUnavailable: 1 });
  proxy.inject({ at: ({ json }) => json?.target === "rebuild", after: () => stack.kill() });
  await expect(members[1].up(OTHER_IMAGE)).rejects.toThrow(/killed/);
  await stack.run(async () => {
    for (const { up } of members) await up(OTHER_IMAGE);
  });
  expect(rebuilt()).toEqual([members[1].uuid, members[0].uuid]);
  expect(mostDown()).toBe(1);
});

test("the next member starts only when one is ready, and queueing does not use up its timeout", async () => {
  const { stack, members, sick, rebuilt } = await fleet(2, { maxUnavailable: 1 });
  const [first, second] = members;
  sick.add(first.name);
  await stack.run(async () => {
    const slow = first.up(OTHER_IMAGE);
    await until("the first re-image", () => rebuilt().length === 1);
    const queued = second.up(OTHER_IMAGE, { timeoutSeconds: 15 });
    await new Promise((resolve) => setTimeout(resolve, 16_000));
    expect(rebuilt()).toEqual([first.uuid]);
    sick.clear();
    expect(await Promise.all([slow, queued])).toEqual(["update", "update"]);
  });
});

test("a first deployment waits for its TCP port, at the address in its network data", async () => {
  const { byHand, deployment: declare, stack } = await site({ ironic });
  const [node, tcpPort] = [await byHand({}, "available"), await freePort()];
  const networkData = {
    links: [{ id: "a", type: "phy", name: "eth0" }],
    networks: [{ link: "a", type: "ipv4", ip_address: "127.0.0.1" }],
  };
  const run = declare().up({ node: node.uuid, image: IMAGE, networkData, readyWhen: { tcpPort } });
  await until("a refused probe", () =>
    stack.log.some((line) => line.includes(`127.0.0.1 port ${tcpPort}: ECONNREFUSED`)),
  );
  const server = createServer().listen(tcpPort, "127.0.0.1");
  onTestFinished(() => server.close());
  expect(await run).toBe("create");
});
