// A Linux guest of a few megabytes, made of Debian's kernel and busybox, that boots in seconds under emulation.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { digest, ensureDebianPackages, ensureMade } from "./install";
import { CACHE } from "./paths";
import { run, tempFolder } from "./process";

/** What it prints on its serial port. */
export const GUEST_SAYS = {
  booted: "baremetal-lab-guest: booted",
  seeded: "baremetal-lab-guest: read its seed",
  leased: "baremetal-lab-guest: leased",
  ready: "baremetal-lab-guest: ready",
  shuttingDown: "baremetal-lab-guest: shutting down",
};

// Self-tests and mitigations take most of the boot time under emulation.
const CMDLINE = "console=ttyS0 quiet panic=0 mitigations=off cryptomgr.notests no_timer_check scsi_mod.scan=sync";
const MODULES =
  "evdev button virtio_pci virtio_blk virtio_scsi virtio_net virtio_console virtio_balloon sr_mod isofs ahci ata_piix";
const INIT = join(__dirname, "guest-init.sh");
const LEASE_SCRIPT = `#!/bin/sh\n[ "$1" = bound ] && ip address add "$ip/$mask" dev "$interface" && echo "${GUEST_SAYS.leased} $ip"\n`;

export interface Guest {
  /**
   * For direct boot. Words that may be added to `cmdline`: `lab_deaf=1` ignores the power button,
   * `lab_address=CIDR` takes the place of DHCP, and `lab_agent_delay=SECONDS` starts QEMU's guest agent.
   */
  kernel: string;
  initrd: string;
  cmdline: string;
  /** A qcow2 image for BIOS. It prints its cloud-init seed, runs user data that is a script, and takes a lease. */
  disk: string;
  /** The same as a CD image, for BIOS. */
  iso: string;
}

/** Builds the guest on first use. It needs 256 MiB of memory. */
export async function ensureGuest(): Promise<Guest> {
  const folder = join(CACHE, "guest");
  const version = digest(readFileSync(__filename, "utf8") + readFileSync(INIT, "utf8"));
  await ensureMade(folder, version, async () => {
    await ensureDebianPackages([
      "busybox-static",
      "cpio",
      "kmod",
      "isolinux",
      "syslinux-common",
      "xorriso",
      "qemu-utils",
      "qemu-system-x86",
    ]);
    const work = tempFolder("guest");
    try {
      rmSync(folder, { recursive: true, force: true });
      mkdirSync(folder);
      await build(work.path, folder);
    } finally {
      work.remove();
    }
  });
  const file = (name: string) => join(folder, name);
  return {
    kernel: file("vmlinuz"),
    initrd: file("initrd"),
    cmdline: CMDLINE,
    disk: file("disk.qcow2"),
    iso: file("guest.iso"),
  };
}

/** Unpacks the packages without installing them: this machine needs neither another kernel nor an agent. */
async function unpackPackages(work: string): Promise<string> {
  const root = join(work, "packages");
  const download = async () => {
    const [kernel = "linux-image-amd64"] =
      /linux-image-\d\S+/.exec(await run("apt-cache", ["depends", "linux-image-amd64"])) ?? [];
    await run("apt-get", ["download", kernel, "qemu-guest-agent"], { cwd: work });
  };
  // The package lists may be missing or old.
  await download().catch(() => run("apt-get", ["update"]).then(download));
  for (const name of readdirSync(work).filter((file) => file.endsWith(".deb"))) {
    await run("dpkg-deb", ["--extract", join(work, name), root]);
  }
  return root;
}

async function build(work: string, out: string): Promise<void> {
  const packages = await unpackPackages(work);
  const [release = ""] = readdirSync(join(packages, "lib/modules"));
  const root = join(work, "root");
  const copy = (from: string, to: string) => cpSync(from, join(root, to), { dereference: true });
  const pack = (file: string) =>
    run("sh", ["-c", 'find . | cpio --quiet -o -H newc -R 0:0 >"$1"', "sh", file], { cwd: root });

  for (const name of ["proc", "sys", "dev", "seed"]) mkdirSync(join(root, name), { recursive: true });
  copy("/bin/busybox", "bin/busybox");
  writeFileSync(join(root, "init"), readFileSync(INIT), { mode: 0o755 });
  writeFileSync(join(root, "lease"), LEASE_SCRIPT, { mode: 0o755 });
  await run("depmod", ["--basedir", packages, release]);
  const needed = await run("modprobe", [
    "--dirname",
    packages,
    "--set-version",
    release,
    "--show-depends",
    "--all",
    ...MODULES.split(" "),
  ]);
  const modules = [...new Set(needed.match(/(?<=^insmod )\S+/gm))];
  for (const module of modules) copy(module, join("modules", basename(module)));
  writeFileSync(join(root, "modules/order"), modules.map((module) => `${basename(module)}\n`).join(""));

  const cd = join(work, "cd");
  cpSync(join(packages, `boot/vmlinuz-${release}`), join(out, "vmlinuz"));
  for (const file of [
    join(out, "vmlinuz"),
    "/usr/lib/ISOLINUX/isolinux.bin",
    "/usr/lib/syslinux/modules/bios/ldlinux.c32",
  ]) {
    cpSync(file, join(cd, basename(file)));
  }
  await pack(join(cd, "initrd"));
  writeFileSync(join(cd, "isolinux.cfg"), `default /vmlinuz initrd=/initrd ${CMDLINE}\n`);
  // With a master boot record as well, the one image boots from a CD and from a disk.
  await run("xorriso", [
    ...["-as", "mkisofs", "-quiet", "-V", "LAB_GUEST", "-o", join(out, "guest.iso")],
    ...["-b", "isolinux.bin", "-no-emul-boot", "-boot-load-size", "4", "-boot-info-table"],
    ...["-isohybrid-mbr", "/usr/lib/ISOLINUX/isohdpfx.bin", cd],
  ]);
  await run("qemu-img", ["convert", "-f", "raw", "-O", "qcow2", join(out, "guest.iso"), join(out, "disk.qcow2")]);

  // The agent's libraries are QEMU's too. They stay out of the disk, which the BIOS is slow to read.
  const agent = join(packages, "usr/sbin/qemu-ga");
  copy(agent, "bin/qemu-ga");
  for (const library of (await run("ldd", [agent])).match(/\/\S+(?= \()/g) ?? []) copy(library, library);
  await pack(join(out, "initrd"));
}
