import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { type HttpProxy, startHttpProxy } from "../../../tools/lab/http-proxy";
import { type LibvirtProxy, startLibvirtProxy } from "../../../tools/lab/libvirt-proxy";
import { start, until } from "../../../tools/lab/process";
import { lab, unique } from "../../../tools/lab/shared";

describe("the HTTP proxy", () => {
  let proxy: HttpProxy;
  const { api } = lab.ironic;
  const headers = { "content-type": "application/json", "x-openstack-ironic-api-version": "latest" };
  const enrol = (name, signal?) =>
    fetch(`${proxy.endpoint}/v1/nodes`, {
      method: "POST",
      headers,
      body: JSON.stringify({ name, driver: "fake-hardware" }),
      signal,
    });
  const status = async (path) => (await fetch(proxy.endpoint + path, { headers })).status;

  beforeAll(async () => {
    proxy = await startHttpProxy(lab.ironic.endpoint);
  });
  beforeEach(() => proxy.reset());
  afterAll(() => proxy.stop());

  test("forwards and records, with hooks on either side of the server's work", async () => {
    const name = unique("proxy");
    const existed = [];
    const look = async () => existed.push(Boolean(await api.node(name)));
    proxy.inject({ before: look, after: look });
    const node = await (await enrol(name)).json();
    expect(node.links[0].href).toContain(proxy.endpoint);
    expect(existed).toEqual([false, true]);
    expect(proxy.writes).toMatchObject([{ method: "POST", path: "/v1/nodes", json: { name }, status: 201 }]);
    await api.removeNode(name);
  });

  test.each([
    ["500", 500],
    ["502", 502],
    ["503", 503],
    ["429", 429],
    ["foreign-404", 404],
  ])("answers %s without asking Ironic", async (fault, expected) => {
    const name = unique("proxy");
    proxy.inject({ fault });
    expect((await enrol(name)).status).toBe(expected);
    expect(await api.node(name)).toBeUndefined();
  });

  test.each([
    ["reset", false],
    ["stall", false],
    ["drop-reply", true],
    ["truncate", true],
    ["stall-reply", true],
  ])("%s leaves the client with no answer; Ironic has acted: %s", async (fault, acted) => {
    const name = unique("proxy");
    const giveUp = new AbortController();
    const hook = { stall: "before", "stall-reply": "after" }[fault];
    proxy.inject({ fault, ...(hook && { [hook]: () => giveUp.abort() }) });
    await expect(enrol(name, giveUp.signal).then((reply) => reply.json())).rejects.toThrow();
    expect(Boolean(await api.node(name))).toBe(acted);
    await api.removeNode(name);
  });

  test("hits a request by index or by test, once or from then on", async () => {
    proxy.inject({ at: 1, fault: "500" });
    proxy.inject({ at: ({ path }) => path === "/v1/drivers", times: Infinity, fault: "503" });
    const seen = [];
    for (const path of ["/v1", "/v1", "/v1/drivers", "/v1", "/v1/drivers"]) seen.push(await status(path));
    expect(seen).toEqual([200, 500, 503, 200, 503]);
  });

  test("counts the requests in flight", async () => {
    proxy.inject({ times: 3, before: () => until("all three", () => proxy.requests.length === 3) });
    await Promise.all([status("/"), status("/"), status("/")]);
    expect(proxy.peakInFlight).toBe(3);
  });
});

describe("the libvirt proxy", () => {
  const POOL_DEFINE_XML = 77;
  const { virsh, scratch } = lab.libvirt;
  let proxy: LibvirtProxy;
  const through = (...args) => start("virsh", ["--connect", proxy.uri, ...args]);
  const definePool = (name) => through("pool-define-as", name, "dir", "--target", join(scratch, name));
  const exists = async (name) => (await virsh("pool-list", "--all", "--name")).includes(name);

  beforeAll(async () => {
    proxy = await startLibvirtProxy(lab.libvirt);
  });
  beforeEach(() => proxy.reset());
  afterAll(() => proxy.stop());

  test("forwards and records calls and the packets of an upload", async () => {
    const name = unique("proxy");
    const source = join(scratch, `${name}.raw`);
    writeFileSync(source, Buffer.alloc(600_000, "x"));
    const script = `pool-create-as ${name} dir --target ${join(scratch, name)} --build; vol-create-as ${name} v 600000;
      vol-upload v ${source} --pool ${name}; vol-download v ${source}.back --pool ${name}`;
    expect((await through(script).done).code).toBe(0);
    expect((await start("cmp", ["-n", "600000", source, `${source}.back`]).done).code).toBe(0);
    const uploaded = proxy.requests.filter(({ type }) => type === "stream");
    expect(uploaded.reduce((sum, { body }) => sum + body.length, 0)).toBe(600_000);
    expect(proxy.requests.find(({ body }) => body.includes(`<name>${name}</name>`))).toMatchObject({ status: "ok" });
    await virsh("pool-destroy", name);
  });

  test.each([
    ["reset", false],
    ["stall", false],
    ["drop-reply", true],
    ["truncate", true],
    ["stall-reply", true],
    ["oversized", true],
  ])("%s fails the call; libvirtd has acted: %s", async (fault, acted) => {
    const name = unique("proxy");
    const hook = { stall: "before", "stall-reply": "after" }[fault];
    const { hits } = proxy.inject({
      at: ({ procedure }) => procedure === POOL_DEFINE_XML,
      fault,
      ...(hook && { [hook]: () => setTimeout(() => proxy.dropConnections(), 100) }),
    });
    expect((await definePool(name).done).code).toBe(1);
    expect(hits).toMatchObject([{ type: "call", forwarded: acted }]);
    expect(await exists(name)).toBe(acted);
    if (acted) await virsh("pool-undefine", name);
  });
});
