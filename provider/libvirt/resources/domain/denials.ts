import { posix } from "node:path";
import type { Capabilities } from "../../client/capabilities";

const DENIED = /Permission denied|Operation not permitted/;

const quote = (word: string) => (/^[\w/.@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** Lines that say why a guest probably could not start, and what mends it. None of them turns protection off. */
export function explainStartFailure(
  reason: string,
  { securityModels }: Pick<Capabilities, "securityModels">,
): string[] {
  const again = "The domain stays defined; run `pulumi up` again afterwards.";
  const line = reason.split("\n").find((one) => DENIED.test(one) || one.includes("No such file")) ?? "";
  // QEMU repeats its whole option, which also holds the path, before it comes to the cause.
  const [, file] =
    /(?:[Cc]ould not (?:re)?open|Cannot access|load|open)[\w ]*?'(\/.*?)'(?=:| \(| of |$)/.exec(line) ?? [];

  if (/network .* is not active/.test(reason)) return [`Start the network with \`virsh net-start\`. ${again}`];
  if (/Failed to get .*lock/.test(reason)) return [`Another guest or program has one of its disks open. ${again}`];
  if (!file) return [];
  if (!DENIED.test(line)) {
    return [`The file ${file} does not exist on the libvirt host. Create it or correct the path. ${again}`];
  }

  const folder = posix.dirname(file);
  const user = /as uid:(\d+)/.exec(line)?.[1];
  const has = (model: string) => securityModels.includes(model);
  return [
    `QEMU's user${user ? ` (uid ${user})` : ""} may not open ${file}. The likely causes:`,
    `- It cannot enter a folder on the way, or read the file. \`namei -l ${quote(file)}\` shows which; allow it with \`setfacl -m u:${user ?? "QEMU_USER"}:x FOLDER\` or \`chmod o+x FOLDER\`, or move the pool under /var/lib/libvirt/images.`,
    has("apparmor") &&
      `- AppArmor refuses it, if \`journalctl -k | grep DENIED\` says so. Add \`"${folder}/**" rwk,\` to /etc/apparmor.d/local/abstractions/libvirt-qemu.`,
    has("selinux") &&
      `- SELinux refuses it, if \`ausearch -m avc\` says so. Label the folder: \`semanage fcontext -a -t virt_image_t ${quote(`${folder}(/.*)?`)}; restorecon -R ${quote(folder)}\`.`,
    !has("apparmor") &&
      !has("selinux") &&
      "- libvirt uses neither AppArmor nor SELinux on this host, so they are not the cause.",
    again,
  ].filter((one) => one !== false);
}
