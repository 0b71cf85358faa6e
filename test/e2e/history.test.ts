import { expect, test } from "vitest";
import { playHistory } from "../../tools/oracle/histories/play";

test("a short seeded history of edits and engine options harms only what its plans name", async () => {
  const counts = await playHistory({ seed: 2, rounds: 3 });
  expect(counts).toMatchObject({ runs: 4, unplanned: 0 });
  expect(counts.erase).toBeGreaterThan(2);
});
