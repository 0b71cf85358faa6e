// A newer libvirt than the machine's: Debian 13's, in a root of its own.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ensureDebianPackages, ensureMade } from "./install";
import { CACHE } from "./paths";
import { run } from "./process";

const PACKAGES = [
  ...["libvirt-daemon", "libvirt-daemon-driver-qemu", "libvirt-daemon-driver-network"],
  ...["libvirt-daemon-driver-storage", "libvirt-daemon-driver-secret", "libvirt-clients"],
  ...["libvirt-daemon-driver-storage-logical", "libvirt-daemon-driver-storage-zfs"],
  ...["qemu-system-x86", "qemu-utils", "ipxe-qemu", "ovmf", "virtiofsd", "passt", "swtpm", "swtpm-tools"],
  ...["qemu-system-arm", "qemu-efi-aarch64", "dnsmasq-base", "iptables", "iproute2"],
];

/** Returns the root's path. Making it takes root, and some minutes. */
export function ensureDebian13Root(): Promise<string> {
  const root = join(CACHE, "debian-13");
  return ensureMade(root, PACKAGES.join(" "), async () => {
    // In a mount namespace, so that a run which is cut short leaves nothing mounted under the root.
    const apart = (...command: string[]) => run("nice", ["unshare", "--mount", ...command]);
    if (!existsSync(`${root}.version`)) {
      await ensureDebianPackages(["debootstrap"]);
      rmSync(root, { recursive: true, force: true });
      await apart("debootstrap", "--variant=minbase", "trixie", root);
    }
    const install = `apt-get update && apt-get install --yes --no-install-recommends ${PACKAGES.join(" ")}`;
    const script = 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"';
    await apart("sh", "-c", script, root, "env", "DEBIAN_FRONTEND=noninteractive", "sh", "-c", install);
  });
}

/** Put before a command to give it the root's programs and libraries. All other paths stay the machine's. */
export function inRoot(root: string): string[] {
  const script =
    'for path in etc/ld.so.cache etc/alternatives usr; do mount --bind "$0/$path" "/$path"; done; exec "$@"';
  return ["unshare", "--mount", "--propagation", "slave", "sh", "-ec", script, root];
}
