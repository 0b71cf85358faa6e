import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeState } from "../../../provider/core/resource/state";
import { isSecret, reveal, scrub, secret } from "../../../provider/core/schema/secrets";
import { handlers, urn, widget } from "./widget";

const inputs = { name: "w", login: { user: "admin", password: "hunter2" }, extra: { ipmi_password: "hunter3", a: 1 } };

test("passwords given as plain text become secret in the inputs, and nothing else does", () => {
  expect(handlers().check(urn(), inputs).inputs).toEqual({
    name: "w",
    login: { user: "admin", password: secret("hunter2") },
    extra: { ipmi_password: secret("hunter3"), a: 1 },
  });
});

test("state hides every output that holds a secret, also one that only the program made secret", () => {
  const view = { ...inputs, size: "1B" };
  const state = encodeState(widget, { view, record: { written: inputs } }, [{ size: secret(1) }]);
  expect(Object.keys(state).filter((key) => !isSecret(state[key]))).toEqual(["name"]);
  expect(reveal(state)).toMatchObject(view);
});

test("a complaint about a secret does not quote it", () => {
  const [{ reason }] = handlers().check(urn(), { size: secret("hunter2") }).failures;
  expect(reason).toMatch(/^"\[secret\]" is not a size/);
});

test("a secret is blanked wherever it stands, also as JSON quotes it", () => {
  const text = fc.string({ unit: fc.constantFrom(...'XY$&"\\\né'), minLength: 4 });
  const property = fc.property(text, (hidden) => {
    const message = `a ${hidden} b ${JSON.stringify(hidden).slice(1, -1)} c`;
    expect(scrub(message, [hidden])).toBe("a [secret] b [secret] c");
  });
  fc.assert(property, { seed: 1 });
});
