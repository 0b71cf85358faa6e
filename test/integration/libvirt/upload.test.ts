import { existsSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Killed } from "../../../tools/lab/handlers";
import { startLibvirtProxy } from "../../../tools/lab/libvirt-proxy";
import { run } from "../../../tools/lab/process";
import { hashOf, serve, useDaemon } from "./support";

const { daemon, withPool, image, file, scratch, volumes, marks } = useDaemon();

async function proxied({ onTestFinished }) {
  const proxy = await startLibvirtProxy(daemon);
  onTestFinished(() => proxy.stop());
  return { proxy, ...(await withPool({ libvirtUri: proxy.uri })) };
}

test("the holes of a sparse file are neither sent nor stored", async (context) => {
  const { proxy, volume } = await proxied(context);
  const { source } = image();
  truncateSync(source, 64 << 20);
  const { outputs } = await volume({ source });
  expect(hashOf(outputs.path)).toBe(hashOf(source));
  expect(proxy.requests.reduce((sum, { body }) => sum + body.length, 0)).toBeLessThan(1.1 * 2 ** 20);
  expect(statSync(outputs.path).blocks * 512).toBeLessThan(2 << 20);
});

test("an uploaded qcow2 image keeps its format and grows to the declared size", async () => {
  const { volume } = await withPool();
  const source = scratch();
  await run("qemu-img", ["create", "-f", "qcow2", source, "8M"]);
  expect((await volume({ source: `file://${source}`, size: "1GiB" })).outputs).toMatchObject({
    format: "qcow2",
    capacity: 2 ** 30,
  });
  await expect(volume({ source, size: "1MiB" })).rejects.toThrow("never shrinks");
});

test("a download that is cut, redirected and chunked arrives whole", async (context) => {
  const { volume } = await withPool();
  const { data, checksum } = image(2);
  let served = 0;
  const url = await serve(context, (request, response) => {
    if (request.url === "/image") return response.writeHead(302, { location: "/mirror" }).end();
    if (served++ > 0) return response.write(data, () => response.end());
    response
      .writeHead(200, { "content-length": data.length })
      .write(data.subarray(0, data.length / 2), () => response.destroy());
  });
  expect(hashOf((await volume({ source: `${url}/image` })).outputs.path)).toBe(checksum);
  expect(served).toBe(2);
});

test("a wrong checksum leaves no image behind, and the corrected run finishes", async () => {
  const { stack, pool, path } = await withPool();
  const { source, checksum } = image();
  const disk = stack.resource("libvirt:Volume");
  await expect(disk.up({ pool, source, checksum: "0".repeat(64) })).rejects.toThrow(checksum);
  expect(await volumes(pool)).toEqual([]);
  await disk.refresh();
  await disk.up({ pool, source, checksum: `SHA256:${checksum.toUpperCase()}` });
  expect(hashOf(join(path, disk.name))).toBe(checksum);
});

test("an HTTP error names the URL without its secrets, and a login in the URL is sent", async (context) => {
  const { volume, pool } = await withPool();
  const url = await serve(context, ({ headers }, response) =>
    response.writeHead(headers.authorization === `Basic ${btoa("me:hunter2")}` ? 200 : 401).end("data"),
  );
  await expect(volume({ source: `${url}/a?token=t0ken` })).rejects.toThrow(`Cannot download ${url}/a: HTTP 401`);
  expect(await marks(pool)).toHaveLength(1);
  expect((await volume({ source: url.replace("//", "//me:hunter2@") })).outputs.capacity).toBe(4);
  expect(await daemon.inside("sh", "-c", "cat /etc/libvirt/secrets/*.xml || true")).not.toContain("hunter2");
});

test("a download goes through the proxy that the environment names", async (context) => {
  const { stack, volume } = await withPool();
  stack.env.HTTP_PROXY = await serve(context, (request, response) => response.end(request.url));
  const source = "http://images.invalid/disk.raw";
  expect(readFileSync((await volume({ source })).outputs.path, "utf8")).toBe(source);
});

test("an upload that the provider's death cut short is done again, not adopted", async (context) => {
  const { proxy, stack, pool, path } = await proxied(context);
  const { source, checksum } = image(8);
  const disk = stack.resource("libvirt:Volume");
  let packets = 0;
  proxy.inject({ at: ({ type }) => type === "stream" && ++packets === 3, fault: "reset", before: () => stack.kill() });
  await expect(disk.up({ pool, source })).rejects.toThrow(Killed);
  expect(hashOf(join(path, disk.name))).not.toBe(checksum);
  expect(await disk.preview({ pool, source })).toContain("did not finish");
  await disk.up({ pool, source });
  expect(hashOf(join(path, disk.name))).toBe(checksum);
});

test("half an image that another tool left is neither adopted nor overwritten", async () => {
  const { stack, pool, path } = await withPool();
  const { data, source, checksum } = image();
  const disk = stack.resource("libvirt:Volume", "left");
  writeFileSync(join(path, "left"), data.subarray(0, 1000));
  await expect(disk.up({ pool, source })).rejects.toThrow("unfinished upload");
  truncateSync(join(path, "left"), data.length);
  const before = hashOf(join(path, "left"));
  await expect(disk.up({ pool, source, checksum })).rejects.toThrow("does not have the declared checksum");
  expect(hashOf(join(path, "left"))).toBe(before);
  expect(await marks(pool)).toHaveLength(1);
});

test("a changed source follows onChange, and a bad one costs no data", async () => {
  const { pool, volume } = await withPool();
  const [first, second] = [image(), image()];
  const disk = await volume({ source: first.source, checksum: first.checksum });
  const { path } = disk.outputs;
  const changed = { pool, source: second.source, checksum: second.checksum };

  await disk.up({ pool, source: file(first.data), checksum: first.checksum });
  await expect(disk.preview(changed)).rejects.toThrow("another checksum");
  await disk.up({ ...changed, onChange: "defer" });
  await expect(disk.up({ ...changed, source: first.source, onChange: "rebuild" })).rejects.toThrow("checksum says");
  expect(hashOf(path)).toBe(first.checksum);

  await disk.up({ ...changed, onChange: "rebuild" });
  expect(hashOf(path)).toBe(second.checksum);
  await disk.destroy();
  expect(existsSync(path)).toBe(false);
});
