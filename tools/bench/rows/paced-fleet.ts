import assert from "node:assert/strict";
import { openstacksdk } from "../contenders/peers";
import { ours } from "../contenders/pulumi";
import { interleave, OURS, type Row, SDK, sized } from "../row";
import { type Contender, withSite } from "../site";

const THREADS = [50, 100, 300];
const withThreads = (threads: number) => `${SDK}, ${threads} threads`;

const toActive = (count: number, contender: Contender, threads?: number) => () =>
  withSite(count, { cleaning: "20,40", deploy: 60 }, async (site) => {
    const cost = await site.cost((await contender(site, { threads })).up);
    await site.assertAll("active");
    return cost;
  });

export const pacedFleet: Row = {
  name: "paced-fleet",
  work: "300 nodes to `active`, each with a cleaning of 20 to 40 s and a deploy of 60 s",
  measure(scale) {
    const count = sized(300, scale);
    const scripts = THREADS.map((threads) => [
      withThreads(threads),
      toActive(count, openstacksdk, sized(threads, scale)),
    ]);
    return interleave(
      { [OURS]: toActive(count, ours), ...Object.fromEntries(scripts) },
      { runs: 3, mayFail: THREADS.map(withThreads) },
      scale,
    );
  },
  targets: [
    {
      what: "time ÷ openstacksdk's best",
      value(m, measured) {
        const scripts = measured.filter((name) => name !== OURS);
        assert.ok(scripts.length > 0, "openstacksdk finished with no number of threads");
        return m(OURS, "seconds") / Math.min(...scripts.map((name) => m(name, "seconds")));
      },
      atMost: 0.5,
    },
  ],
};
