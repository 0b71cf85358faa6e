import type { IronicConfig } from "../ironic-config";

// Self-tests and mitigations take most of the boot time under emulation.
const QUICK_BOOT = "console=ttyS0 quiet mitigations=off cryptomgr.notests no_timer_check";
// Until it knows its node's hint, the agent would wait half a minute for a disk of 4 GiB.
const NO_DISK_WAIT = "ipa-disk-wait-attempts=0";
// Lets a test kill the agent from the keyboard, with Alt-SysRq-I.
const SYSRQ = "sysrq_always_enabled";

export interface AgentAddresses {
  /** Where the agent calls Ironic. */
  api: URL;
  /** Where `httpRoot`, which holds the agent's images, is served. */
  http: string;
  httpRoot: string;
}

/** An Ironic with no fake interface: Redfish, virtual media, and the agent for all that is done in band. */
export const agentConfig = ({ api, http, httpRoot }: AgentAddresses): IronicConfig => ({
  DEFAULT: {
    my_ip: api.hostname,
    enabled_hardware_types: "redfish",
    enabled_bios_interfaces: "redfish,no-bios",
    enabled_boot_interfaces: "redfish-virtual-media",
    enabled_deploy_interfaces: "direct",
    enabled_firmware_interfaces: "redfish,no-firmware",
    enabled_inspect_interfaces: "agent",
    enabled_management_interfaces: "redfish",
    enabled_power_interfaces: "redfish",
    enabled_raid_interfaces: "redfish,agent,no-raid",
    enabled_rescue_interfaces: "agent,no-rescue",
    enabled_vendor_interfaces: "no-vendor",
    isolinux_bin: "/usr/lib/ISOLINUX/isolinux.bin",
    grub_config_path: "boot/grub/grub.cfg",
  },
  // With fast track a step begins at the agent's next heartbeat, which by default may be minutes away.
  api: { host_ip: api.hostname, ramdisk_heartbeat_timeout: 10 },
  service_catalog: { endpoint_override: api.origin },
  conductor: {
    deploy_kernel: `${http}/agent.kernel`,
    deploy_ramdisk: `${http}/agent.initrd`,
    rescue_kernel: `${http}/agent.kernel`,
    rescue_ramdisk: `${http}/agent.initrd`,
    bootloader: `${http}/agent.esp`,
    // Ironic's default. The agent's heartbeats take the node's lock at any moment.
    node_locked_retry_interval: 1,
  },
  deploy: {
    http_root: httpRoot,
    http_url: http,
    // Cleaning overwrites every disk once, with zeros.
    shred_random_overwrite_iterations: 0,
    enable_ata_secure_erase: false,
  },
  agent: { image_download_source: "http", deploy_logs_collect: "never" },
  inspector: { hooks: "$default_hooks,memory,root-device" },
  redfish: {
    use_swift: false,
    kernel_append_params: `${QUICK_BOOT} ${NO_DISK_WAIT} ${SYSRQ}`,
    firmware_update_status_interval: 1,
    firmware_update_required_successes: 0,
  },
});
