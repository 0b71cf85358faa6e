import { expect, test } from "vitest";
import { diff } from "../../../provider/core/lifecycle/diff";
import { plain } from "../../../provider/core/resource/inputs";
import { possiblyWritten } from "../../../provider/core/resource/state";
import { formatPath, UNKNOWN } from "../../../provider/core/runtime/values";
import { widget } from "./widget";

const [A, B] = ["52:54:00:00:00:0a", "52:54:00:00:00:0b"];
const named = (values) => plain(widget, { name: "w", ...values });

function compare({ want, seen, written = want, ignore = [], unfinished = false }) {
  return diff(widget, named(want), { view: named(seen), record: { written: named(written), unfinished } }, ignore);
}

test.each([
  ["another unit", { want: { size: "1GiB" }, seen: { size: 2 ** 30 } }, []],
  ["what the server added", { want: { extra: { a: 1 } }, seen: { extra: { a: 1, b: 2 }, size: 1 } }, []],
  ["a default spelt out", { want: { enabled: true }, seen: {} }, []],
  ["a default no longer spelt out", { want: {}, seen: { enabled: true }, written: { enabled: true } }, []],
  [
    "items in another order and spelling, among foreign ones",
    { want: { ports: [{ address: A.toUpperCase() }] }, seen: { ports: [{ address: B }, { address: A }] } },
    [],
  ],
  ["an ignored edit", { want: { extra: { a: 1 } }, seen: { extra: { a: 2 } }, ignore: ["extra.*"] }, []],
  ["an outside edit", { want: { extra: { "a.b": 1 } }, seen: { extra: { "a.b": 2 } } }, ['update extra["a.b"]']],
  [
    "a key dropped",
    { want: { extra: {} }, seen: { extra: { a: 1 } }, written: { extra: { a: 1 } } },
    ["delete extra.a"],
  ],
  [
    "a key named like a method",
    { want: { extra: { constructor: 1 } }, seen: { extra: {} } },
    ["add extra.constructor"],
  ],
  [
    "an item dropped",
    { want: { ports: [] }, seen: { ports: [{ address: A }] }, written: { ports: [{ address: A }] } },
    ["update ports"],
  ],
  ["a value not known yet", { want: { size: UNKNOWN }, seen: { size: 1 }, written: { size: 1 } }, ["update size"]],
])("the diff of %s", (_, given, expected) => {
  const { differences, changed } = compare(given);
  expect(differences.map(({ kind, path }) => `${kind} ${formatPath(path)}`)).toEqual(expected);
  expect(changed).toBe(expected.length > 0);
});

test("a replacement deletes first only if it keeps its name", () => {
  const seen = { kind: "round" };
  expect(compare({ want: { kind: "square" }, seen }).deleteFirst).toBe(true);
  expect(compare({ want: { kind: "square", name: "v" }, seen }).deleteFirst).toBe(false);
});

test("a run that did not finish is a change, and remembers the old values and the new keys", () => {
  expect(compare({ want: {}, seen: {}, unfinished: true })).toMatchObject({ changed: true, differences: [] });
  const before = { size: "1B", extra: { a: 1 }, ports: [{ address: A }] };
  expect(possiblyWritten(widget, before, { size: "2B", extra: { a: 2, b: 2 }, ports: [{ address: B }] })).toEqual({
    size: "1B",
    extra: { a: 1, b: 2 },
    ports: [{ address: A }, { address: B }],
  });
});
