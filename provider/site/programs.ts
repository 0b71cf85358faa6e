// The programs and files that a site takes from the host's own packages.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { ProviderError } from "../core/runtime/errors";
import type { Environment } from "../core/runtime/session";

export interface RunOptions {
  /** Added to this process's environment. */
  env?: Environment;
  cwd?: string;
  input?: string;
}

/** Returns what the program prints, and throws with the end of its complaint if it fails. */
export function run(program: string, args: string[], { env, cwd, input }: RunOptions = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 26 };
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const complaint = (stdout + stderr).trim().slice(-2000) || error.message;
      reject(new ProviderError(`${basename(program)} failed:\n${complaint}`));
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

const firstThere = (...paths: string[]) => paths.find((path) => existsSync(path));

export const onPath = (program: string) =>
  firstThere(...(process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, program)));

export const isolinux = () => firstThere("/usr/lib/ISOLINUX/isolinux.bin", "/usr/share/syslinux/isolinux.bin");
export const grubMkimage = () => onPath("grub-mkimage") ?? onPath("grub2-mkimage");

interface Need {
  what: string;
  isThere(): unknown;
  /** The package that has it. */
  "apt-get": string;
  dnf: string;
}

const need = (what: string, apt: string, dnf: string, isThere: Need["isThere"] = () => onPath(what)): Need => ({
  what,
  isThere,
  "apt-get": apt,
  dnf,
});

const ldlinux = () => firstThere("/usr/lib/syslinux/modules/bios/ldlinux.c32", "/usr/share/syslinux/ldlinux.c32");
const hasVenv = () => run("python3", ["-I", "-c", "import ensurepip; print(1)"]).catch(() => false);

const NEEDS = {
  running: [
    need("mkisofs", "genisoimage", "xorriso"),
    need("qemu-img", "qemu-utils", "qemu-img"),
    need("isolinux.bin", "isolinux", "syslinux", isolinux),
    need("ldlinux.c32", "syslinux-common", "syslinux", ldlinux),
  ],
  installing: [need("uv or Python's venv", "python3-venv", "python3", () => onPath("uv") ?? hasVenv())],
  makingEsp: [
    need("grub-mkimage", "grub-common", "grub2-tools", grubMkimage),
    need("GRUB for UEFI", "grub-efi-amd64-bin", "grub2-efi-x64-modules", () => existsSync("/usr/lib/grub/x86_64-efi")),
    need("mformat", "mtools", "mtools"),
  ],
};

export type Purpose = keyof typeof NEEDS;

export const debianPackagesFor = (...purposes: Purpose[]) =>
  purposes.flatMap((purpose) => NEEDS[purpose]).map((one) => one["apt-get"]);

/** Fails with the one command that installs all that is missing. */
export async function requirePrograms(purposes: Purpose[]): Promise<void> {
  const missing: Need[] = [];
  for (const one of purposes.flatMap((purpose) => NEEDS[purpose])) if (!(await one.isThere())) missing.push(one);
  if (missing.length === 0) return;
  const manager = onPath("dnf") && !onPath("apt-get") ? "dnf" : "apt-get";
  const packages = [...new Set(missing.map((one) => one[manager]))];
  throw new ProviderError(
    `This host lacks ${missing.map(({ what }) => what).join(", ")}. Run this, and then \`site up\` again:\n\n  sudo ${manager} install ${packages.join(" ")}\n`,
  );
}
