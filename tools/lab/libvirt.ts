import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Daemon, startDaemon } from "./daemon";
import { ensureDebianPackages, ensurePrograms, exclusively } from "./install";
import { ensureDebian13Root, inRoot } from "./libvirt-root";
import { afterExit, type Env, run, start, tempFolder, which } from "./process";

export interface LibvirtAddress {
  uri: string;
  socket: string;
  /** An empty folder for pools and images, which the daemon sees at the same path. */
  scratch: string;
  /** Whether it can run managed networks. A plain user's session daemon cannot. */
  privileged: boolean;
  /** Put before a command to run it in the daemon's namespaces. */
  enter: string[];
  /** The path of its log. */
  log: string;
}

export interface LibvirtOptions {
  /** Lines added to libvirtd.conf and qemu.conf. A key given here replaces the lab's. */
  libvirtdConf?: Record<string, string | number>;
  qemuConf?: Record<string, string | number>;
  /** The host name that it sees. It takes root. With a dot in it, the daemon does not look it up. */
  hostname?: string;
  /** Arguments for libvirtd, such as `--listen`. */
  args?: string[];
  /** Runs Debian 13's libvirt 11 and QEMU, as BAREMETAL_LAB_LIBVIRT=debian-13 does for every daemon. It takes root. */
  debian13?: boolean;
}

export type LibvirtWitness = ReturnType<typeof libvirtWitness>;

export interface Libvirt extends LibvirtWitness {
  /** Ends the daemon, by default as a crash would. Definitions and guests stay for `resume`. */
  halt(signal?: NodeJS.Signals): Promise<void>;
  resume(): Promise<void>;
  restart(signal?: NodeJS.Signals): Promise<void>;
  stop(): Promise<void>;
}

export function libvirtWitness(address: LibvirtAddress) {
  return {
    ...address,
    /** What virsh prints, trimmed. Throws if it fails. */
    virsh: async (...args: string[]) =>
      (await run("virsh", ["--quiet", "--connect", address.uri, ...args], { env: { LC_ALL: "C.UTF-8" } })).trim(),
    /** Runs a command where it sees the daemon's networks and folders. */
    inside: (...command: string[]) => run("env", [...address.enter, ...command]),
  };
}

export async function ensureLibvirt(): Promise<void> {
  if (which("dpkg-query")) {
    await ensureDebianPackages([
      ...["libvirt-daemon", "libvirt-daemon-driver-qemu", "libvirt-clients"],
      ...["qemu-system-x86", "qemu-utils", "ipxe-qemu", "dnsmasq-base", "iptables", "iproute2"],
    ]);
  } else {
    await ensurePrograms({ libvirtd: "libvirt-daemon", virsh: "libvirt-clients", "qemu-img": "qemu-utils" });
  }
}

/** Where a daemon lives: what keeps it away from the machine's own libvirt, and how to end its guests. */
interface Home {
  config: string;
  socket: string;
  enter: string[];
  /** Goes between `enter` and the daemon's command. */
  prelude: string[];
  env?: Env;
  close(): Promise<unknown>;
}

/** Debian's libvirtd does not start without this account, whose own package would also install a system daemon. */
async function ensureQemuAccount(): Promise<void> {
  const exists = async () => (await start("getent", ["passwd", "libvirt-qemu"]).done).code === 0;
  const account = ["--system", "--user-group", "--no-create-home", "--shell", "/usr/sbin/nologin", "libvirt-qemu"];
  if (!(await exists()))
    await exclusively("apt", async () => (await exists()) || run(which("useradd") ?? "useradd", account));
}

