import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeState } from "../../../provider/core/resource/state";
import { isSecret, reveal, scrub, secret } from "../../../provider/core/schema/secrets";
import { handlers, urn, widget } from "./widget";

const inputs = { name: "w", login: { user: "admin", password: "hunter2" }, extra: { ipmi_password: "hunter3", a: 1 } };

test("passwords given as plain text become secret in the inputs, and nothing else does", async () => {
  expect((await handlers().check(urn(), inputs)).inputs).toEqual({
    name: "w",
    login: { user: "admin", password: secret("hunter2") },
    extra: { ipmi_password: secret("hunter3"), a: 1 },
  });
});

test.for([
  ["a password below the top of a map", { bmc: { logins: [{ Password: "hunter2" }] } }],
  ["a key in camel case", { a: { apiKey: "hunter2" } }],
  ["a login in a URL", { kernel: "https://me:hunter2@images.example/k" }],
  ["a login with an @ in it", { kernel: ["ftp://me:a@hunter2@images.example/k"] }],
  ["a token in place of a login", { kernel: "https://hunter2@images.example/k" }],
  ["a signed URL", { kernel: "https://images.example/k?expires=1&X-Amz-Signature=hunter2" }],
  ["a URL in a command line", { append: "quiet url=http://me:hunter2@images.example/k" }],
  ["text that sets a password", { meta: "instance-id: a\nroot_password: hunter2\n" }],
])("%s is secret in the inputs and in state", async ([, extra]) => {
  const hide = (value) => JSON.stringify(value, (_, member) => (isSecret(member) ? "" : member));
  const { inputs } = await handlers().check(urn(), { extra });
  expect(hide(inputs)).not.toContain("hunter2");
  expect(reveal(inputs).extra).toEqual(extra);
  expect(hide(encodeState(widget, { view: { extra }, record: { written: {} } }, []))).not.toContain("hunter2");
});

test("a user's name, a port and an @ in a path are no secrets", async () => {
  const extra = {
    a: "qemu+ssh://root@host/system",
    b: "http://token-server:8080/a@b",
    c: "oci://r/i@sha256:00",
    token: true,
  };
  expect((await handlers().check(urn(), { name: "w", extra })).inputs).toEqual({ name: "w", extra });
});

test("credentials that a server quotes are blanked, though the program never gave them", async () => {
  const said = `GET https://me:hunter2@h/i?a=1&token=hunter3 failed in {'step': 'x', 'args': {'password': 'hunter 4'}}`;
  expect(scrub(said, [])).toBe(
    "GET https://me:[secret]@h/i?a=1&token=[secret] failed in {'step': 'x', 'args': {'password': [secret]}}",
  );
});

test("state hides every output that holds a secret, also one that only the program made secret", async () => {
  const view = { ...inputs, size: "1B" };
  const state = encodeState(widget, { view, record: { written: inputs } }, [{ size: secret(1) }]);
  expect(Object.keys(state).filter((key) => !isSecret(state[key]))).toEqual(["name"]);
  expect(reveal(state)).toMatchObject(view);
});

test("a complaint about a secret does not quote it", async () => {
  const [{ reason }] = (await handlers().check(urn(), { size: secret("hunter2") })).failures;
  expect(reason).toMatch(/^"\[secret\]" is not a size/);
});

test("a secret is blanked wherever it stands, also as JSON quotes it", async () => {
  const text = fc.string({ unit: fc.constantFrom(...'XY$&"\\\né'), minLength: 4 });
  const property = fc.property(text, (hidden) => {
    const message = `a ${hidden} b ${JSON.stringify(hidden).slice(1, -1)} c`;
    expect(scrub(message, [hidden])).toBe("a [secret] b [secret] c");
  });
  fc.assert(property, { seed: 1 });
});
