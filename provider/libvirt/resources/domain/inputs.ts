import { z } from "zod";
import type { Values } from "../../../core/resource/contract";
import { checkProbe, readinessFields } from "../../../core/resource/readiness";
import { ProviderError } from "../../../core/runtime/errors";
import type { Action } from "../../../core/schema/actions";
import type { HarmRule } from "../../../core/schema/fields";
import { flagged, object, optional, parsedBy, type Rule, required } from "../../../core/schema/fields";
import { parseMac } from "../../../core/schema/mac";
import { duration, formatSize, parseSize, size } from "../../../core/schema/units";
import { fragmentOf } from "../../client/extra-xml";
import { harmfulInputs, hostPath, imageReference, line, objectName } from "../../client/fields";
import {
  asCpu,
  asGraphics,
  count,
  cpu,
  disk,
  filesystem,
  graphics,
  hostDevice,
  hostDeviceId,
  referenceOf,
} from "./device-inputs";
import { networkInterface } from "./interface-inputs";

const MIB = 2 ** 20;

// QEMU rounds up to this anyway.
const memory = flagged(size, {
  canonical: (value) =>
    formatSize(parseSize(value) < 4 * MIB ? parseSize(value) : Math.ceil(parseSize(value) / MIB) * MIB),
});

export const isInline = (ignition: string) => ignition.trimStart().startsWith("{");

function checkIgnition(text: string): void {
  if (!isInline(text)) {
    if (!imageReference.safeParse(text).success) {
      throw new ProviderError("must be JSON, a volume's id or a path on the host");
    }
    return;
  }
  try {
    JSON.parse(text);
  } catch {
    // The parser's own message would quote the secret.
    throw new ProviderError("is not valid JSON");
  }
}

const REBOOTS: HarmRule = { may: ["reboot"], when: { policy: "restartOnChange", allows: true } };
const RESETS_NVRAM: HarmRule = { may: ["reset the firmware of"], when: { policy: "resetNvram", allows: true } };

/** For an input whose edit is applied to the running guest at once, though that may take something from it. */
const takes = (action: Action): HarmRule[] => [{ may: [action], when: "always" }, REBOOTS];

export const readyWhen = object(
  "ReadyWhen",
  {
    cloudInit: optional(
      z.boolean(),
      "Whether to wait until cloud-init is done, and to fail with its error. The guest needs `qemu-guest-agent`.",
    ),
    ...readinessFields("the guest's first address", "the guest has started and has its `waitForIp` addresses"),
  },
  (given, complain) => {
    const probes = given.tcpPort !== undefined || given.url !== undefined;
    if (probes) checkProbe(given, complain);
    else if (!given.cloudInit) complain([], "needs cloudInit: true, tcpPort or url");
    else if (given.host) complain("host", "goes with tcpPort");
  },
);

export type GuestReadyWhen = z.output<typeof readyWhen>;

