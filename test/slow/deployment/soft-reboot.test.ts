// A graceful restart over Redfish, which Ironic calls done while the old system still runs.
import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startIronic } from "../../../tools/lab/ironic";
import { until } from "../../../tools/lab/process";
import { REAL_DRIVERS, startRedfish } from "../../../tools/lab/redfish";
import { unique } from "../../../tools/lab/shared";
import { site } from "../../integration/ironic/support";

let ironic;
beforeAll(async () => {
  ironic = await startIronic(REAL_DRIVERS);
});
afterAll(() => ironic.stop());

/** Running members of one group. Each answers its probe unless it is in `down`. */
async function fleet(size, more = {}) {
  const context = await site({ ironic });
  const redfish = await startRedfish({ systems: size });
  onTestFinished(() => redfish.stop());
  const [down, probes] = [new Set(), []];
  const health = createServer(({ url }, response) => {
    probes.push(url.slice(1));
    response.writeHead(down.has(url.slice(1)) ? 503 : 200).end();
  });
  await once(health.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => health.close());

  const rollout = { group: unique("group") };
  const members = redfish.systems.map(() => context.node());
  const inputs = (at) => ({
    bmc: { address: redfish.address(redfish.systems[at].uuid) },
    ...{ alreadyDeployed: true, powerState: "on", softPower: true, rollout, ...more },
    readyWhen: { url: `http://127.0.0.1:${health.address().port}/${members[at].name}` },
  });
  const upAll = (edit) =>
    context.stack.run(() => Promise.all(members.map((member, at) => member.up({ ...inputs(at), ...edit }))));
  await upAll({});
  for (const { id } of members) await context.deployment().up({ node: id, alreadyDeployed: true });
  const rebooted = () =>
    context.proxy.writes
      .filter(({ json, status }) => json?.target === "soft rebooting" && status === 202)
      .map(({ path }) => members.find(({ id }) => path.includes(id)).name);
  const probed = (name, times) => {
    const from = probes.length;
    return until(
      `${times} probes of ${name}`,
      () => probes.slice(from).filter((one) => one === name).length >= times,
      300_000,
    );
  };
  return { ...context, upAll, down, rebooted, probed };
}

test("after a soft reboot over Redfish, the next member waits until the first has been down and is back", async () => {
  const { upAll, down, rebooted, probed } = await fleet(2);
  const run = upAll({ rebootTrigger: "1" });
  for (const turn of [0, 1]) {
    await until("a reboot", () => rebooted().length > turn, 300_000);
    const name = rebooted()[turn];
    await probed(name, 6);
    down.add(name);
    await probed(name, 3);
    expect(rebooted()).toHaveLength(turn + 1);
    down.delete(name);
  }
  await run;
  expect(new Set(rebooted()).size).toBe(2);
});

test("a system that ignores a soft reboot fails its update, and is not asked again", async () => {
  const { upAll, rebooted } = await fleet(1, { softPowerTimeout: "30s" });
  await expect(upAll({ rebootTrigger: "1" })).rejects.toThrow("still answered readyWhen when softPowerTimeout ran out");
  await upAll({ rebootTrigger: "1" });
  expect(rebooted()).toHaveLength(1);
});
