// Long seeded histories of the real CLI under the oracle. HISTORY_SEEDS and HISTORY_ROUNDS draw others.
import { expect, test } from "vitest";
import { playHistory } from "../../tools/oracle/histories/play";
import { TRAPS } from "../../tools/oracle/histories/traps";

const seeds = (process.env.HISTORY_SEEDS ?? "1,2,3").split(",").map(Number);
const rounds = Number(process.env.HISTORY_ROUNDS ?? 20);
const onBothHosts = <T>(cases: T[]) => cases.flatMap((one) => ["plugin", "dynamic"].map((host) => [one, host]));

test.for(onBothHosts(seeds))(
  "history %i on the %s host does what its program asks, and no harm without a cause",
  async ([seed, host]) => {
    const counts = await playHistory({ seed, rounds, dynamic: host === "dynamic" });
    console.log(`Seed ${seed}, ${host}: ${JSON.stringify(counts)}`);
    expect(counts.unplanned).toBeLessThan(counts.runs / 2);
    expect(counts.bound).toBeLessThan(counts.runs / 2);
  },
);

test.for(onBothHosts(Object.keys(TRAPS)))("no harm comes by surprise from %s, on the %s host", async ([trap, host]) => {
  const { runs } = await playHistory({ script: TRAPS[trap], dynamic: host === "dynamic" });
  expect(runs).toBe(TRAPS[trap].length + 1);
});
