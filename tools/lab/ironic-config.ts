import { mkdirSync } from "node:fs";
import { join } from "node:path";
import {
  databaseConfig,
  type IronicConfig,
  mergeConfig,
  renderConfig,
  standaloneConfig,
  WORK_FOLDERS,
} from "../../provider/site/ironic-config";

export { type IronicConfig, renderConfig };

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

/** The site's layout in `folder`, with fake hardware and no login. */
export function baseConfig(folder: string, port: number, hardware: Hardware[]): IronicConfig {
  const interfaces = Object.entries(FAKE_INTERFACES).map(([kind, fakes]) => {
    const names = new Set([...fakes, ...hardware.flatMap((type) => REAL_INTERFACES[type][kind] ?? [])]);
    return [`enabled_${kind}_interfaces`, [...names].join(",")];
  });
  for (const name of WORK_FOLDERS) mkdirSync(join(folder, name), { recursive: true });
  return mergeConfig(standaloneConfig(folder, "127.0.0.1", port), databaseConfig(join(folder, "ironic.db")), {
    DEFAULT: {
      auth_strategy: "noauth",
      host: "127.0.0.1",
      use_stderr: true,
      enabled_hardware_types: ["fake-hardware", ...hardware].join(","),
      ...Object.fromEntries(interfaces),
    },
    conductor: {
      // The power sync takes locks and changes nodes at moments that no test chose.
      sync_power_state_interval: 0,
      power_failure_recovery_interval: 0,
      // A starved machine must not look like a dead conductor.
      heartbeat_timeout: 600,
      node_locked_retry_interval: 0,
    },
    database: { sqlite_synchronous: false },
  });
}