export const domainInputs = {
  name: required(objectName, "The domain's name."),
  memory: optional(memory, 'Its memory, such as "2GiB". A new domain gets 1 GiB.', { harm: takes("take memory from") }),
  maxMemory: optional(memory, "How far `memory` can grow without a restart. Defaults to `memory`.", {
    harm: takes("take memory from"),
  }),
  vcpus: optional(count, "Its virtual CPUs. A new domain gets one.", { harm: takes("take vCPUs from") }),
  maxVcpus: optional(count, "How far `vcpus` can grow without a restart. Defaults to `vcpus`.", {
    harm: takes("take vCPUs from"),
  }),
  cpu: optional(
    z.union([line, cpu]),
    'A mode such as "host-model", a model\'s name, or both with a topology. Under KVM a new domain gets "host-passthrough"; emulated, "maximum" on x86 and "cortex-a57" on aarch64.',
    { canonical: asCpu, harm: [REBOOTS] },
  ),
  type: optional(
    z.enum(["kvm", "qemu"]),
    'A new domain uses "kvm" where the host has it, and otherwise "qemu", which emulates.',
    { harm: [REBOOTS] },
  ),
  arch: optional(line, "The guest's architecture. Defaults to the host's."),
  machine: optional(line, 'The machine type. A new domain gets "q35" on x86 and "virt" on ARM and RISC-V.', {
    harm: [REBOOTS],
  }),
  firmware: optional(
    z.enum(["bios", "uefi", "efi"]),
    'How it boots: "bios" or "uefi" (also spelt "efi"). A new aarch64 domain with no `kernel` gets "uefi".',
    { canonical: (name) => (name === "efi" ? "uefi" : name), harm: [REBOOTS, RESETS_NVRAM] },
  ),
  secureBoot: optional(
    z.boolean(),
    "Whether UEFI enforces secure boot, with the distribution's keys. It implies UEFI.",
    { default: false, harm: [REBOOTS, RESETS_NVRAM] },
  ),
  resetNvram: optional(
    z.boolean(),
    "Lets a change of `secureBoot` discard the guest's UEFI variables, which hold its keys and boot entries.",
    { local: true, default: false },
  ),
  tpm: optional(z.boolean(), "Whether it has an emulated TPM 2.0, which needs swtpm on the host.", {
    default: false,
    harm: [REBOOTS],
  }),
  disks: optional(z.array(disk), "Its disks; the first boots. Disks that others attach are left alone.", {
    key: referenceOf,
    harm: takes("detach the disk {} from"),
  }),
  cdroms: optional(z.array(disk), "Its CD-ROMs.", { key: referenceOf, harm: takes("eject the CD-ROM {} of") }),
  cloudInit: optional(imageReference, "The id of a `CloudInitDisk`, to attach as a CD-ROM.", {
    harm: takes("eject the CD-ROM {} of"),
  }),
  ignition: optional(
    parsedBy(checkIgnition),
    "The id or path of a volume that holds an Ignition config. The JSON itself is accepted only for a domain that has it already, since it would be on QEMU's command line.",
    { secret: true, canonical: (text) => (isInline(text) ? JSON.stringify(JSON.parse(text)) : text), harm: [REBOOTS] },
  ),
  bootOrder: optional(
    z
      .array(flagged(z.enum(["hd", "disk", "cdrom", "network"]), { canonical: (one) => (one === "disk" ? "hd" : one) }))
      .min(1),
    'What to boot from, in order: "hd" (also spelt "disk"), "cdrom", "network". A new domain tries its disk, then its `cdroms`.',
    { harm: [REBOOTS] },
  ),
  kernel: optional(imageReference, "A kernel to boot directly: a path on the libvirt host, or a volume's id.", {
    harm: [REBOOTS],
  }),
  initrd: optional(imageReference, "The initial RAM disk for `kernel`.", { harm: [REBOOTS] }),
  cmdline: optional(line, "The command line for `kernel`.", { harm: [REBOOTS] }),
  interfaces: optional(z.array(networkInterface), "Its network interfaces. Those that others attach are left alone.", {
    harm: takes("disconnect the interface {} of"),
  }),
  filesystems: optional(z.array(filesystem), "Folders of the host to share with it.", {
    key: ({ target }) => target,
    harm: [REBOOTS],
  }),
  hostDevices: optional(z.array(hostDevice), "Devices of the host to pass through to it.", {
    key: hostDeviceId,
    harm: [REBOOTS],
  }),
  console: optional(
    z.union([
      z.boolean(),
      object("Console", { logFile: required(hostPath, "A file on the libvirt host that gets all output.") }),
    ]),
    "Whether it has a serial console for `virsh console`, and where that is logged. A new domain has one.",
    { harm: [REBOOTS] },
  ),
  graphics: optional(
    z.union([graphics.shape.type, graphics]),
    'A display: "vnc", "spice" or "none", or one with its address. A new domain has none.',
    { canonical: asGraphics, harm: [REBOOTS] },
  ),
  extraXml: optional(
    fragmentOf("domain"),
    "XML to merge into the definition, such as `<watchdog model='i6300esb'/>`.",
    { harm: [REBOOTS] },
  ),
  autostart: optional(z.boolean(), "Whether it starts with the host.", { default: false }),
  running: optional(
    z.boolean(),
    "Whether it runs. If unset, a domain that the stack created is kept running, and any other is left as it is.",
    {
      harm: [
        { may: ["shut down"], when: "always", drift: true },
        // For a guest that has crashed.
        { may: ["reboot"], when: "always", drift: "always" },
      ],
    },
  ),
  readyWhen: optional(
    readyWhen,
    "When the guest counts as up. A create, an update and a re-image of a running guest wait for that, and so do dependants.",
    { local: true },
  ),
  restartOnChange: optional(z.boolean(), "Whether to restart the guest for an edit that cannot be applied live.", {
    local: true,
    default: false,
  }),
  shutdownTimeout: optional(
    duration,
    "How long a guest gets to shut down before it is powered off, also when it is deleted.",
    {
      local: true,
      default: "60s",
    },
  ),
  managedByBmc: optional(
    z.boolean(),
    "Leaves power, boot order and CD-ROMs to a virtual BMC. The domain is created shut off; `running`, `bootOrder` and `cdroms` count only then.",
    { local: true, default: false },
  ),
};

