// cloud-init goes by the first line of user data, and boots on without a word if it does not know that line.
import { isUtf8 } from "node:buffer";
import { gunzipSync } from "node:zlib";
import { type Bag, child, isBag } from "../core/runtime/values";
import { parseYaml } from "./yaml";

const MOST_UNPACKED_BYTES = 8 * 2 ** 20;

const HEADER = /^\s*(#!|#include|#cloud-config|#cloud-boothook|#part-handler|## template: jinja)/i;
const MIME = /^\s*(content-type|mime-version|from nobody)\b/i;
/** A comment, or the start of data for cloudbase-init or of a TOML file. */
const FOR_ANOTHER_PROGRAM = /^\s*([#<[]|rem cmd)/i;

/** The top-level keys of cloud-config that show what a mapping is meant to be. Ignition and Talos have none of them. */
const CLOUD_CONFIG_KEYS = new Set(
  `ansible apk_repos apt autoinstall bootcmd ca_certs ca-certs chef chpasswd device_aliases disable_root disk_setup
  final_message fqdn fs_setup groups growpart hostname keyboard landscape locale lxd manage_etc_hosts manage_resolv_conf
  mounts ntp package_reboot_if_required package_update package_upgrade packages password phone_home power_state
  prefer_fqdn_over_hostname preserve_hostname puppet resize_rootfs resolv_conf rh_subscription rsyslog runcmd salt_minion
  snap ssh_authorized_keys ssh_deletekeys ssh_genkeytypes ssh_import_id ssh_keys ssh_pwauth swap system_info timezone
  ubuntu_advantage ubuntu_pro user users wireguard write_files yum_repos zypper`.split(/\s+/),
);

export const isCloudConfig = (value: unknown) =>
  isBag(value) && Object.keys(value).some((key) => CLOUD_CONFIG_KEYS.has(key));

export const isGzip = (bytes: Buffer) => bytes[0] === 0x1f && bytes[1] === 0x8b;

const isForCloudInit = (text: string) => HEADER.test(text) || MIME.test(text);

/** The bytes of a Buffer, which Pulumi sends as `{"0": 35, "1": 99}`, and JSON as `{"type": "Buffer", "data": []}`. */
function bytesIn(value: Bag): Buffer | undefined {
  const list = value.type === "Buffer" && Array.isArray(value.data) ? value.data : value;
  const entries = Object.entries(list);
  const isBytes = entries.length > 0 && entries.every(([key, byte], at) => key === `${at}` && typeof byte === "number");
  return isBytes ? Buffer.from(Object.values(list) as number[]) : undefined;
}

function textOf(bytes: Buffer): string | undefined {
  try {
    const plain = isGzip(bytes) ? gunzipSync(bytes, { maxOutputLength: MOST_UNPACKED_BYTES }) : bytes;
    return isUtf8(plain) ? plain.toString() : undefined;
  } catch {
    return undefined;
  }
}

/** A short word is valid base64 too, so plain base64 counts only if it decodes to something that cloud-init reads. */
function fromBase64(text: string): string | undefined {
  if (!/^[A-Za-z\d+/=\s]+$/.test(text)) return undefined;
  const bytes = Buffer.from(text, "base64");
  const decoded = textOf(bytes);
  const mended = decoded === undefined ? undefined : mendText(decoded);
  return mended !== undefined && (isGzip(bytes) || isForCloudInit(mended)) ? mended : undefined;
}

function mendText(given: string): string {
  const text = given.replace(/^\uFEFF/, "");
  // A script, a template and a MIME message work only if their first line is the very first.
  if (HEADER.test(text)) return /^\s*#[!#]/.test(text) ? text.trimStart() : text;
  if (MIME.test(text)) return (/^mime-version:/im.test(text) ? "" : "MIME-Version: 1.0\n") + text.trimStart();
  return isCloudConfig(parseYaml(text).value) ? `#cloud-config\n${text}` : text;
}

/** User data or vendor data in the form that cloud-init reads. What is meant for another program stays as it is. */
export function mendUserData<Given extends string | Bag>(given: Given): Given | string {
  if (typeof given === "string") return fromBase64(given) ?? mendText(given);
  const bytes = bytesIn(given);
  const text = bytes && textOf(bytes);
  if (text !== undefined) return mendUserData(text);
  return isCloudConfig(given) ? `#cloud-config\n${JSON.stringify(given, null, 2)}\n` : given;
}

function cloudConfigFlaw(text: string): string | undefined {
  if (!/[\r\n]/.test(text.trim()) && /\\n|: /.test(text))
    return 'is all in one line, which cloud-init takes for a comment. Put a real line break after "#cloud-config"';
  const { value, flaw } = parseYaml(text);
  if (flaw) return `${flaw}, so cloud-init would ignore all of it`;
  if (value == null || /^\s*#cloud-config-/i.test(text)) return undefined;
  if (!isBag(value)) return 'is a cloud-config that is not a mapping. Write it as lines of "key: value"';
  return child(value.network, "version") === undefined
    ? undefined
    : "has a `network` section, which cloud-init ignores in user data. Move it to the input `network`";
}

/** One line may be a token that the image reads itself, and a mapping the config of Ignition or Talos. */
function mayBeForAnotherProgram(text: string): boolean {
  const comments = /^(?:\s*#.*$)*/m.exec(text)?.[0] ?? "";
  // A header that is misspelt, or that comes after another comment.
  if (/^\s*#(!|\s*cloud[-_ ]?(config|init)\s*$)/im.test(comments)) return false;
  if (!text.trim().includes("\n") || FOR_ANOTHER_PROGRAM.test(text)) return true;
  return isBag(parseYaml(text.split(/^---\s*$/m).find((document) => document.trim()) ?? "").value);
}

/** Why no machine can use what `mendUserData` returned. */
export function userDataFlaw(data: string | Bag): string | undefined {
  const binary = "is not UTF-8 text. Save it as UTF-8, and give gzipped data in base64";
  if (typeof data !== "string") return bytesIn(data) && binary;
  if (data.includes("\0")) return binary;
  if (/^\s*H4sI/.test(data)) return "is gzip in base64, but is damaged, or does not hold UTF-8 text of at most 8 MiB";
  if (/^\s*#cloud-config/i.test(data)) return cloudConfigFlaw(data);
  if (isForCloudInit(data)) return undefined;
  if (/^(https?:\/\/\S+|\S+\.(ya?ml|cfg|sh|ign|json|txt)|\.{0,2}\/\S+)$/.test(data.trim()))
    return 'is a path or a URL. Give the file\'s content, or put "#include" in a line before a URL';
  if (mayBeForAnotherProgram(data)) return undefined;
  return 'has no first line that cloud-init knows. Begin it with "#cloud-config" or "#!/bin/sh", or with a comment if another program reads it';
}

/** Whether what `mendUserData` returned is neither for cloud-init nor for Ignition. */
export function isForeign(data: string | Bag): boolean {
  if (typeof data !== "string") return Object.keys(data).length > 0 && !("ignition" in data);
  return data.trim() !== "" && !isForCloudInit(data) && !data.includes('"ignition"');
}
