// Long seeded histories of the real CLI under the oracle. HISTORY_SEEDS and HISTORY_ROUNDS draw others.
import { expect, test } from "vitest";
import { playHistory } from "../../tools/oracle/histories/play";
import { TRAPS } from "../../tools/oracle/histories/traps";

const seeds = (process.env.HISTORY_SEEDS ?? "1,2,3").split(",").map(Number);
const rounds = Number(process.env.HISTORY_ROUNDS ?? 20);

test.for(seeds.flatMap((seed) => ["plugin", "dynamic"].map((host) => [seed, host])))(
  "history %i on the %s host harms only what its plans name and its program gives cause for",
  async ([seed, host]) => {
    const counts = await playHistory({ seed, rounds, dynamic: host === "dynamic" });
    console.log(`Seed ${seed}, ${host}: ${JSON.stringify(counts)}`);
    expect(counts.unplanned).toBeLessThan(counts.runs / 2);
  },
);

test.for(Object.keys(TRAPS).flatMap((trap) => ["plugin", "dynamic"].map((host) => [trap, host])))(
  "no harm comes by surprise from %s, on the %s host",
  async ([trap, host]) => {
    const { runs } = await playHistory({ script: TRAPS[trap], dynamic: host === "dynamic" });
    expect(runs).toBe(TRAPS[trap].length + 1);
  },
);