async function namespaceHome(folder: string, log: string, root: string | undefined): Promise<Home> {
  await ensureQemuAccount();
  const namespaces = ["--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"];
  const init = startDaemon("unshare", [...namespaces, "sh", join(__dirname, "libvirt-namespace.sh"), folder], {
    log,
    wrapper: true,
  });
  await init.ready(() => existsSync(join(folder, "namespace-ready")));
  const ns = `/proc/${init.pid}/ns`;
  return {
    config: join(folder, "etc"),
    socket: join(folder, "run/libvirt-sock"),
    enter: ["nsenter", `--net=${ns}/net`, `--mount=${ns}/mnt`, `--pid=${ns}/pid_for_children`],
    prelude: root ? inRoot(root) : [],
    close: () => init.stop(),
  };
}

function sessionHome(folder: string): Home {
  // Guests outlive their daemon, and only their pid files tell which are ours.
  const endGuests = 'for file in "$1"/libvirt/qemu/run/*.pid; do kill -s KILL "$(cat "$file")"; done; true';
  const runtime = join(folder, "run");
  mkdirSync(runtime, { mode: 0o700 });
  const callOff = afterExit(endGuests, runtime);
  return {
    config: join(folder, "etc/libvirt"),
    socket: join(runtime, "libvirt/libvirt-sock"),
    enter: [],
    prelude: [],
    env: {
      XDG_RUNTIME_DIR: runtime,
      XDG_CONFIG_HOME: join(folder, "etc"),
      XDG_CACHE_HOME: join(folder, "cache"),
      XDG_DATA_HOME: join(folder, "data"),
    },
    close: () => run("sh", ["-c", endGuests, "sh", runtime]).then(callOff),
  };
}

function writeConf(path: string, settings: object) {
  const lines = Object.entries(settings).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  writeFileSync(path, lines.join(""));
}

/** As root, a privileged libvirtd in namespaces of its own; as anyone else, a session daemon with private folders. */
export async function startLibvirt(options: LibvirtOptions = {}): Promise<Libvirt> {
  await ensureLibvirt();
  const privileged = process.getuid?.() === 0;
  const root =
    (options.debian13 ?? process.env.BAREMETAL_LAB_LIBVIRT === "debian-13") ? await ensureDebian13Root() : undefined;
  const folder = tempFolder("libvirt");
  const log = join(folder.path, "libvirtd.log");
  const scratch = join(folder.path, "scratch");
  mkdirSync(scratch);

  const home = privileged ? await namespaceHome(folder.path, log, root) : sessionHome(folder.path);
  mkdirSync(home.config, { recursive: true });
  writeConf(join(home.config, "libvirtd.conf"), {
    auth_unix_rw: "none",
    auth_unix_ro: "none",
    ...options.libvirtdConf,
  });
  writeConf(join(home.config, "qemu.conf"), {
    security_driver: "none",
    stdio_handler: "file",
    ...(privileged && { user: "root", group: "root", namespaces: [], cgroup_controllers: [], remember_owner: 0 }),
    ...options.qemuConf,
  });

  const { socket, enter } = home;
  const uri = `qemu+unix:///${privileged ? "system" : "session"}?socket=${socket}`;
  const witness = libvirtWitness({ uri, socket, scratch, privileged, enter, log });
  const command = [which("libvirtd") ?? "libvirtd", "--pid-file", join(folder.path, "libvirtd.pid")];
  const renamed = options.hostname
    ? ["unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"', options.hostname]
    : [];
  let daemon: Daemon;

  async function resume() {
    daemon = startDaemon("env", [...enter, ...renamed, ...home.prelude, ...command, ...(options.args ?? [])], {
      log,
      env: home.env,
      wrapper: privileged,
    });
    // Otherwise virsh starts a session daemon of its own when it finds none.
    const env = { LIBVIRT_AUTOSTART: "0" };
    await daemon.ready(() => run("virsh", ["--connect", uri, "uri"], { env }));
  }
  const halt = (signal?: NodeJS.Signals) => daemon.stop(signal);
  const close = () => home.close().then(folder.remove);

  await resume().catch(async (error) => {
    await close();
    throw error;
  });
  return {
    ...witness,
    halt,
    resume,
    restart: (signal) => halt(signal).then(resume),
    stop: () => halt().then(close),
  };
}
