// Next month's base image, through the real CLI and as the guest sees it.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ensureGuest } from "../../../tools/lab/guest";
import { until } from "../../../tools/lab/process";
import { createProject } from "../../../tools/lab/project";
import { useDaemon } from "../../integration/libvirt/support";

const { daemon, virsh, scratch, file, volumes } = useDaemon();

test("one `apply` uploads a new base, re-images the running guest on it, and deletes the old base", async (t) => {
  const { kernel, initrd, cmdline } = await ensureGuest();
  const project = await createProject({ config: { "baremetal:libvirtUri": daemon.uri } });
  t.onTestFinished(() => project.remove());
  const [path, logFile] = [scratch(), file("")];
  const guest = {
    type: "qemu",
    memory: "256MiB",
    console: { logFile },
    kernel,
    initrd,
    cmdline,
    restartOnChange: true,
  };
  const userData = '#!/bin/sh\necho "found $(head -c 5 /dev/vda)"; printf dirty >/dev/vda; sync; echo written\n';
  const declare = (month) =>
    project.setProgram(`
      const { libvirt } = require("pulumi-baremetal");
      const pool = new libvirt.Pool("pool", { path: "${path}" }).name;
      const base = new libvirt.Volume("${month}.raw", { pool, source: "${file(month.padEnd(1 << 20))}" });
      const disk = new libvirt.Volume("disk", { pool, backingVolume: base.id, onChange: "rebuild" });
      const seed = new libvirt.CloudInitDisk("seed", { pool, userData: ${JSON.stringify(userData)} });
      new libvirt.Domain("vm", { ...${JSON.stringify(guest)}, disks: [{ volume: disk.id }], cloudInit: seed.id });`);
  const boots = (month) =>
    until(`the guest to find ${month}`, () =>
      new RegExp(`found ${month}\\s+written`).test(readFileSync(logFile, "utf8")),
    );

  declare("march");
  await project.up();
  await boots("march");
  declare("april");
  const { code, output } = await project.cli("apply", "--yes", "--allow-removals");
  expect(code, output).toBe(0);
  for (const harm of [/pool\/disk +rebuild/, /domain vm +reboot/, /pool\/march.raw +delete/])
    expect(output).toMatch(harm);
  expect(output).not.toContain("powered off");
  await boots("april");
  expect(await volumes("pool")).toEqual(["april.raw", "disk", "seed"]);
  await project.preview("--refresh", "--expect-no-changes");
  await project.destroy();
  expect(await virsh("list", "--all")).toBe("");
});
