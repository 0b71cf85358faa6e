import { expect, test } from "vitest";
import { playHistory } from "../../tools/oracle/histories/play";
import { SHORT } from "../../tools/oracle/histories/traps";

test("a short history with no plan does its edits and its destroy, and no harm when its program ends early", async () => {
  const { causes } = await playHistory({ script: SHORT });
  expect(causes).toEqual({ "an edit": 5, destroy: 5 });
});
