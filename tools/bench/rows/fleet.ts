import assert from "node:assert/strict";
import { direct } from "../contenders/direct";
import { ansible, openstacksdk } from "../contenders/peers";
import { engineAlone, ours, oursByDefault, oursWithCheckpoints } from "../contenders/pulumi";
import { ENGINE, interleave, OURS, type Row, SDK, sized, timed } from "../row";
import { type Contender, fleetOf, withSite } from "../site";

const ANSIBLE = "Ansible";
const DIRECT = "Ironic floor";
const CHECKPOINTED = `${OURS}, checkpoints on`;

const upAndDown = (count: number, contender: Contender) => () =>
  withSite(count, {}, async (site) => {
    const tool = await contender(site);
    const cost = async (work: () => unknown): Promise<Record<string, number>> => ({
      ...(await site.cost(work)),
      writes: site.proxy.writes.length,
    });
    const up = await cost(tool.up);
    await site.assertAll("active");
    const down = await cost(tool.down);
    await site.assertEmpty();
    return Object.fromEntries(Object.keys(up).map((metric) => [metric, up[metric]! + down[metric]!]));
  });

async function engineFloor(count: number) {
  const stack = await engineAlone(fleetOf(count));
  const up = await timed(stack.up);
  assert.equal((await stack.project.resources()).length, 2 * count);
  return { seconds: up + (await timed(stack.down)) };
}

export const fleet: Row = {
  name: "fleet",
  work: "100 nodes with a port each, from nothing to `active` and back",
  measure(scale) {
    const count = sized(100, scale);
    const contenders = {
      [OURS]: upAndDown(count, ours),
      [CHECKPOINTED]: upAndDown(count, oursWithCheckpoints),
      [SDK]: upAndDown(count, openstacksdk),
      [ANSIBLE]: upAndDown(count, ansible),
      [DIRECT]: upAndDown(count, direct),
      [ENGINE]: () => engineFloor(count),
    };
    return interleave(contenders, { runs: 3, fewer: { [ANSIBLE]: 2, [CHECKPOINTED]: 2 } }, scale);
  },
  targets: [
    { what: "speed ÷ Ansible's", value: (m) => m(ANSIBLE, "seconds") / m(OURS, "seconds"), atLeast: 3 },
    { what: "time ÷ openstacksdk's", value: (m) => m(OURS, "seconds") / m(SDK, "seconds"), atMost: 1 },
    { what: "requests ÷ openstacksdk's", value: (m) => m(OURS, "requests") / m(SDK, "requests"), atMost: 1 },
    {
      what: "time ÷ the two floors added",
      value: (m) => m(OURS, "seconds") / (m(DIRECT, "seconds") + m(ENGINE, "seconds")),
      atMost: 1.3,
    },
  ],
};

const APPLY = `${OURS} apply`;

export const fleetByDefault: Row = {
  name: "fleet-defaults",
  work: "The same 100 nodes, with Pulumi's default checkpoints, `--parallel` and preview",
  measure(scale) {
    const count = sized(100, scale);
    const contenders = {
      [OURS]: upAndDown(count, oursByDefault("pulumi")),
      [APPLY]: upAndDown(count, oursByDefault("apply")),
      [SDK]: upAndDown(count, openstacksdk),
    };
    return interleave(contenders, { runs: 5 }, scale);
  },
  targets: [
    { what: "time ÷ openstacksdk's", value: (m) => m(OURS, "seconds") / m(SDK, "seconds"), atMost: 1.25 },
    { what: "`apply`'s time ÷ `pulumi up`'s", value: (m) => m(APPLY, "seconds") / m(OURS, "seconds"), atMost: 1.1 },
  ],
};
