import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { startHttpProxy } from "../../../tools/lab/http-proxy";
import { startIronic } from "../../../tools/lab/ironic";
import { createProject } from "../../../tools/lab/project";

test("examples/rolling-upgrade re-images each machine once, also with --parallel 1, within maxWipesPerRun", async () => {
  const health = createServer((_, response) => response.end());
  await new Promise((resolve) => health.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => health.close());
  const healthUrl = `http://127.0.0.1:${health.address().port}/{name}`;
  const ironic = await startIronic();
  const proxy = await startHttpProxy(ironic.endpoint);
  const stack = await createProject({
    example: "rolling-upgrade",
    env: { IRONIC_ENDPOINT: proxy.endpoint },
    config: { release: "1", count: 3, healthUrl },
  });
  onTestFinished(async () => void (await Promise.all([stack.remove(), proxy.stop(), ironic.stop()])));
  await stack.up();
  stack.setConfig({ release: "2", "baremetal:maxWipesPerRun": 2 });
  expect((await stack.attempt("preview")).output).toMatch(
    /3 machines, and maxWipesPerRun is 2: worker-0, worker-1, worker-2/,
  );
  stack.setConfig({ "baremetal:maxWipesPerRun": 3 });
  await stack.up("--parallel", "1");
  const rebuilds = proxy.writes.filter(({ json, status }) => json?.target === "rebuild" && status < 300);
  expect(new Set(rebuilds.map(({ path }) => path)).size).toBe(3);
  expect(rebuilds).toHaveLength(3);
  expect((await ironic.api.nodes()).map(({ instance_info }) => instance_info.image_source)).toEqual(
    (await stack.outputs()).images,
  );
  await stack.destroy();
  expect(await ironic.api.nodes()).toEqual([]);
});
