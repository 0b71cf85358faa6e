// Re-imaging a running guest: through the real CLI, after a kill, and with several volumes at once.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { procedures } from "../../../provider/libvirt/client/rpc/procedures";
import { ensureGuest } from "../../../tools/lab/guest";
import { Killed } from "../../../tools/lab/handlers";
import { until } from "../../../tools/lab/process";
import { createProject } from "../../../tools/lab/project";
import { useRunningGuests } from "../../integration/libvirt/re-image";

const { daemon, virsh, scratch, file, volumes, running, baseOf } = useRunningGuests();
const calls = (name) => (request) => request.type === "call" && request.procedure === procedures[name].number;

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

test.for(["domainDestroy", "volumeDelete", "domainStart"])(
  "a re-image that is killed at its %s is finished by the next run",
  async (call, t) => {
    const { stack, proxy, next, on, disk, guest } = await running(t);
    const plan = await stack.plan(() => disk.preview(on(next)));
    stack.bind(plan);
    const stopped = () => proxy.requests.some(calls("domainDestroy"));
    const kill =
      call === "domainStart" ? { fault: "reset", before: stack.kill } : { fault: "drop-reply", after: stack.kill };
    proxy.inject({ at: (request) => stopped() && calls(call)(request), ...kill });
    await expect(disk.up(on(next))).rejects.toThrow(Killed);
    expect(await virsh("domstate", guest.name)).toBe("shut off");
    await disk.up(on(next));
    expect([await virsh("domstate", guest.name), await baseOf(guest)]).toEqual(["running", next.outputs.path]);
  },
);

test("a guest whose two disks and seed change in one run is restarted once, when all are ready", async (t) => {
  const { stack, proxy, pool, volume, next, on, disk, guest, inputs } = await running(t);
  const scratch = { pool, size: "1MiB", rebuildTrigger: 1 };
  const [data, seed] = [await volume(scratch), stack.resource("libvirt:CloudInitDisk")];
  await seed.up({ pool, userData: "#cloud-config\n# old\n" });
  await guest.up({ ...inputs, disks: [...inputs.disks, { volume: data.id }], cloudInit: seed.id });
  proxy.reset();
  await stack.run(() =>
    Promise.all([
      disk.up(on(next)),
      data.up({ ...scratch, rebuildTrigger: 2 }),
      seed.up({ pool, userData: "#cloud-config\n# new\n" }),
    ]),
  );
  const order = (name) => proxy.requests.flatMap((request, index) => (calls(name)(request) ? index : []));
  expect([order("domainDestroy").length, order("domainStart").length]).toEqual([1, 1]);
  expect(order("domainStart")[0]).toBeGreaterThan(Math.max(...order("volumeCreate"), ...order("volumeUpload")));
  expect(await baseOf(guest)).toBe(next.outputs.path);
});
