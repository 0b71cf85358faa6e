// Emulated machines that no program declares, as in a new rack, and a real site on their network.
import { randomUUID } from "node:crypto";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AGENT_FILES, renderConfig } from "../../../provider/site/ironic-config";
import { run } from "../process";
import type { Project } from "../project";
import { guardSite, withSiteInstaller } from "../site";
import { KERNEL_PARAMETERS } from "./config";
import { ensureAgentImages } from "./images";
import type { RealLab } from "./lab";
import { watchMachine } from "./machine";
import { GATEWAY, NETWORK } from "./network";

export interface RackDisk {
  gib: number;
  bus?: "virtio" | "scsi";
  serial: string;
  wwn?: string;
}

// The emulator reports a BIOS machine's boot mode only if it has a loader.
const OS = {
  bios: '<os><type machine="q35">hvm</type><loader type="rom">/usr/share/seabios/bios-256k.bin</loader></os>',
  uefi: `<os firmware="efi"><type machine="q35">hvm</type>
    <firmware><feature enabled="no" name="secure-boot"/></firmware></os>`,
};

/** An emulated machine that is switched off, with empty raw disks and two NICs, of which only the second has a cable. */
export async function rackMachine(lab: RealLab, name: string, bootMode: keyof typeof OS, disks: RackDisk[]) {
  const { libvirt } = lab;
  const machine = watchMachine(lab, name);
  const uuid = randomUUID();
  const files = disks.map(({ serial }) => join(libvirt.scratch, `${serial}.raw`));
  for (const [index, { gib }] of disks.entries()) await run("truncate", [`--size=${gib}G`, files[index]!]);
  const diskXml = disks.map(({ bus = "virtio", serial, wwn }, index) => {
    const target = `<target dev="${bus === "scsi" ? "sd" : "vd"}${"abcd"[index]}" bus="${bus}"/>`;
    const identifiers = `<serial>${serial}</serial>${wwn ? `<wwn>${wwn}</wwn>` : ""}`;
    return `<disk type="file"><driver name="qemu" type="raw"/><source file="${files[index]}"/>${target}${identifiers}</disk>`;
  });
  const nicXml = ["down", "up"].map(
    (state) =>
      `<interface type="network"><source network="${NETWORK}"/><model type="virtio"/><link state="${state}"/></interface>`,
  );
  const definition = join(libvirt.scratch, `${name}.xml`);
  writeFileSync(
    definition,
    `<domain type="qemu"><name>${name}</name><uuid>${uuid}</uuid><memory unit="GiB">1</memory>${OS[bootMode]}
      <features><acpi/></features><cpu mode="maximum"/>
      <devices>${diskXml.join("")}${nicXml.join("")}<controller type="scsi" model="virtio-scsi"/>
        <serial type="pty"><log file="${machine.consoleLog}" append="on"/></serial>
        <rng model="virtio"><backend model="random">/dev/urandom</backend></rng>
      </devices></domain>`,
  );
  await libvirt.virsh("define", definition);
  return { ...machine, uuid, files, bmc: lab.redfish.address(uuid, "redfish-virtualmedia") };
}

/** Readies `project` for a site at the lab's gateway. `cli` is the path of the `pulumi-baremetal` to run. */
export async function rackSite(lab: RealLab, project: Project, cli: string) {
  const [folder, agent] = [join(project.dir, "..", "site"), join(project.dir, "..", "agent")];
  for (const path of [folder, agent]) mkdirSync(path);
  // With no ESP beside them, the site makes its own.
  for (const name of [AGENT_FILES.kernel, AGENT_FILES.initramfs]) {
    symlinkSync(join(await ensureAgentImages(), name), join(agent, name));
  }
  writeFileSync(join(folder, "local.conf"), renderConfig([{ redfish: { kernel_append_params: KERNEL_PARAMETERS } }]));
  project.env.IRONIC_ENDPOINT = undefined;
  const options = { cwd: project.dir, env: await withSiteInstaller(project.env) };
  const site = (...args: string[]) => run("env", [...lab.enter, cli, "site", ...args, "--dir", folder], options);
  const up = () => site("up", "--address", GATEWAY, "--agent", agent, "--stack", project.stack);
  return { folder, site, up, kill: guardSite(folder) };
}
