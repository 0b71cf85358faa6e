import { createHash } from "node:crypto";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { startIronic } from "../../tools/lab/ironic";
import { forceFirmware } from "../../tools/lab/ironic-states";
import { createProject } from "../../tools/lab/project";
import { serve } from "../integration/ironic/support";

test("examples/firmware plans the reboots of a one-line edit, and flashes those of 100 machines that differ, five at a time", async () => {
  const ironic = await startIronic({ config: { DEFAULT: { enabled_firmware_interfaces: "no-firmware,fake" } } });
  onTestFinished(() => ironic.stop());
  const proxy = await startHttpProxy(ironic.endpoint);
  onTestFinished(() => proxy.stop());
  const files = { "/bios-1.0.bin": "old", "/bios-2.0.bin": "new", "/worker.qcow2": "image", "/SHA256SUMS": "sums" };
  const config = { mirror: (await serve(files)).url };
  const project = await createProject({ example: "firmware", env: { IRONIC_ENDPOINT: proxy.endpoint }, config });
  onTestFinished(project.remove);
  function declare(version) {
    const checksum = createHash("sha256").update(files[`/bios-${version}.bin`]).digest("hex");
    const line = `const BIOS = ${JSON.stringify({ version, checksum })};`;
    project.setProgram(project.read("index.ts").replace(/^const BIOS = .*/m, line));
  }
  declare("1.0");
  await project.up("--parallel", "256");
  const nodes = await ironic.api.nodes();
  expect(nodes).toHaveLength(100);
  const behind = nodes.slice(3);
  for (const node of nodes) await forceFirmware(ironic, node.uuid, "bios", behind.includes(node) ? "1.0" : "2.0");

  declare("2.0");
  proxy.reset();
  const plan = await project.cli("plan", "--out", "plan.json", "--fail-on", "erase");
  expect([plan.code, proxy.writes]).toEqual([0, []]);
  const reboots = [...plan.stdout.matchAll(/^interrupt +node (\S+) +service .* reboot .* firmware$/gm)];
  expect(reboots.map(([, name]) => name).sort()).toEqual(behind.map(({ name }) => name).sort());
  expect(plan.stdout).toContain("0 to erase, 97 to interrupt");

  const othersDown = [];
  for (const { uuid } of behind) {
    proxy.inject({
      at: ({ path, json }) => path.includes(uuid) && json?.target === "service",
      async before() {
        othersDown.push((await ironic.api.nodes()).filter((node) => node.provision_state !== "active").length);
        await forceFirmware(ironic, uuid, "bios", "2.0");
      },
    });
  }
  project.env.BAREMETAL_PLAN = join(project.dir, "plan.json");
  await project.up("--parallel", "256");
  const verbs = proxy.writes.filter(({ path, status }) => path.includes("/states/") && status === 202);
  expect(verbs.map(({ json }) => json.target)).toEqual(behind.map(() => "service"));
  expect(othersDown).toHaveLength(behind.length);
  expect(Math.max(...othersDown)).toBeLessThan(5);
  await project.preview("--refresh", "--expect-no-changes");
});
