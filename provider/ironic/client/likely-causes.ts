// What can hold a machine up, what to check for each, and which of these an error of Ironic's points to.
import { flatten } from "../../core/runtime/text";
import { bootModeOf, parseCapabilities } from "./capabilities";
import { labelOf, type Node } from "./types";

const CAUSES = {
  "still-booting": ["the machine is still booting", "Wait: a server can take ten minutes to start the agent."],
  "no-address": [
    "the machine got no IP address",
    "Look for its MAC in the DHCP server's log, and check its cable and VLAN. With no DHCP, give the Node networkData.",
  ],
  "wrong-address": [
    "the address in the node's networkData does not work",
    "Check its MAC, address and gateway, and that the ramdisk can apply network data.",
  ],
  "no-network-boot": [
    "the machine did not boot from the network",
    "Look for its MAC in the logs of the DHCP and TFTP servers, and check that its NIC has PXE turned on.",
  ],
  "no-media": [
    "the BMC could not fetch the boot ISO, or has ejected it",
    "Read the BMC's event log, and check that the BMC's network can reach Ironic's [deploy] http_url.",
  ],
  "unreadable-iso": [
    "the BMC cannot fetch the boot ISO",
    "Look for boot-{uuid}.iso in the log of Ironic's file server. The BMC's network must reach [deploy] http_url, and the BMC may need a licence for virtual media.",
  ],
  "boot-mode": [
    "the machine's boot mode does not fit the boot image",
    "Compare the machine's setting, UEFI or legacy BIOS, with the Node's bootMode. Without bootMode, Ironic assumes UEFI.",
  ],
  "secure-boot": ["Secure Boot refuses the ramdisk", "Turn Secure Boot off in the BMC, or use a signed ramdisk."],
  "ironic-unreachable": [
    "the agent cannot reach Ironic, or does not trust its certificate",
    "Open the machine's console, where the agent logs. Check the route to Ironic's API, [agent] api_ca_file and the machine's clock.",
  ],
  "nic-driver": [
    "the ramdisk has no driver for the NIC",
    "Open the machine's console, and see whether the NIC is listed.",
  ],
  "unknown-machine": [
    "Ironic cannot tell which node the agent belongs to",
    "Give the Node the machine's MACs in `ports`. Only Ironic's log shows a refused lookup or report.",
  ],
  "powered-off": [
    "the machine was switched off",
    "Read the BMC's event log, and switch the machine on. Ironic's power state can lag by two minutes.",
  ],
  "agent-died": [
    "the agent has died, or the machine has crashed",
    "Open the machine's console, and look for a panic or a lack of memory. Ironic fails the work after 30 minutes of silence by default, and `pulumi up` then starts it again.",
  ],
  "agent-offline": ["the machine has lost its network", "Check its link and its DHCP lease."],
  "agent-port": [
    "Ironic cannot reach the agent's port 9999",
    "Allow TCP port 9999 from Ironic's conductor to the machine, in each firewall and route between them.",
  ],
  "agent-certificate": [
    "Ironic does not accept the agent's certificate",
    "The agent makes that certificate at boot, so set the machine's clock.",
  ],
  "next-heartbeat": [
    "the next step waits for the agent's next call",
    "Wait: the agent calls every 90 to 180 seconds, unless the site has lowered [api] ramdisk_heartbeat_timeout.",
  ],
  "slow-step": [
    "the step is slow",
    "Wait: overwriting a disk can take hours. Ironic never ends a step while the agent calls, so if it takes too long, look at the machine's console.",
  ],
  "bmc-step": ["the BMC is carrying out the step", "Look at the BMC's job queue. Do not cut the power during a flash."],
  "conductor-busy": [
    "Ironic is talking to the BMC, or fetching an image",
    "Wait. If it takes many minutes, search the conductor's log for {uuid}.",
  ],
  "conductor-down": [
    "Ironic's conductor stopped in the middle of the work",
    "Check that the conductor runs, with `baremetal conductor list`, and then run `pulumi up` again.",
  ],
  "work-dropped": [
    "Ironic's conductor dropped the work, as it does when its database is busy",
    "Restart the conductor, which marks the work as failed, and then run Pulumi again. On a site, run `pulumi-baremetal site down --force` and `site up`.",
  ],
  maintenance: [
    "the node is in maintenance, where Ironic neither goes on nor times out",
    "End the maintenance with `baremetal node maintenance unset {name}`, or with maintenance: false on its Node.",
  ],
  hold: ["a `hold` step has paused the work", "Run `baremetal node unhold {name}` to go on."],
  "bmc-login": ["the BMC refuses the login", "Correct the username and password in the Node's `bmc`."],
  "bmc-certificate": [
    "Ironic does not trust the BMC's certificate",
    "Set bmc.caPath to the CA that signed the certificate, or set bmc.disableCertificateVerification.",
  ],
  "bmc-unreachable": [
    "the BMC does not answer",
    "Check the BMC's address, and that Ironic's conductor can reach it. A BMC that hangs may need a reset.",
  ],
  "missing-setting": ["the node lacks a setting that its driver needs", "Add the setting that the error names."],
  "wrong-checksum": [
    "the image does not match its checksum",
    "Correct image.checksum, or the file if it has changed on its server.",
  ],
  "image-unreachable": [
    "an image cannot be downloaded",
    "Check the URL in the error from both Ironic's conductor and the machine's network.",
  ],
  "no-root-disk": [
    "no disk fits the root device hints",
    "Compare the Node's rootDevice with the machine's disks. Without hints, the agent needs a disk of 4 GiB or more.",
  ],
  aborted: ["somebody aborted the work", "Run `pulumi up` to start it again."],
  hardware: ["a part of the machine is failing", "Read the BMC's event log."],
} as const satisfies Record<string, [cause: string, check: string]>;

