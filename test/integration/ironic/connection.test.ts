import dns from "node:dns";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect as connectTo, createServer as createTcpServer } from "node:net";
import { Readable } from "node:stream";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Interrupted, Unreachable } from "../../../provider/core/runtime/errors";
import { ConnectionLost } from "../../../provider/ironic/client/connection";
import { createAuthority } from "../../../tools/lab/authority";
import { connect } from "../../../tools/lab/connection";
import { BEHIND_PROXY, startForwardProxy, startFront } from "../../../tools/lab/gateways";
import { startHttpProxy } from "../../../tools/lab/http-proxy";
import { type Ironic, startIronic } from "../../../tools/lab/ironic";
import { tempFolder, until } from "../../../tools/lab/process";
import { lab } from "../../../tools/lab/shared";

async function during<T extends { stop(): unknown }>(starting: Promise<T>): Promise<T> {
  const server = await starting;
  onTestFinished(async () => void (await server.stop()));
  return server;
}

test("an endpoint may be on IPv6 and under a prefix, and its connection is kept", async () => {
  const front = await during(startFront(lab.ironic.endpoint, { ip: "::1", prefix: "/baremetal" }));
  const ironic = connect({ ironicEndpoint: `${front.endpoint}/v1/` });
  for (let count = 0; count < 8; count++) expect(JSON.parse((await ironic.send()).text)).toHaveProperty("nodes");
  expect(front.connections()).toBeLessThanOrEqual(2);
});

describe("an endpoint that has never answered", () => {
  test("fails in one line, and for later callers without another try", async () => {
    const proxy = await during(startHttpProxy(lab.ironic.endpoint));
    await proxy.stop();
    const ironic = connect({}, { IRONIC_ENDPOINT: proxy.endpoint });
    const error = await ironic.failure();
    expect(error).toBeInstanceOf(Unreachable);
    expect(error.message).toMatch(
      /^Cannot reach Ironic at http:.*: connection refused.*IRONIC_ENDPOINT.*ironicWaitTimeout.*$/,
    );
    await proxy.listen();
    expect(await ironic.failure()).toBe(error);
    expect(proxy.requests).toEqual([]);
  });

  test("is waited for with ironicWaitTimeout", async () => {
    const proxy = await during(startHttpProxy(lab.ironic.endpoint));
    await proxy.stop();
    const ironic = connect({ ironicEndpoint: proxy.endpoint, ironicWaitTimeout: "2m" });
    const status = ironic.status();
    await until("the wait to show", () => ironic.progress.some((line) => line.startsWith("waiting for Ironic")));
    await proxy.listen();
    expect(await status).toBe(200);
  });

  test("fails too if it accepts connections and says nothing", async () => {
    const proxy = await during(startHttpProxy(lab.ironic.endpoint));
    proxy.inject({ fault: "stall", times: Number.POSITIVE_INFINITY });
    const config = { ironicEndpoint: proxy.endpoint, ironicWaitTimeout: "1s", ironicRequestTimeout: "1s" };
    expect((await connect(config).failure()).message).toMatch(/after 1s: no answer in 1s/);
  });
});

describe("an endpoint that has answered", () => {
  async function answered(config = {}, signal?: AbortSignal) {
    const proxy = await during(startHttpProxy(lab.ironic.endpoint));
    const ironic = connect({ ironicEndpoint: proxy.endpoint, ...config }, {}, signal);
    await ironic.send();
    proxy.reset();
    return { proxy, ironic };
  }

  test.each(["reset", "drop-reply", "truncate", "stall"])(
    "loses a request to a %s, and sends it once",
    async (fault) => {
      const { proxy, ironic } = await answered({ ironicRequestTimeout: "3s" });
      proxy.inject({ fault });
      const error = await ironic.failure();
      expect(error).toBeInstanceOf(ConnectionLost);
      expect(error.maybeSent).toBe(true);
      expect(proxy.requests).toHaveLength(1);
      expect(await ironic.status()).toBe(200);
    },
  );

  test("tells that a refused request was not sent", async () => {
    const { proxy, ironic } = await answered();
    await proxy.stop();
    const error = await until("the old connection to go", async () => {
      const lost = await ironic.failure("POST");
      return lost.message.includes("refused") && lost;
    });
    expect(error.maybeSent).toBe(false);
  });

  test("gives up a request when the run is cancelled", async () => {
    const run = new AbortController();
    const { proxy, ironic } = await answered({}, run.signal);
    proxy.inject({ fault: "stall", before: () => run.abort() });
    expect(await ironic.failure()).toBeInstanceOf(Interrupted);
  });
});

