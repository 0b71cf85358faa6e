import { afterEach, expect, test, vi } from "vitest";
import { Operation } from "../../../provider/core/runtime/operation";
import { Session } from "../../../provider/core/runtime/session";
import { cut, escapeControls, flatten, printable } from "../../../provider/core/runtime/text";
import { scrub } from "../../../provider/core/schema/secrets";
import { decodeError } from "../../../provider/libvirt/client/rpc/errors";
import { int, maybe, string, struct } from "../../../provider/libvirt/client/rpc/xdr";

test.each([
  ["an escape sequence", "a\u001b[2Jb", "a\\u001b[2Jb"],
  ["a C1 control", "a\u009b2J\u0085b", "a\\u009b2J\\u0085b"],
  ["a bell, a backspace and a delete", "\u0007\b\u007f", "\\u0007\\u0008\\u007f"],
  ["bidi marks", "\u202eab\u2066c\u200f", "\\u202eab\\u2066c\\u200f"],
  ["line breaks", "a\r\nb\rc\u2028d\ve\n", "a b c d e"],
  ["a colour code of Pulumi's", "<{%fg 1%}>", "<{\\u0025fg 1%}>"],
  ["half a surrogate pair", "a\ud83d", "a\\ud83d"],
  ["nothing in ordinary text", "Lüfter 2 故障 🔥 מאוורר C:\\x 5%", "Lüfter 2 故障 🔥 מאוורר C:\\x 5%"],
])("a quote escapes %s", (_, text, shown) => {
  expect(flatten(text)).toBe(shown);
});

test("escaped JSON has the same data", () => {
  const data = { reason: "\u001b\u009b\u202e\u2028\r\n<{%reset%}>\\" };
  const text = escapeControls(JSON.stringify(data, null, 2));
  expect(text).toMatch(/^[ -~\n]*$/);
  expect(JSON.parse(text)).toEqual(data);
});

test("a long message keeps its start, its remedy and its other lines", () => {
  const shown = printable(`Could not clean node a: ${"x".repeat(60_000)}. End that first.\nSecond line.`);
  expect(shown).toMatch(
    /^Could not clean node a: x+ \[… \d+ more characters …\] x+\. End that first\.\nSecond line\.$/,
  );
  expect(shown.length).toBeLessThan(4100);
  expect(printable("x\n".repeat(60_000)).length).toBeLessThan(20_100);
  expect(cut("🔥".repeat(100), 50)).not.toMatch(/\p{Cs}/u);
});

test("a secret of several lines is blanked in a quote", () => {
  const key = "first  line\nsecond line\n";
  expect(scrub(`refused: ${flatten(`bad value ${key}!`)}`, [key])).toBe("refused: bad value [secret] !");
});

test("libvirt's words come on one line", () => {
  const error = struct({ code: int, subsystem: int, message: maybe(string) });
  const body = error.encode({ code: 1, subsystem: 0, message: "qemu: one\nqemu: \u001b[2Jtwo" });
  expect(decodeError(body, "start domain a").message).toBe(
    "libvirt could not start domain a: qemu: one qemu: \\u001b[2Jtwo",
  );
});

afterEach(() => void vi.useRealTimers());

test("a slow wait is named on the line and in the timeout, and a quick one is not", async () => {
  vi.useFakeTimers();
  const lines = [];
  const operation = new Operation(new Session({}, {}), { timeoutMs: 8000, log: (_, line) => lines.push(line) });
  await operation.waitingFor("something quick", Promise.resolve());
  const slow = operation.waitingFor("Ironic to read node a", operation.wait(new Promise(() => {})));
  const failure = slow.catch(({ message }) => message);
  await vi.advanceTimersByTimeAsync(8000);
  expect(await failure).toBe("Timed out after 8s: waiting for Ironic to read node a.");
  expect(lines).toEqual(["waiting for Ironic to read node a (5s)", ""]);
});

test("a wait of minutes is repeated on the line ever more rarely", async () => {
  vi.useFakeTimers();
  const lines = [];
  const operation = new Operation(new Session({}, {}), { timeoutMs: 300_000, log: (_, line) => lines.push(line) });
  operation.waitingFor("Ironic", operation.wait(new Promise(() => {}))).catch(() => {});
  await vi.advanceTimersByTimeAsync(300_000);
  expect(lines).toEqual([...["5s", "20s", "1m20s"].map((age) => `waiting for Ironic (${age})`), ""]);
});
