import { mkdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { startLibvirt } from "../../../tools/lab/libvirt";
import { CHECKOUT } from "../../../tools/lab/paths";
import { start } from "../../../tools/lab/process";
import { settle, useGuests } from "../../integration/libvirt/guests";
import { BARE } from "../../integration/libvirt/support";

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

describe("what only libvirt 11 has", () => {
  const { stack, stored, scratch, argumentsOf } = useGuests({ debian13: true });

  test("a folder is shared read-only through virtiofs, and a fragment tunes the machine's own watchdog", async () => {
    const source = scratch();
    mkdirSync(source);
    const domain = stack().resource("libvirt:Domain");
    const inputs = { ...BARE, filesystems: [{ source, target: "share", readOnly: true }] };
    await settle(domain, inputs);
    expect((await argumentsOf(domain)).join()).toContain("vhost-user-fs");
    const actions = async () => (await stored(domain)).all("devices/watchdog").map((one) => one.get("@action"));
    await settle(domain, { ...inputs, extraXml: "<watchdog model='itco' action='none'/>" });
    expect(await actions()).toEqual(["none"]);
    await settle(domain, inputs);
    expect(await actions()).toEqual(["reset"]);
  });
});
