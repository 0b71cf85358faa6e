// The parts of ironic.conf.
import { join } from "node:path";
import { isolinux } from "./programs";

/** ironic.conf, by section. */
export type IronicConfig = Record<string, Record<string, string | number | boolean>>;

/** A later layer overrides an earlier one, key by key. */
export function mergeConfig(...layers: IronicConfig[]): IronicConfig {
  const merged: IronicConfig = {};
  for (const [section, options] of layers.flatMap(Object.entries)) merged[section] = { ...merged[section], ...options };
  return merged;
}

/** The text of ironic.conf. */
export const renderConfig = (layers: IronicConfig[]) =>
  Object.entries(mergeConfig(...layers))
    .flatMap(([section, options]) => [`[${section}]`, ...Object.entries(options).map((pair) => pair.join(" = ")), ""])
    .join("\n");

export const databaseConfig = (file: string): IronicConfig => ({ database: { connection: `sqlite:///${file}` } });

/** The folders that `standaloneConfig` names and Ironic does not make. */
export const WORK_FOLDERS = ["http", "tmp"];

/** An Ironic with no other OpenStack service, which writes only within `folder`. */
export const standaloneConfig = (folder: string, address: string, port: number): IronicConfig => ({
  DEFAULT: {
    rpc_transport: "none",
    // Ironic frees the locks that a crash left only if its name is the same at the next start.
    host: "localhost",
    my_ip: address,
    state_path: folder,
    tempdir: join(folder, "tmp"),
    enabled_network_interfaces: "noop",
  },
  api: { host_ip: address, port, api_workers: 1 },
  agent: { certificates_path: join(folder, "agent-certificates"), deploy_logs_local_path: join(folder, "logs/agent") },
  conductor: { automated_clean: true },
  deploy: { http_root: join(folder, "http"), iso_master_path: join(folder, "cache/iso") },
  dhcp: { dhcp_provider: "none" },
  oslo_concurrency: { lock_path: join(folder, "tmp") },
  pxe: {
    tftp_root: join(folder, "tmp"),
    tftp_master_path: join(folder, "cache/tftp"),
    images_path: join(folder, "cache/nodes"),
    instance_master_path: join(folder, "cache/images"),
  },
});

export interface VirtualMedia {
  /** Where the agent calls Ironic. */
  endpoint: string;
  /** Where `[deploy] http_root` is served. */
  filesUrl: string;
  /** The folder that holds the files of `AGENT_FILES`. */
  agentFolder: string;
}

export const AGENT_FILES = { kernel: "agent.kernel", initramfs: "agent.initrd", esp: "agent.esp" };

/** Redfish, virtual media, and the agent for all that is done in band. */
export function virtualMediaConfig({ endpoint, filesUrl, agentFolder }: VirtualMedia): IronicConfig {
  const url = (name: string) => `file://${join(agentFolder, name)}`;
  const [kernel, ramdisk] = [url(AGENT_FILES.kernel), url(AGENT_FILES.initramfs)];
  return {
    DEFAULT: {
      enabled_hardware_types: "redfish,idrac",
      enabled_bios_interfaces: "redfish,idrac-redfish,no-bios",
      enabled_boot_interfaces: "redfish-virtual-media,idrac-redfish-virtual-media",
      enabled_deploy_interfaces: "direct,ramdisk",
      enabled_firmware_interfaces: "redfish,no-firmware",
      enabled_inspect_interfaces: "agent,redfish,idrac-redfish,no-inspect",
      enabled_management_interfaces: "redfish,idrac-redfish",
      enabled_power_interfaces: "redfish,idrac-redfish",
      enabled_raid_interfaces: "redfish,idrac-redfish,agent,no-raid",
      enabled_rescue_interfaces: "agent,no-rescue",
      enabled_vendor_interfaces: "redfish,idrac-redfish,no-vendor",
      default_deploy_interface: "direct",
      // Only the agent sees a disk's serial, WWN and Linux name.
      default_inspect_interface: "agent",
      isolinux_bin: isolinux() ?? "",
      grub_config_path: "boot/grub/grub.cfg",
    },
    // With fast track a step begins at the agent's next heartbeat, which by default may be minutes away.
    api: { ramdisk_heartbeat_timeout: 10 },
    service_catalog: { endpoint_override: endpoint },
    conductor: {
      deploy_kernel: kernel,
      deploy_ramdisk: ramdisk,
      rescue_kernel: kernel,
      rescue_ramdisk: ramdisk,
      bootloader: url(AGENT_FILES.esp),
      file_url_allowed_paths: agentFolder,
      // Unpacking a ramdisk triples the ISO that the BMC must read.
      disable_zstandard_decompression: true,
    },
    deploy: { http_url: filesUrl },
    agent: {
      image_download_source: "http",
      // Ironic's own limits of ten minutes and 30 s, with a look each second and not every five or six.
      command_wait_interval: 1,
      command_wait_attempts: 600,
      post_deploy_get_power_state_retry_interval: 1,
      post_deploy_get_power_state_retries: 30,
    },
    inspector: { hooks: "$default_hooks,memory,root-device" },
    redfish: { use_swift: false, file_permission: 0o600 },
  };
}

/** How a site treats its machines. */
export const policyConfig = (shred: boolean): IronicConfig => ({
  // A machine that somebody switched on or off by hand stays so.
  conductor: { force_power_state_during_sync: false },
  deploy: {
    fast_track: true,
    erase_devices_priority: shred ? 10 : 0,
    // A disk that refuses its own secure erase is overwritten instead.
    continue_if_disk_secure_erase_fails: true,
  },
  inspector: { add_ports: "all", update_pxe_enabled: false },
});

/** The boot ISO's menu for UEFI. Ironic's own shows its one entry for five seconds. */
export const GRUB_MENU = `set timeout=0
menuentry "boot_partition" {
linux {{ linux }} {{ kernel_params }} --
initrd {{ initrd }}
}
`;
export const grubMenuConfig = (file: string): IronicConfig => ({ DEFAULT: { grub_config_template: file } });

export const logConfig = (file: string): IronicConfig => ({
  DEFAULT: { log_file: file, log_rotation_type: "size", max_logfile_size_mb: 50, max_logfile_count: 3 },
});