export type CauseId = keyof typeof CAUSES;

export interface LikelyCause {
  id: CauseId;
  cause: string;
  /** What to look at or do next. */
  check: string;
}

export function describeCause(id: CauseId, node: Node): LikelyCause {
  const [cause, check] = CAUSES[id];
  return { id, cause, check: check.replace("{uuid}", node.uuid).replace("{name}", () => flatten(labelOf(node))) };
}

export const bootsFromMedia = (node: Node) => String(node.boot_interface).includes("virtual-media");

/** Why an agent may never have called, the likeliest first. `ports` is their number, if that is known. */
export function bootCauses(node: Node, ports?: number): CauseId[] {
  const declared = bootModeOf(parseCapabilities(node.properties.capabilities));
  const address = Object.keys(node.network_data ?? {}).length > 0 ? "wrong-address" : "no-address";
  const indicated: (CauseId | false)[] = [
    ports === 0 && "unknown-machine",
    node.boot_mode === "bios" && declared !== "bios" && "boot-mode",
    node.secure_boot === true && "secure-boot",
  ];
  const usual: CauseId[] = bootsFromMedia(node) ? [address, "unreadable-iso"] : ["no-address", "no-network-boot"];
  const rare: CauseId[] = ["ironic-unreachable", "boot-mode", "nic-driver", "unknown-machine"];
  return [...new Set([...indicated.filter((id) => id !== false), ...usual, ...rare])];
}

export const SILENT_AGENT: CauseId[] = ["agent-died", "agent-offline"];

/** The first match counts. The words are Ironic's, its agent's, sushy's and ipmitool's. */
const FAILURES: [RegExp, CauseId[]][] = [
  [/connect to the agent.*CERTIFICATE_VERIFY_FAILED/is, ["agent-certificate"]],
  [/connect to the agent/i, ["agent-port", ...SILENT_AGENT]],
  [/conductor take over|conductor .*(restart|died)|was interrupted/i, ["conductor-down"]],
  [/By request, the \w+ operation was aborted|aborted by request/, ["aborted"]],
  [/failed to verify against checksum|checksum is invalid or does not match/, ["wrong-checksum"]],
  [/Download of image|Failed to download image|Validation of image href/, ["image-unreachable"]],
  [/No suitable device was found/, ["no-root-disk"]],
  [/returned code 40[13]\b|RAKP|Unauthorized name/, ["bmc-login"]],
  [/Virtual media mount failed|InsertMedia|virtual media to be mounted/, ["unreadable-iso"]],
  [/Redfish.*CERTIFICATE_VERIFY_FAILED/s, ["bmc-certificate"]],
  [/Redfish connection failed|Unable to connect to/, ["bmc-unreachable"]],
  // ipmitool's failure reads the same for both.
  [/IPMI call failed/, ["bmc-unreachable", "bmc-login"]],
  [/Missing (the following|are:)/, ["missing-setting"]],
  [/Timeout reached while (cleaning|servicing).*Failed on step \{'/s, SILENT_AGENT],
];

/** What an error of Ironic's points to, the likeliest first. It is empty if the error is not one that we know. */
export function failureCauses(error: string, node: Node): CauseId[] {
  const known = FAILURES.find(([pattern]) => pattern.test(error));
  if (known) return known[1];
  if (!/timeout reached while/i.test(error)) return [];
  // Of a deploy or a rescue, the error does not tell whether the agent had called, and a heartbeat may be an earlier boot's.
  const mayHaveRun = /waiting for/.test(error) && (node.driver_internal_info.agent_last_heartbeat || node.hidden);
  return mayHaveRun ? ["agent-died", ...bootCauses(node)] : bootCauses(node);
}