describe("an Ironic with TLS and HTTP basic", () => {
  const login = { username: "ironic", password: "pä:ss/w@rd" };
  let server: Ironic;
  let config: Record<string, unknown>;
  beforeAll(async () => {
    server = await startIronic({ tls: true, basicAuth: login });
    config = { ironicEndpoint: server.endpoint, ironicUsername: login.username, ironicPassword: login.password };
  });
  afterAll(() => server?.stop());

  test("is trusted only through its CA, or with the check off", async () => {
    expect((await connect(config).failure()).message).toMatch(/^Cannot reach Ironic .* not trusted.*ironicCaCert/);
    expect(await connect({ ...config, ironicCaCert: server.caFile }).status()).toBe(200);
    expect(await connect({ ...config, ironicCaCert: server.caCert }).status()).toBe(200);
    expect(await connect(config, { OS_CACERT: server.caFile }).status()).toBe(200);
    expect(await connect({ ...config, ironicInsecure: true }).status()).toBe(200);
  });

  test("takes its login from the environment or from the URL", async () => {
    const env = { OS_CACERT: server.caFile, OS_ENDPOINT: server.endpoint };
    const variables = { OS_AUTH_TYPE: "http_basic", OS_USERNAME: login.username, OS_PASSWORD: login.password };
    expect(await connect({}, { ...env, ...variables }).status()).toBe(200);
    const ironicEndpoint = server.endpoint.replace("//", `//ironic:${encodeURIComponent(login.password)}@`);
    expect(await connect({ ironicEndpoint }, env).status()).toBe(200);
  });

  test("says which login it refused", async () => {
    const wrong = connect(
      { ...config, ironicPassword: undefined, ironicInsecure: true },
      { IRONIC_PASSWORD: "hunter2" },
    );
    const { message } = await wrong.failure();
    expect(message).toMatch(/401 .* user "ironic" \(from baremetal:ironicUsername and IRONIC_PASSWORD\)/);
    expect(message).not.toContain("hunter2");
    const anonymous = connect({ ironicEndpoint: server.endpoint, ironicInsecure: true });
    expect((await anonymous.failure()).message).toMatch(/401 .* no credentials. Set baremetal:ironicUsername/);
  });

  test("is checked against the configured CA, whatever the shell says of insecure", async () => {
    const folder = tempFolder("authority");
    onTestFinished(folder.remove);
    const { certFile } = await createAuthority(folder.path);
    for (const env of [{ IRONIC_INSECURE: "true" }, { OS_INSECURE: "true" }, { OS_VERIFY: "false" }])
      expect((await connect({ ...config, ironicCaCert: certFile }, env).failure()).message).toMatch(/not trusted/);
    expect(await connect({ ...config, ironicInsecure: true }, { IRONIC_CACERT: certFile }).status()).toBe(200);
    expect(await connect(config, { IRONIC_INSECURE: "true", OS_CACERT: certFile }).status()).toBe(200);
  });
});

test("a client certificate is presented, and a missing one is named", async () => {
  const folder = tempFolder("authority");
  onTestFinished(folder.remove);
  const ca = await createAuthority(folder.path);
  const [own, client] = [await ca.issue("front"), await ca.issue("client")];
  const tls = { cert: own.cert, key: own.key, ca: ca.cert, requestCert: true };
  const front = await during(startFront(lab.ironic.endpoint, { tls }));
  const config = { ironicEndpoint: front.endpoint, ironicCaCert: ca.certFile };
  expect(await connect({ ...config, ironicClientCert: client.cert, ironicClientKey: client.key }).status()).toBe(200);
  expect(await connect(config, { OS_CERT: client.certFile, OS_KEY: client.keyFile }).status()).toBe(200);
  expect((await connect({ ...config, ironicWaitTimeout: "1s" }).failure()).message).toMatch(
    /a client certificate.*ironicClientCert/,
  );
  expect((await connect(config, { OS_CERT: client.certFile }).failure()).message).toMatch(/OS_CERT.*ironicClientKey/);
});

test("https:// to a plain Ironic says so", async () => {
  const front = await during(startFront(lab.ironic.endpoint, {}));
  const { message } = await connect({ ironicEndpoint: `https://${front.host}` }).failure();
  expect(message).toMatch(/does not speak TLS. Try http:/);
});

test("an answer without end is given up", async () => {
  const chunk = Buffer.alloc(2 ** 20);
  const endless = createServer((_, response) =>
    new Readable({
      read() {
        this.push(chunk);
      },
    }).pipe(response),
  );
  await once(endless.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void endless.close());
  const { message } = await connect({ ironicEndpoint: `http://127.0.0.1:${endless.address().port}` }).failure();
  expect(message).toMatch(/its answer is over 128 MiB/);
});

