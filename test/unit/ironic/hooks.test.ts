import { spawn } from "node:child_process";
import dns from "node:dns";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { whyNotReady } from "../../../provider/core/resource/readiness";
import { Operation } from "../../../provider/core/runtime/operation";
import { Session } from "../../../provider/core/runtime/session";
import { runHook } from "../../../provider/ironic/resources/rollout/hooks";
import { BEHIND_PROXY, startForwardProxy } from "../../../tools/lab/gateways";
import { CHECKOUT } from "../../../tools/lab/paths";
import { tempFolder, until } from "../../../tools/lab/process";

function operationWith({ secrets = [], env = {}, signal = undefined } = {}) {
  const operation = new Operation(new Session({}, env), { timeoutMs: 60_000, signal, secrets });
  onTestFinished(() => operation.end());
  return operation;
}

const before = (hook, options) =>
  runHook("before", { group: "g", before: hook }, { name: "m", uuid: "1" }, operationWith(options));
const failureOf = (hook, options) => before(hook, options).then(expect.unreachable, ({ message }) => message);
const sh = (script, ...args) => ["sh", "-c", script, "sh", ...args];

async function serve(answer) {
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const endless = (status) => (_, response) =>
  Readable.from(
    (function* () {
      for (;;) yield "sorry ".repeat(1000);
    })(),
  ).pipe(response.writeHead(status));

/** A hook that starts a process of its own, and then does `next`. */
function parent(next) {
  const folder = tempFolder("hook");
  onTestFinished(folder.remove);
  const file = join(folder.path, "pid");
  const started = () => until("the hook's child", () => existsSync(file) && Number(readFileSync(file, "utf8")));
  function isOver(pid) {
    try {
      return /\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
    } catch {
      return true;
    }
  }
  return {
    command: sh(`trap '' TERM; sleep 120 & echo $! > "$1"; ${next}`, file),
    started,
    ended: () => started().then((pid) => until("the hook's child to end", () => isOver(pid), 20_000)),
  };
}

test("what a hook started ends with it: at its end, at its timeout and at Ctrl-C", async () => {
  const [done, late, cancelled] = [parent("true"), parent("wait"), parent("wait")];
  await before({ command: done.command });
  const timedOut = failureOf({ command: late.command, timeout: "1s" });
  const cancel = new AbortController();
  const interrupted = failureOf({ command: cancelled.command }, { signal: cancel.signal });
  await cancelled.started();
  cancel.abort();
  expect([await timedOut, await interrupted]).toEqual([
    expect.stringMatching(/did not end within 1s/),
    expect.stringMatching(/^Cancelled/),
  ]);
  await Promise.all([done.ended(), late.ended(), cancelled.ended()]);
});

test("a hook and what it started end when the provider is killed", async () => {
  const hook = parent("wait");
  const script = `require("./provider/ironic/resources/rollout/hooks").runHook(
    "before", { group: "g", before: { command: ${JSON.stringify(hook.command)} } }, { uuid: "1" },
    new (require("./provider/core/runtime/operation").Operation)({ concealed: [] }, { timeoutMs: 60000 }))`;
  const provider = spawn(process.execPath, ["--import", "tsx", "-e", script], { cwd: CHECKOUT, stdio: "inherit" });
  await hook.started().finally(() => provider.kill("SIGKILL"));
  expect(await hook.ended()).toBe(true);
});

test("a hook's timeout may be 30 days", async () => {
  await expect(before({ command: ["sleep", "0.2"], timeout: "720h" })).resolves.toBeUndefined();
});

test("a hook gets none of Pulumi's or the provider's credentials, and its own are blanked", async () => {
  const withheld = ["PULUMI_CONFIG_PASSPHRASE", "PULUMI_ACCESS_TOKEN", "PULUMI_BACKEND_URL", "IRONIC_PASSWORD"];
  withheld.push("IRONIC_CLIENT_KEY", "OS_PASSWORD", "OS_TOKEN", "OS_APPLICATION_CREDENTIAL_SECRET");
  for (const name of withheld) vi.stubEnv(name, "hunter2");
  vi.stubEnv("IRONIC_ENDPOINT", "http://me:hunter2@h").stubEnv("OS_CLOUD", "site").stubEnv("DRAIN_TOKEN", "hunter3");
  onTestFinished(() => void vi.unstubAllEnvs());
  const message = await failureOf({ command: sh('env | grep -c hunter2; echo "$OS_CLOUD $DRAIN_TOKEN"; exit 1') });
  expect(message).toMatch(/status 1\n0\nsite \[secret\]$/);
});

test("a secret is blanked wherever the quote of a hook's output is cut", async () => {
  const secret = "QWERTYUIOPZXCVBNM".repeat(3);
  const options = { secrets: [`--key=${secret}`, secret.toLowerCase()] };
  const printing = (script) => failureOf({ command: sh(`${script}; exit 1`, `--key=${secret}`) }, options);
  const messages = await Promise.all([
    printing(`printf '%s%980s' "$1" .`),
    printing(`printf '%s%980s' "$(echo "$1" | cut -d= -f2)" .`),
    printing(`yes "$1" | head -n 3000`),
    failureOf({ url: await serve((_, to) => to.writeHead(500).end(".".repeat(980) + secret.toLowerCase())) }, options),
  ]);
  for (const message of messages) {
    expect(message).toContain("[secret]");
    expect(message).not.toMatch(/qwe|bnm/i);
  }
});

test("only the start of an endless answer is read, by a hook and by a probe", async () => {
  const message = await failureOf({ url: await serve(endless(500)) });
  expect(message).toMatch(/answered HTTP 500\nsorry sorry/);
  expect(message.length).toBeLessThan(1200);
  const url = await serve(endless(200));
  await before({ url });
  expect(await whyNotReady({ url }, operationWith())).toBeUndefined();
});

test("a hook's URL is reached through the proxy, and its path is not quoted", async () => {
  const proxy = await startForwardProxy();
  onTestFinished(proxy.stop);
  const server = await serve(({ url }, response) => response.writeHead(404).end(`Cannot POST ${url}`));
  const url = `${server.replace("127.0.0.1", BEHIND_PROXY)}/T0/hunter2`;
  expect(await failureOf({ url }, { env: { HTTP_PROXY: proxy.url } })).toMatch(/404\nCannot POST \[secret\]$/);
});

test("a readiness probe never takes a proxy's answer for the machine's", async () => {
  const proxy = await startForwardProxy(200);
  onTestFinished(proxy.stop);
  const { lookup } = dns;
  const resolver = vi.spyOn(dns, "lookup").mockImplementation((_, ...rest) => lookup("127.0.0.1", ...rest));
  onTestFinished(() => resolver.mockRestore());
  const url = (await serve(endless(503))).replace("127.0.0.1", BEHIND_PROXY);
  expect(await whyNotReady({ url }, operationWith({ env: { http_proxy: proxy.url } }))).toMatch(/HTTP 503/);
});
