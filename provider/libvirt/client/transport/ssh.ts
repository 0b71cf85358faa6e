import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import type { Environment } from "../../../core/runtime/session";
import type { Channel } from "../rpc/connection";
import { DAEMONS, daemonsFor } from "./unix";
import type { Address } from "./uri";

const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

const CHOSEN = "pulumi-baremetal chose mode ";

/** What runs on the far side, to join ssh's standard streams to the daemon's socket. */
function relay(address: Address): string {
  const { socket, netcat, proxy = netcat ? "netcat" : "auto" } = address.parameters;
  const [helper, nc] = [throughHelper(address), throughNetcat(address)];
  const auto = socket
    ? `if command -v ${quote(netcat ?? "nc")} >/dev/null; then ${nc}; else ${helper}; fi`
    : `if command -v virt-ssh-helper >/dev/null; then ${helper}; else ${nc}; fi`;
  return `${chooseSocket(address)}; ${{ native: helper, netcat: nc }[proxy] ?? auto}`;
}

/** Sets `s` to the socket, and says which daemon's it is if it is there. */
function chooseSocket(address: Address): string {
  const { socket } = address.parameters;
  if (socket) return `s=${quote(socket)}`;
  const folder = address.session ? "$XDG_RUNTIME_DIR/libvirt" : "/run/libvirt";
  const tries = daemonsFor(address).map(
    ({ mode, socket }) => `{ s="${folder}/${socket}"; [ -S "$s" ] && echo '${CHOSEN}${mode}' >&2; }`,
  );
  return tries.join(" || ");
}

function throughHelper({ driverUri, parameters: { socket, mode } }: Address): string {
  if (!socket) return `exec virt-ssh-helper ${quote(driverUri + (mode ? `?mode=${mode}` : ""))}`;
  // The helper cannot be told a socket. It can be told which of the system's two, or be shown a session whose socket is
  // a link to this one. Root has no session: the helper would take it to the system's daemon without a word.
  const usual = DAEMONS.find((daemon) => socket.replace(/^\/var/, "") === `/run/libvirt/${daemon.socket}`);
  if (usual) return `exec virt-ssh-helper 'qemu:///system?mode=${usual.mode}'`;
  return [
    `[ "$(id -u)" != 0 ] || { echo 'virt-ssh-helper cannot run with another socket as root; install nc, and leave proxy unset' >&2; exit 1; }`,
    `d=$(mktemp -d) || exit; trap 'rm -r "$d"' EXIT; mkdir "$d/libvirt"; ln -s "$s" "$d/libvirt/libvirt-sock"`,
    `XDG_RUNTIME_DIR="$d" LIBVIRT_AUTOSTART=0 virt-ssh-helper 'qemu:///session?mode=legacy'`,
  ].join("; ");
}

function throughNetcat({ parameters: { netcat = "nc" } }: Address): string {
  // A netcat that has this option outlives its input without it.
  return `q=; ${quote(netcat)} -q 2>&1 | grep -q 'requires an argument' && q=-q0; exec ${quote(netcat)} $q -U "$s"`;
}

export function sshArguments(address: Address): string[] {
  const { keyfile, known_hosts, no_verify } = address.parameters;
  return [
    // Nobody is there to answer a prompt.
    ...["-T", "-e", "none", "-o", "BatchMode=yes"],
    ...(address.port ? ["-p", String(address.port)] : []),
    ...(address.user ? ["-l", address.user] : []),
    ...(keyfile ? ["-i", keyfile] : []),
    ...(known_hosts ? ["-o", `UserKnownHostsFile=${JSON.stringify(known_hosts)}`] : []),
    ...(no_verify === "1" ? ["-o", "StrictHostKeyChecking=no"] : []),
    ...["--", address.host, `sh -c ${quote(relay(address))}`],
  ];
}

/** Runs the system's ssh, so that its config, agent, jump hosts and host key checks all apply. */
export function connectSsh(address: Address, env: Environment): Channel {
  const program = address.parameters.command ?? "ssh";
  // In a group of its own it survives Ctrl-C, after which there is still clean-up to do. It ends with its input.
  const child = spawn(program, sshArguments(address), { env, detached: true });
  let said = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    said = (said + text).slice(-2000);
  });
  const ended = new Promise((resolve) => {
    child.once("close", resolve).once("error", (error) => {
      said = `cannot run ${program}: ${error.message}`;
      resolve(undefined);
    });
  });
  const stream = Duplex.from({ readable: child.stdout, writable: child.stdin });
  stream.once("close", () => child.kill());
  const handles = [child, ...(child.stdio as unknown as Socket[])];
  return {
    stream,
    hold(busy) {
      for (const handle of handles) handle[busy ? "ref" : "unref"]();
    },
    mode: () => DAEMONS.find(({ mode }) => said.includes(CHOSEN + mode))?.mode,
    async explain() {
      await Promise.race([ended, delay(1000)]);
      const lines = said.split(/\r?\n/).filter((line) => /\w/.test(line) && !line.startsWith(CHOSEN));
      return lines.length > 0 ? `ssh ended: ${lines.slice(-3).join(" ")}` : undefined;
    },
  };
}
