// No package registry has the agent's ramdisk or a cloud image, so both are built from Debian and PyPI packages.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { digest, ensureDebianPackages, ensureMade, ensureUv, say } from "../install";
import { CACHE } from "../paths";
import { type Env, run } from "../process";

/** What the Debian guest prints on its serial port. cloud-init's output and that of user data come between the first two. */
export const DEBIAN_SAYS = {
  booted: "baremetal-lab-debian: booted",
  ready: "baremetal-lab-debian: ready",
  shuttingDown: "baremetal-lab-debian: shutting down",
};

/** What the agent's ramdisk prints on its serial port. */
export const AGENT_SAYS = {
  booted: "baremetal-lab-agent: ramdisk up",
  rescueReady: "baremetal-lab-agent: rescue login ready",
};

const BUILD_TOOLS = [
  ...["cpio", "kmod", "zstd", "gdisk", "e2fsprogs", "dosfstools", "mtools", "qemu-utils", "python3"],
  ...["grub-common", "grub-pc-bin", "grub-efi-amd64-bin"],
];

/** Builds into a folder named for the scripts, so that a build never changes the image under a running guest. */
function ensureBuilt(name: string, env: Env = {}): Promise<string> {
  const script = `build-${name}.sh`;
  const sources = [script, `${name}-init.sh`, "rootfs.sh", "lease.sh"];
  const version = digest(sources.map((file) => readFileSync(join(__dirname, file), "utf8")).join());
  const folder = join(CACHE, "images", `${name}-${version}`);
  return ensureMade(folder, version, async () => {
    if (process.getuid?.() !== 0) throw new Error(`Building the ${name} image uses chroot, so it has to run as root.`);
    await ensureDebianPackages(BUILD_TOOLS);
    say(`building the ${name} image from packages, once; this takes a minute or two`);
    const build = () => run("bash", [join(__dirname, script), folder, join(CACHE, "images", `${name}-debs`)], { env });
    // The package lists may be missing or old.
    await run("apt-get", ["--print-uris", "download", "cloud-init"]).catch(() => run("apt-get", ["update"]));
    await build();
  });
}

/**
 * The path of a qcow2 image of Debian with cloud-init, for BIOS and UEFI. It needs 512 MiB of memory. It reads a NoCloud
 * seed or a config drive, never a metadata service; applies its network configuration with ifupdown; runs scripts,
 * `bootcmd`, `write_files`, `mounts` and `runcmd`; has 9p, virtiofs and QEMU's guest agent; and obeys the power button.
 */
export const ensureDebianImage = async () => join(await ensureBuilt("guest"), "guest.qcow2");

/** The folder that holds ironic-python-agent's `agent.kernel`, `agent.initrd` and `agent.esp`. */
export const ensureAgentImages = async () => ensureBuilt("ramdisk", { UV: await ensureUv() });
