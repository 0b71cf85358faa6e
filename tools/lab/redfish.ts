import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAuthority } from "./authority";
import { startDaemon } from "./daemon";
import { ensureDebianPackages, ensureVenv } from "./install";
import type { IronicOptions } from "./ironic";
import { freePort, run, tempFolder, which } from "./process";

export interface RedfishOptions {
  /** Serves the domains of this libvirt daemon, and keeps virtual media in `pool`. Without it, the systems are fake. */
  libvirt?: { uri: string; pool?: string };
  /** How many fake systems there are. Each takes 1 to 11 s to change its power, and Ironic cannot inspect them. */
  systems?: number;
  login?: { username: string; password: string };
  tls?: boolean;
  ipv6?: boolean;
  /** Put before its command, to run it in another network namespace. */
  enter?: string[];
}

export type Redfish = Awaited<ReturnType<typeof startRedfish>>;

/** The Ironic that the redfish and ipmi schemes of `bmc` expect. */
export const REAL_DRIVERS = {
  hardware: ["ipmi", "redfish"],
  config: {
    DEFAULT: {
      enabled_raid_interfaces: "fake,no-raid,redfish",
      enabled_firmware_interfaces: "no-firmware,redfish",
    },
    ipmi: { min_command_interval: 1 },
    redfish: { connection_attempts: 1, use_swift: false },
  },
} satisfies IronicOptions;

/** sushy-tools and virtualbmc. Their libvirt binding is compiled on installation. */
export async function ensureBmcEmulators(): Promise<string> {
  if (which("dpkg-query")) await ensureDebianPackages(["libvirt-dev", "pkg-config", "gcc", "python3-dev"]);
  return ensureVenv("bmc", ["sushy-tools==2.2.0", "virtualbmc==3.3.0"]);
}

// Otherwise it answers 500 for a system whose storage is not configured, which fails Ironic's inspection.
const NO_STORAGE = "import collections\nSUSHY_EMULATOR_STORAGE = collections.defaultdict(list)\n";

const randomMac = () => ["52", ...(randomUUID().slice(-10).match(/../g) ?? [])].join(":");

/** Starts sushy-tools, the Redfish emulator. */
export async function startRedfish(options: RedfishOptions = {}) {
  const bin = await ensureBmcEmulators();
  const folder = tempFolder("redfish");
  const file = (name: string) => join(folder.path, name);
  mkdirSync(file("state"));
  const ip = options.ipv6 ? "::1" : "127.0.0.1";
  const port = await freePort();
  const transport = options.tls ? "https" : "http";
  const host = `${options.ipv6 ? `[${ip}]` : ip}:${port}`;
  const systems = Array.from({ length: options.libvirt ? 0 : (options.systems ?? 1) }, () => ({
    uuid: randomUUID() as string,
    mac: randomMac(),
  }));

  /** The emulator reads the file on every request, so this takes effect at once. */
  async function setLogin(username: string, password: string) {
    const script = "import bcrypt, sys; print(bcrypt.hashpw(sys.stdin.buffer.read(), bcrypt.gensalt(4)).decode())";
    const hash = await run(join(bin, "python"), ["-c", script], { input: password });
    writeFileSync(file("htpasswd"), `${username}:${hash}`);
  }
  if (options.login) await setLogin(options.login.username, options.login.password);
  const authority = options.tls ? await createAuthority(folder.path) : undefined;
  const certificate = await authority?.issue("bmc");

  const settings = {
    LISTEN_IP: ip,
    LISTEN_PORT: port,
    STATE_DIR: file("state"),
    AUTH_FILE: options.login && file("htpasswd"),
    SSL_CERT: certificate?.certFile,
    SSL_KEY: certificate?.keyFile,
    LIBVIRT_URI: options.libvirt?.uri,
    STORAGE_POOL: options.libvirt?.pool,
    FAKE_DRIVER: options.libvirt ? 0 : 1,
    FAKE_SYSTEMS: systems.map(({ uuid, mac }) => ({ uuid, name: `fake-${uuid}`, power_state: "Off", nics: [{ mac }] })),
  };
  const lines = Object.entries(settings)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `SUSHY_EMULATOR_${key} = ${JSON.stringify(value)}\n`);
  writeFileSync(file("conf.py"), NO_STORAGE + lines.join(""));

  const log = file("sushy.log");
  const command = [...(options.enter ?? []), join(bin, "sushy-emulator"), "--config", file("conf.py")];
  const daemon = startDaemon("env", command, {
    log,
    env: { TMPDIR: folder.path, PYTHONDONTWRITEBYTECODE: undefined },
  });
  await daemon.ready(() => readFileSync(log, "utf8").includes("Running on"));

  return {
    url: `${transport}://${host}`,
    systems,
    caFile: authority?.certFile,
    log,
    /** What to give as `bmc.address`. By default, that of the first fake system. */
    address: (system = systems[0]?.uuid, scheme = "redfish") =>
      `${scheme}+${transport}://${host}/redfish/v1/Systems/${system}`,
    setLogin,
    stop: () => daemon.stop().then(folder.remove),
  };
}
