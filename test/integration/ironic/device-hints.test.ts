import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { matchesHints } from "../../../provider/ironic/client/device-hints";
import { ensureIronic } from "../../../tools/lab/ironic-database";
import { run } from "../../../tools/lab/process";

const MATCH = `
import json, logging, sys
logging.disable()
from ironic.common import utils
print(json.dumps([bool(utils.match_root_device_hints([disk], hints)) for disk, hints in json.loads(sys.argv[1])]))`;

test("a disk matches hints exactly where Ironic's own matcher says so", async () => {
  const word = fc.constantFrom("Quick 480", "quick", "QUICK", "slow", "480");
  const disk = fc.record({
    name: fc.constant("/dev/sda"),
    size: fc.constantFrom(100, 100.5, 447).map((gib) => gib * 2 ** 30),
    model: word,
    rotational: fc.boolean(),
  });
  const prefixed = (operators, value) => fc.tuple(fc.constantFrom(...operators), value).map((pair) => pair.join(""));
  const hints = fc.record(
    {
      model: prefixed(["", "s== ", "s!= ", "s>= ", "s< ", "<in> ", "<or> slow <or> "], word),
      size: prefixed(["", "== ", "!= ", ">= ", "<= ", "> ", "< ", "= "], fc.constantFrom(100, 101, 447)),
      rotational: fc.boolean(),
    },
    { requiredKeys: [] },
  );
  const cases = fc
    .sample(fc.tuple(disk, hints), { seed: 1, numRuns: 400 })
    .filter(([, one]) => Object.keys(one).length);
  const theirs = JSON.parse(await run(join(await ensureIronic(), "python"), ["-c", MATCH, JSON.stringify(cases)]));
  expect(cases.filter(([one, rule], at) => matchesHints(one, rule) !== theirs[at])).toEqual([]);
  expect(new Set(theirs)).toEqual(new Set([true, false]));
});
