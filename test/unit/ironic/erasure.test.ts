import { expect, test } from "vitest";
import { erasureOf } from "../../../provider/ironic/client/erasure";

const kind = "automated cleaning";
const at = (minute) => `2026-01-01T12:0${minute}:00+00:00`;
const end = (minute) => ({ kind, phase: "end", at: at(minute), steps: [] });
const cleaning = (minute, ...steps) => [end(minute), { kind, phase: "start", at: at(minute), steps }];

test.for([
  ["a shred", cleaning(6, "erase_devices"), [], /^automated cleaning ran erase_devices$/],
  ["metadata alone", cleaning(6, "erase_devices_metadata"), [], /can still be recovered/],
  ["no step", cleaning(6), [], /ran no step, so the data stays/],
  ["only an earlier cleaning", cleaning(1, "erase_devices"), [], /no cleaning step ran/],
  ["an agent that had to boot", [end(6), ...cleaning(1, "earlier")], [], /finished, and Ironic does not tell which/],
  ["the same, with a step seen", [end(6)], ["erase_devices"], /This run saw erase_devices$/],
  ["no history", [], [], /does not tell whether/],
])("the record of erasure, with %s", ([, flows, seen, expected]) => {
  expect(erasureOf(kind, flows, at(5), seen).text).toMatch(expected);
});