test("a login that the shell holds for another site is not sent to the configured endpoint", async () => {
  const proxy = await during(startHttpProxy(lab.ironic.endpoint));
  const other = await during(startHttpProxy(lab.ironic.endpoint));
  const shells = [
    { OS_ENDPOINT: other.endpoint, OS_TOKEN: "hunter2" },
    { OS_ENDPOINT: other.endpoint, OS_AUTH_TYPE: "http_basic", OS_USERNAME: "u", OS_PASSWORD: "hunter2" },
    { IRONIC_ENDPOINT: other.endpoint, IRONIC_USERNAME: "u", IRONIC_PASSWORD: "hunter2" },
  ];
  for (const env of shells) expect(await connect({ ironicEndpoint: proxy.endpoint }, env).status()).toBe(200);
  expect(proxy.requests.map(({ headers }) => headers.authorization ?? headers["x-auth-token"])).toEqual(
    shells.map(() => undefined),
  );
});

describe("proxy variables", () => {
  const behind = (endpoint: string) => endpoint.replace("127.0.0.1", BEHIND_PROXY);
  const ironicEndpoint = behind(lab.ironic.endpoint);

  test("send requests through the proxy, with its login", async () => {
    const proxy = await during(startForwardProxy());
    expect(await connect({ ironicEndpoint }, { HTTP_PROXY: `http://me:p%40ss@${proxy.host}` }).status()).toBe(200);
    expect(proxy.requests).toEqual([{ target: `${ironicEndpoint}/v1/nodes?limit=1`, login: "me:p@ss" }]);
  });

  test("reach TLS through a tunnel, and still check it", async () => {
    const folder = tempFolder("authority");
    onTestFinished(folder.remove);
    const ca = await createAuthority(folder.path);
    const front = await during(
      startFront(lab.ironic.endpoint, { tls: await ca.issue("front", `DNS:${BEHIND_PROXY}`) }),
    );
    const proxy = await during(startForwardProxy());
    const [config, env] = [{ ironicEndpoint: behind(front.endpoint) }, { https_proxy: proxy.url }];
    expect(await connect({ ...config, ironicCaCert: ca.certFile }, env).status()).toBe(200);
    expect(proxy.requests).toEqual([{ target: behind(front.host) }]);
    expect((await connect(config, env).failure()).message).toMatch(/not trusted/);
  });

  test("may name a SOCKS5 proxy", async () => {
    const socks = createTcpServer(async (client) => {
      client.on("error", () => {});
      await once(client, "data");
      client.write(Buffer.from([5, 0]));
      const [asked] = await once(client, "data");
      const upstream = connectTo(asked.readUInt16BE(asked.length - 2), "127.0.0.1").on("error", () => {});
      client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
      client.pipe(upstream).pipe(client);
    });
    await once(socks.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void socks.close());
    const all_proxy = `socks5h://127.0.0.1:${socks.address().port}`;
    expect(await connect({ ironicEndpoint }, { all_proxy }).status()).toBe(200);
  });

  test.each(["http", "https"])("name a proxy that answers 502 to %s, but not its password", async (scheme) => {
    const proxy = await during(startForwardProxy(502));
    const config = { ironicEndpoint: ironicEndpoint.replace("http", scheme), ironicWaitTimeout: "1s" };
    const { message } = await connect(config, { ALL_PROXY: `http://me:hunter2@${proxy.host}` }).failure();
    expect(message).toContain(`through the proxy ${proxy.url} (ALL_PROXY) after 1s: the proxy answered HTTP 502`);
    expect(message).toContain(`add ${BEHIND_PROXY} to NO_PROXY`);
    expect(message).not.toContain("hunter2");
  });

  test("never apply to loopback", async () => {
    const proxy = await during(startForwardProxy(502));
    expect(await connect({ ironicEndpoint: lab.ironic.endpoint }, { http_proxy: proxy.url }).status()).toBe(200);
    expect(proxy.requests).toEqual([]);
  });

  test("leave out what NO_PROXY lists, and then go unnamed in errors", async () => {
    const { lookup } = dns;
    const resolver = vi.spyOn(dns, "lookup").mockImplementation((_, ...rest) => lookup("127.0.0.1", ...rest));
    onTestFinished(() => resolver.mockRestore());
    const proxy = await during(startForwardProxy(502));
    const front = await during(startFront(lab.ironic.endpoint, {}));
    const [config, env] = [{ ironicEndpoint: behind(front.endpoint) }, { HTTP_PROXY: proxy.url, NO_PROXY: "a, .TEST" }];
    const ironic = connect(config, env);
    expect(await ironic.status()).toBe(200);
    front.stop();
    expect((await ironic.failure()).message).not.toContain("the proxy");
    expect(proxy.requests).toEqual([]);
  });
});
