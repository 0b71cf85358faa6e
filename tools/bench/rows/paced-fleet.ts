import assert from "node:assert/strict";
import { openstacksdk } from "../contenders/peers";
import { ours } from "../contenders/pulumi";
import { interleave, OURS, type Row, type Samples, SDK, sized } from "../row";
import { type Contender, withSite } from "../site";

const NODES = 300;
const THREADS = [300, 100, 50];
const [SHORTEST_CLEANING, LONGEST_CLEANING, DEPLOY] = [20, 40, 60];
const withThreads = (threads: number) => `${SDK}, ${threads} threads`;

const toActive = (count: number, contender: Contender, threads?: number) => () =>
  withSite(count, { cleaning: `${SHORTEST_CLEANING},${LONGEST_CLEANING}`, deploy: DEPLOY }, async (site) => {
    const cost = await site.cost((await contender(site, { threads })).up);
    await site.assertAll("active");
    return cost;
  });

const LEAST_SECONDS = SHORTEST_CLEANING + DEPLOY;
const FAR_SLOWER = 1.25;

/** Only the script's best time counts, so a number of threads is not run if it cannot reach that time, or was far slower. */
function isOut(name: string, samples: Samples): boolean {
  const threads = THREADS.find((one) => withThreads(one) === name);
  if (!threads) return false;
  const timesOf = (one: number) => samples[withThreads(one)]!.map(({ seconds }) => seconds!);
  const [own, best] = [timesOf(threads), Math.min(...THREADS.flatMap(timesOf))];
  return (NODES / threads) * LEAST_SECONDS > best || (own.length > 0 && Math.min(...own) > FAR_SLOWER * best);
}

export const pacedFleet: Row = {
  name: "paced-fleet",
  work: "300 nodes to `active`, each with a cleaning of 20 to 40 s and a deploy of 60 s",
  measure(scale) {
    const count = sized(NODES, scale);
    const scripts = THREADS.map((threads) => [
      withThreads(threads),
      toActive(count, openstacksdk, sized(threads, scale)),
    ]);
    return interleave(
      { [OURS]: toActive(count, ours), ...Object.fromEntries(scripts) },
      { runs: 3, mayFail: THREADS.map(withThreads), isOut },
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
