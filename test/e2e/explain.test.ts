import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Operation } from "../../provider/core/runtime/operation";
import { Session } from "../../provider/core/runtime/session";
import { Machine } from "../../provider/ironic/client/machine";
import { forceNode } from "../../tools/lab/ironic-states";
import { CHECKOUT } from "../../tools/lab/paths";
import { start, until } from "../../tools/lab/process";
import { lab } from "../../tools/lab/shared";
import { IMAGE, site } from "../integration/ironic/support";

const command = ({ endpoint }, ...args) =>
  start(join(CHECKOUT, "bin/pulumi-baremetal"), args, { env: { IRONIC_ENDPOINT: endpoint } }).done;

const HOSTILE = `fan\u001b[2J\u009b2J\u202e<{%fg 1%}>\nforged row https://ops:hunter2@images.example/ ${"x".repeat(60_000)}`;

function expectTamed(text) {
  expect(text).toContain("fan\\u001b[2J\\u009b2J\\u202e<{\\u0025fg 1%}> forged row");
  expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]|hunter2/u);
  expect(text.length).toBeLessThan(5000);
}

test("explain gives the error that only the history still has, and a shorter answer if that is refused", async () => {
  const { api, proxy, byHand } = await site();
  const { name, uuid } = await byHand({ driver: "ipmi" });
  await expect(api.provision(name, "manage")).rejects.toThrow("ipmi_address");
  await forceNode(lab.ironic, uuid, { provision_state: "inspect failed", last_error: null });
  expect(JSON.parse((await command(proxy, "explain", uuid, "--json")).stdout)).toMatchObject({
    name,
    verdict: "failed",
    error: expect.stringContaining("ipmi_address"),
    causes: [{ id: "missing-setting" }],
    gaps: [],
  });

  proxy.inject({ at: ({ path }) => path.endsWith("/history"), fault: { status: 403 } });
  expect(await command(proxy, "explain", name)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/has failed: .*\nNot checked: Could not read the history of node .*403/),
  });
  expect(proxy.writes).toEqual([]);
});

test("explain says that there is no such node, or that it needs one", async () => {
  expect(await command(lab.ironic, "explain", "no/such")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: Ironic at \S+ has no node "no\/such".*\n$/),
  });
  expect(await command(lab.ironic, "explain")).toMatchObject({ code: 2, stderr: expect.stringContaining("one node") });
});

test("a maintenance reason cannot drive the terminal, forge a line or flood a command or an error", async () => {
  const { api, byHand, deployment } = await site();
  const { name } = await byHand({}, "available");
  await api.put(`/v1/nodes/${name}/maintenance`, { reason: HOSTILE });
  expectTamed((await command(lab.ironic, "explain", name)).stdout);
  expectTamed((await command(lab.ironic, "status", "--name", name)).stdout);
  expectTamed(
    await deployment()
      .up({ node: name, image: IMAGE })
      .catch(({ message }) => message),
  );

  const { stdout } = await command(lab.ironic, "status", "--name", name, "--json");
  expect(stdout).toMatch(/^[ -~\n]*$/);
  expect(JSON.parse(stdout)[0].maintenance).toBe(
    (await api.node(name)).maintenance_reason.replace("hunter2", "[secret]"),
  );
});

test("long waits show a diagnosis from shared lists alone, by Ironic's clock, and a timeout ends with it", async () => {
  const { api, proxy, byHand } = await site();
  // More than the list of the latest changes holds, so the first node shows only in the list of its state.
  const FLEET = 8;
  const nodes = [];
  for (let count = 0; count < FLEET; count++) {
    const { uuid } = await byHand();
    await forceNode(lab.ironic, uuid, { provision_state: "clean wait", power_state: "power on" });
    nodes.push(await api.node(uuid));
  }
  const session = new Session({ ironicEndpoint: proxy.endpoint }, {});
  const cancel = new AbortController();
  onTestFinished(() => {
    vi.useRealTimers();
    return session.close();
  });
  const lines = [];
  const wait = (node, timeoutMs) =>
    new Machine(node, new Operation(session, { timeoutMs, signal: cancel.signal, log: (_, line) => lines.push(line) }))
      .untilStable()
      .catch(({ message }) => message);
  const shown = (text) => new Set(lines.filter((line) => line.includes(text)).map((line) => line.split(" ")[1])).size;

  const waits = nodes.map((node) => wait(node, 7_200_000));
  await until("the lines", () => shown('"clean wait"') === FLEET);
  proxy.reset();
  // Our clock jumps an hour, and Ironic's does not.
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true, now: Date.now() + 3_600_000 });
  await until("the diagnoses", () => shown("Likely: the machine is still booting") === FLEET);
  const provision_updated_at = nodes[0].provision_updated_at.replace("T", " ").replace("+00:00", "");
  await forceNode(lab.ironic, nodes[0].uuid, { power_state: "power off", provision_updated_at });
  vi.setSystemTime(Date.now() + 30_000);
  await until("the power to show", () => shown("Likely: the machine was switched off") === 1);
  expect(proxy.requests.filter(({ path }) => !/^\/v1\/nodes(\/detail)?$/.test(path))).toEqual([]);

  expect(await wait(nodes[0], 1000)).toMatch(
    /^Timed out after 1s: .*\nLikely cause: the machine was switched off\. [^\n]*$/s,
  );
  cancel.abort();
  expect(await Promise.all(waits)).toEqual(Array(FLEET).fill(expect.stringMatching(/^Cancelled: [^\n]*$/)));
});
