import { copyFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ensureDebianImage } from "../../../tools/lab/agent/images";
import { ensureGuest, GUEST_SAYS } from "../../../tools/lab/guest";
import { startLibvirt } from "../../../tools/lab/libvirt";
import { createProject } from "../../../tools/lab/project";

test("examples/k8s-lab boots three guests that read their seeds, and exports their addresses", async ({
  onTestFinished,
}) => {
  const [guest, daemon] = await Promise.all([ensureGuest(), startLibvirt()]);
  onTestFinished(() => daemon.stop());
  const poolPath = join(daemon.scratch, "pool");
  const project = await createProject({
    example: "k8s-lab",
    env: { LIBVIRT_DEFAULT_URI: daemon.uri },
    // This small guest has no cloud-init. The next test runs the example on Debian.
    config: {
      image: guest.disk,
      poolPath,
      logFolder: daemon.scratch,
      memory: "256MiB",
      vcpus: "1",
      waitForCloudInit: "false",
    },
  });
  onTestFinished(() => project.remove());
  const consoleOf = (name) => readFileSync(join(daemon.scratch, `${name}-console.log`), "utf8");

  await project.preview();
  await project.up();
  const { controlPlane, workers } = await project.outputs();
  expect(controlPlane).toBe("10.17.3.10");
  for (const [name, address] of [
    ["control-0", controlPlane],
    ["worker-0", workers[0]],
    ["worker-1", workers[1]],
  ]) {
    expect(await daemon.virsh("domifaddr", name)).toContain(`${address}/24`);
    expect(consoleOf(name)).toContain(`"fqdn":"${name}.k8s.test"`);
    expect(consoleOf(name)).toContain(GUEST_SAYS.seeded);
  }
  await project.refresh();
  await project.preview("--expect-no-changes");

  const running = await daemon.virsh("list", "--uuid", "--id");
  await project.forgetState();
  await project.up();
  expect(await daemon.virsh("list", "--uuid", "--id")).toBe(running);

  await project.destroy();
  const lists = [["list", "--all"], ["net-list", "--all"], ["pool-list", "--all"], ["secret-list"]];
  expect(await Promise.all(lists.map((list) => daemon.virsh(...list)))).toEqual(["", "", "", ""]);
  expect(existsSync(poolPath)).toBe(false);
});

test("examples/k8s-lab waits for cloud-init, also on next month's base image", async ({ onTestFinished }) => {
  const [image, daemon] = await Promise.all([ensureDebianImage(), startLibvirt()]);
  onTestFinished(() => daemon.stop());
  const poolPath = join(daemon.scratch, "pool");
  const project = await createProject({
    example: "k8s-lab",
    env: { LIBVIRT_DEFAULT_URI: daemon.uri },
    config: { image, release: "2026-12", poolPath, logFolder: daemon.scratch, memory: "512MiB", vcpus: "1" },
  });
  onTestFinished(() => project.remove());
  const finishes = () =>
    ["control-0", "worker-0", "worker-1"].map(
      (name) =>
        readFileSync(join(daemon.scratch, `${name}-console.log`), "utf8").match(/running 'modules:final'/g)?.length,
    );

  await project.up();
  expect(finishes()).toEqual([1, 1, 1]);

  const next = join(daemon.scratch, "next.qcow2");
  copyFileSync(image, next);
  project.setConfig({ image: next, release: "2027-01" });
  const applied = await project.cli("apply", "--yes", "--allow-removals");
  expect(applied.code, applied.output).toBe(0);
  expect(finishes()).toEqual([2, 2, 2]);
  expect(readdirSync(poolPath).filter((name) => name.startsWith("base"))).toEqual(["base-2027-01.qcow2"]);
  await project.preview("--expect-no-changes");
  await project.destroy();
});
