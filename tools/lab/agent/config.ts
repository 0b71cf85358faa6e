import { mergeConfig, type VirtualMedia, virtualMediaConfig } from "../../../provider/site/ironic-config";

// Self-tests and mitigations take most of the boot time under emulation.
const QUICK_BOOT = "console=ttyS0 quiet mitigations=off cryptomgr.notests no_timer_check";
// Until it knows its node's hint, the agent would wait half a minute for a disk of 4 GiB.
const NO_DISK_WAIT = "ipa-disk-wait-attempts=0";
// Lets a test kill the agent from the keyboard, with Alt-SysRq-I.
const SYSRQ = "sysrq_always_enabled";

export const KERNEL_PARAMETERS = `${QUICK_BOOT} ${NO_DISK_WAIT} ${SYSRQ}`;

/** The site's Redfish and virtual media, with no fake interface. `httpRoot` is the folder at `filesUrl`. */
export function agentConfig(media: VirtualMedia, httpRoot: string) {
  const { hostname } = new URL(media.endpoint);
  return mergeConfig(virtualMediaConfig(media), {
    DEFAULT: { my_ip: hostname },
    api: { host_ip: hostname },
    // Ironic's default. The agent's heartbeats take the node's lock at any moment.
    conductor: { node_locked_retry_interval: 1 },
    // Cleaning overwrites every disk once, with zeros.
    deploy: { http_root: httpRoot, shred_random_overwrite_iterations: 0, enable_ata_secure_erase: false },
    agent: { deploy_logs_collect: "never" },
    redfish: {
      kernel_append_params: KERNEL_PARAMETERS,
      firmware_update_status_interval: 1,
      firmware_update_required_successes: 0,
    },
  });
}
