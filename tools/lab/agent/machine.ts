// What an emulated machine itself shows, on its serial port and its disks. Neither Ironic nor the provider is asked.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { run, start, until } from "../process";
import { AGENT_SAYS, DEBIAN_SAYS } from "./images";
import type { RealLab } from "./lab";

const BOOT_TIMEOUT = 20 * 60_000;

/** At each boot it prints a line with `greeting` and the marker, a random value that the first boot writes to the disk. */
export const markerUserData = (greeting: string) => `#cloud-config
bootcmd:
  - test -f /marker || cat /proc/sys/kernel/random/uuid >/marker
  - sync
  - echo "user data says ${greeting}, marker $(cat /marker)"
`;

export type Machine = ReturnType<typeof watchMachine>;

export function watchMachine({ libvirt }: RealLab, name: string) {
  const consoleLog = join(libvirt.scratch, `${name}-console.log`);
  const poolPath = join(libvirt.scratch, `${name}-disks`);
  const serial = () => (existsSync(consoleLog) ? readFileSync(consoleLog, "utf8") : "");
  const count = (words: string) => serial().split(words).length - 1;

  /** Waits for the `nth` time that the machine prints `words`. */
  const says = (words: string, nth = 1) =>
    until(`${name} to print "${words}"`, () => count(words) >= nth, BOOT_TIMEOUT).catch((error) => {
      throw new Error(`${error.message}. Its console ends:\n${serial().slice(-3000)}`);
    });

  /** Waits for the deployed system's `nth` boot to finish. Returns what `markerUserData` printed in it. */
  async function system(nth = 1) {
    await says(DEBIAN_SAYS.ready, nth);
    const boot = serial().split(DEBIAN_SAYS.ready)[nth - 1]!.split(DEBIAN_SAYS.booted).at(-1) ?? "";
    const [, greeting, marker] = /user data says (.*), marker ([\da-f-]{36})/.exec(boot) ?? [];
    if (!marker) throw new Error(`${name} booted without running its user data:\n${boot.slice(-3000)}`);
    return { greeting, marker, root: /from (\S+)/.exec(boot)?.[1] };
  }

  /** Whether `text` is anywhere on a disk, in a file or not. */
  async function diskHolds(text: string, volume = `${name}.qcow2`) {
    const raw = join(libvirt.scratch, `${volume}.raw`);
    await run("qemu-img", ["convert", "--force-share", "-O", "raw", join(poolPath, volume), raw]);
    const { code, output } = await start("grep", ["--quiet", "--fixed-strings", "--", text, raw]).done;
    rmSync(raw);
    if (code !== 0 && code !== 1) throw new Error(`Cannot search ${volume}: ${output}`);
    return code === 0;
  }

  return {
    name,
    consoleLog,
    poolPath,
    serial,
    count,
    says,
    system,
    diskHolds,
    agentBoots: () => count(AGENT_SAYS.booted),
  };
}
