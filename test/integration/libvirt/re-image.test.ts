// Rebuilding the disk of a running guest.
import { expect, test } from "vitest";
import { UNKNOWN } from "../../../provider/core/runtime/values";
import { harmsOf } from "./guests";
import { useRunningGuests } from "./re-image";
import { BARE } from "./support";

const { virsh, stack, running, baseOf } = useRunningGuests();
const bootOf = async ({ name }) => Number(await virsh("domid", name));

test("a new base re-images a running guest in one run, under a plan that lists both harms", async (t) => {
  const { stack, old, next, on, disk, guest, inputs } = await running(t);
  const plan = await stack.plan(() => disk.preview(on(next)));
  expect(harmsOf(plan)).toEqual(["erase: rebuild", "interrupt: reboot"]);
  const boot = await bootOf(guest);
  stack.bind(plan.slice(0, 1));
  await expect(disk.up(on(next))).rejects.toThrow(`Refused to reboot domain ${guest.name}`);
  expect(await bootOf(guest)).toBe(boot);

  stack.bind(plan);
  await disk.up(on(next));
  expect(await baseOf(guest)).toBe(next.outputs.path);
  await guest.refresh();
  expect([await guest.diff(inputs), guest.outputs.pendingRestart]).toEqual([[], false]);
  stack.bind(undefined);
  await old.destroy();
});

test("a base that is not known yet lists both harms as possible", async (t) => {
  const { stack, next, on, disk } = await running(t);
  const plan = await stack.plan(() => disk.preview(on({ id: UNKNOWN })));
  expect(plan).toMatchObject([
    { action: "rebuild", certain: false },
    { action: "reboot", certain: false },
  ]);
  stack.bind(plan);
  await disk.up(on(next));
});

test("a guest is not stopped without restartOnChange, by another stack, or for a base that is not usable", async (t) => {
  const { pool, next, on, disk, guest, inputs } = await running(t, BARE);
  const boot = await bootOf(guest);
  await expect(disk.preview(on(next))).rejects.toThrow(/running domain .* restartOnChange/);
  await expect(disk.up(on(next))).rejects.toThrow("running domain");
  expect(await disk.preview(on({ id: UNKNOWN }))).toContain("will fail to rebuild");
  await guest.up({ ...inputs, restartOnChange: true });
  await expect(disk.up(on({ id: `${pool}/absent` }))).rejects.toThrow("no volume");
  await stack()
    .resource("libvirt:Domain", guest.name)
    .up({ ...inputs, restartOnChange: true, adopt: "always" });
  await expect(disk.up(on(next))).rejects.toThrow("running domain");
  expect(await bootOf(guest)).toBe(boot);
});

test("a guest that was shut off stays so", async (t) => {
  const { next, on, disk, guest } = await running(t);
  await virsh("destroy", guest.name);
  await disk.up(on(next));
  expect(await virsh("domstate", guest.name)).toBe("shut off");
});
