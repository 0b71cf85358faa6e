import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { openstacksdk } from "../contenders/peers";
import { ours } from "../contenders/pulumi";
import { interleave, OURS, quantile, type Row, SDK, sized, type Target } from "../row";
import { type Contender, type Job, type Site, withSite } from "../site";

const CLEANED = /^(\S+ \S+) .* Node (\S+) moved to provision state "available"/gm;

/** For each node, the milliseconds from the end of its cleaning, by Ironic's log, to the next write to it. */
function lags({ ironic, proxy, hosts }: Site): number[] {
  const { writes } = proxy;
  const found = [...readFileSync(ironic.log, "utf8").matchAll(CLEANED)].map(([, time, uuid]) => {
    const changed = Date.parse(time!) - performance.timeOrigin;
    const next = writes.find(({ method, path }) => method === "PATCH" && path.includes(uuid!));
    assert(next, `Nothing was written to ${uuid} after its cleaning`);
    return next.startedAt - changed;
  });
  assert.equal(found.length, hosts.length);
  return found;
}

/** Each cleaning takes a random time within `seconds`, so that no contender's polls are in step with it. */
function contenders(count: number, seconds: [number, number], job: Job) {
  const measure = (contender: Contender) => () =>
    withSite(count, { cleaning: seconds.join(",") }, async (site) => {
      await (await contender(site, job)).up();
      await site.assertAll("active");
      return { medianLag: quantile(lags(site), 0.5), p95Lag: quantile(lags(site), 0.95) };
    });
  return { [OURS]: measure(ours), [SDK]: measure(openstacksdk) };
}

const targets: Target[] = [
  { what: "median ÷ openstacksdk's", value: (m) => m(OURS, "medianLag") / m(SDK, "medianLag"), atMost: 0.5 },
  { what: "95th percentile ÷ openstacksdk's", value: (m) => m(OURS, "p95Lag") / m(SDK, "p95Lag"), atMost: 0.5 },
];

export const lagOfOne: Row = {
  name: "lag-1",
  work: "Lag from a change of state to the next step, one node at a time",
  measure: (scale) =>
    interleave(contenders(sized(8, scale), [1, 5], { oneByOne: true }), { runs: 3, together: true }, scale),
  targets,
};

export const lagOfMany: Row = {
  name: "lag-100",
  work: "Lag from a change of state to the next step, 100 nodes at once",
  measure: (scale) => interleave(contenders(sized(100, scale), [5, 20], {}), { runs: 3 }, scale),
  targets,
};
