import { join } from "node:path";

/** ironic.conf, by section. */
export type IronicConfig = Record<string, Record<string, string | number | boolean>>;

export type Hardware = "ipmi" | "redfish";

/** What fake-hardware gets. Its vendor interface brings a clean step, so cleaning has work to do. */
const FAKE_INTERFACES: Record<string, string[]> = {
  bios: ["fake", "no-bios"],
  boot: ["fake"],
  console: ["no-console"],
  deploy: ["fake"],
  firmware: ["no-firmware"],
  inspect: ["fake", "no-inspect"],
  management: ["fake"],
  network: ["noop"],
  power: ["fake"],
  raid: ["fake", "no-raid"],
  rescue: ["fake", "no-rescue"],
  vendor: ["fake", "no-vendor"],
};

const REAL_INTERFACES: Record<Hardware, Record<string, string[]>> = {
  ipmi: { boot: ["ipxe", "pxe"], deploy: ["direct", "ramdisk"], management: ["ipmitool"], power: ["ipmitool"] },
  redfish: {
    boot: ["ipxe", "pxe", "redfish-virtual-media"],
    deploy: ["direct", "ramdisk"],
    inspect: ["redfish"],
    management: ["redfish"],
    power: ["redfish"],
  },
};

export function baseConfig(folder: string, port: number, hardware: Hardware[]): IronicConfig {
  const interfaces = Object.entries(FAKE_INTERFACES).map(([kind, fakes]) => {
    const names = new Set([...fakes, ...hardware.flatMap((type) => REAL_INTERFACES[type][kind] ?? [])]);
    return [`enabled_${kind}_interfaces`, [...names].join(",")];
  });
  return {
    DEFAULT: {
      auth_strategy: "noauth",
      rpc_transport: "none",
      host: "127.0.0.1",
      my_ip: "127.0.0.1",
      state_path: folder,
      tempdir: folder,
      use_stderr: true,
      enabled_hardware_types: ["fake-hardware", ...hardware].join(","),
      ...Object.fromEntries(interfaces),
    },
    api: { host_ip: "127.0.0.1", port, api_workers: 1 },
    conductor: {
      automated_clean: true,
      // The power sync takes locks and changes nodes at moments that no test chose.
      sync_power_state_interval: 0,
      power_failure_recovery_interval: 0,
      // A starved machine must not look like a dead conductor.
      heartbeat_timeout: 600,
      node_locked_retry_interval: 0,
    },
    database: { connection: `sqlite:///${join(folder, "ironic.db")}`, sqlite_synchronous: false },
    deploy: { http_root: join(folder, "http"), iso_master_path: join(folder, "iso-master") },
    dhcp: { dhcp_provider: "none" },
    oslo_concurrency: { lock_path: folder },
    pxe: {
      tftp_root: join(folder, "tftp"),
      tftp_master_path: join(folder, "tftp-master"),
      images_path: join(folder, "images"),
      instance_master_path: join(folder, "images-master"),
    },
  };
}

/** The text of ironic.conf. A later layer overrides an earlier one, key by key. */
export function renderConfig(layers: IronicConfig[]): string {
  const sections = new Set(layers.flatMap((layer) => Object.keys(layer)));
  return [...sections]
    .flatMap((section) => {
      const options = Object.assign({}, ...layers.map((layer) => layer[section]));
      return [`[${section}]`, ...Object.entries(options).map(([key, value]) => `${key} = ${value}`), ""];
    })
    .join("\n");
}
