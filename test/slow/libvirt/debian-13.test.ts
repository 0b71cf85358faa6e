import { expect, test } from "vitest";
import { startLibvirt } from "../../../tools/lab/libvirt";
import { CHECKOUT } from "../../../tools/lab/paths";
import { start } from "../../../tools/lab/process";

test("the libvirt tests pass on Debian 13's libvirt 11", async () => {
  const daemon = await startLibvirt({ debian13: true });
  const version = await daemon.virsh("version", "--daemon").finally(daemon.stop);
  expect(version).toMatch(/Running against daemon: 11\./);

  const env = { BAREMETAL_LAB_LIBVIRT: "debian-13" };
  const { code, stdout, stderr } = await start("npx", ["vitest", "run", "test/integration/libvirt"], {
    cwd: CHECKOUT,
    env,
  }).done;
  expect(code, (stdout + stderr).slice(-8000)).toBe(0);
});