export const SIZE_INPUTS = { memory: ["memory", "maxMemory"], vcpus: ["vcpus", "maxVcpus"] };
export const DEVICE_INPUTS = { disks: ["disks", "cdroms", "cloudInit"], interfaces: ["interfaces"] };

/** The inputs whose edit may need a restart. */
export const RESTART_INPUTS = harmfulInputs(domainInputs).filter((input) => input !== "running");

/** The inputs whose edit always needs a restart. */
export const SETTINGS = RESTART_INPUTS.filter(
  (input) =>
    !Object.values({ ...SIZE_INPUTS, ...DEVICE_INPUTS })
      .flat()
      .includes(input),
);

export type DomainInputs = Values<typeof domainInputs>;

export const checkDomain: Rule<typeof domainInputs> = (inputs, complain) => {
  const { memory, maxMemory, vcpus = 1, maxVcpus } = inputs;
  if (memory && parseSize(memory) < 4 * MIB) complain("memory", 'is less than 4 MiB; give a unit, as in "512MiB"');
  if (maxMemory && parseSize(maxMemory) < parseSize(memory ?? 4 * MIB)) complain("maxMemory", "is less than memory");
  if (maxVcpus && maxVcpus < vcpus) complain("maxVcpus", "is less than vcpus");
  const { sockets, cores, threads } = asCpu(inputs.cpu ?? {});
  const product = (sockets ?? 1) * (cores ?? 1) * (threads ?? 1);
  if ((sockets ?? cores ?? threads) && product !== (maxVcpus ?? vcpus)) {
    complain("cpu", `has a topology of ${product} vCPUs, but the domain has ${maxVcpus ?? vcpus}`);
  }
  if (inputs.secureBoot && inputs.firmware === "bios") complain("secureBoot", 'needs firmware "uefi"');
  if (inputs.restartOnChange && inputs.managedByBmc) {
    complain("restartOnChange", "cannot be set when a BMC controls power");
  }
  if (inputs.readyWhen && inputs.managedByBmc) complain("readyWhen", "cannot be set when a BMC controls power");
  for (const key of ["initrd", "cmdline"] as const) if (inputs[key] && !inputs.kernel) complain(key, "needs a kernel");

  const once = (list: string, values: (string | undefined)[] = [], ...field: string[]) =>
    values.forEach((value, index) => {
      if (value && values.indexOf(value) < index) complain([list, index, ...field], "is listed twice");
    });
  once("disks", inputs.disks?.map(referenceOf));
  once("cdroms", inputs.cdroms?.map(referenceOf));
  once(
    "filesystems",
    inputs.filesystems?.map(({ target }) => target),
    "target",
  );
  once("hostDevices", inputs.hostDevices?.map(hostDeviceId));
  once(
    "interfaces",
    inputs.interfaces?.map(({ mac }) => mac && parseMac(mac)),
    "mac",
  );
  once(
    "interfaces",
    inputs.interfaces?.map(({ ip, network }) => ip && `${network} ${ip}`),
    "ip",
  );
  for (const [index, { bus }] of (inputs.cdroms ?? []).entries()) {
    if (bus === "virtio") complain(["cdroms", index, "bus"], 'cannot be "virtio" for a CD-ROM');
  }
};
