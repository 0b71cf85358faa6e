import { expect, test } from "vitest";
import { parseMark } from "../../../provider/core/resource/mark";
import { decodeState } from "../../../provider/core/resource/state";
import { UNKNOWN } from "../../../provider/core/runtime/values";
import { describeFailures } from "../../../provider/core/schema/validate";
import { handlers, urn } from "./widget";

const complaints = async (inputs) => describeFailures((await handlers().check(urn(), inputs)).failures);

test.each([
  [{ max_size: 1 }, 'max_size: is not a known property; did you mean "maxSize"?'],
  [{ login: { user: "a", colour: 1 } }, "login.colour: is not a known property; there are user, password"],
  [{ login: {} }, "login.user: is required"],
  [{ ports: [{ address: "nope" }] }, 'ports[0].address: "nope" is not a MAC address'],
  [{ maxSize: "1G" }, "maxSize: needs a size"],
  [{ onDelete: "burn" }, 'onDelete: expected one of "delete"|"release"'],
])("%j is refused by its property", async (inputs, message) => expect(await complaints(inputs)).toContain(message));

test("what a preview does not know yet is judged later, and the rest at once", async () => {
  expect(await complaints({ size: UNKNOWN, ports: [{ address: UNKNOWN }, UNKNOWN], login: UNKNOWN, kind: null })).toBe(
    "",
  );
  expect(await complaints({ size: UNKNOWN, kind: "oval" })).toMatch(/^kind: /);
});

test("the name defaults to the Pulumi name, and two resources cannot share one", async () => {
  const provider = handlers();
  expect(await provider.check(urn("a"), {})).toEqual({ inputs: { name: "a" }, failures: [] });
  expect((await provider.check(urn("a"), {})).failures).toEqual([]);
  expect((await provider.check(urn("b"), { name: "a" })).failures[0].reason).toContain(
    'widget a is also declared by "a"',
  );
  for (const name of ["c", "d"]) expect((await provider.check(urn(name), { name: UNKNOWN })).failures).toEqual([]);
});

test("a damaged mark is somebody else's, and a later format of mark or state asks for an upgrade", async () => {
  expect(parseMark(null)).toBeUndefined();
  for (const damaged of ["text", {}, { format: 1, owner: "a" }])
    expect(parseMark(damaged).owner).toBe("(unreadable mark)");
  expect(() => parseMark({ format: 3 })).toThrow("Upgrade pulumi-baremetal");
  expect(() => decodeState({ __state: '{"format":3}' })).toThrow("Upgrade pulumi-baremetal");
});
