import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import type { Environment } from "../../../core/runtime/session";
import type { Channel } from "../rpc/connection";
import { socketsIn } from "./unix";
import type { Address } from "./uri";

const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** What runs on the far side, to join ssh's standard streams to the daemon's socket. */
function relay(address: Address): string {
  const { netcat, proxy = netcat ? "netcat" : "auto" } = address.parameters;
  const [helper, nc] = [throughHelper(address), throughNetcat(address)];
  if (proxy !== "auto") return proxy === "native" ? helper : nc;
  return `if command -v virt-ssh-helper >/dev/null; then ${helper}; else ${nc}; fi`;
}

function throughHelper({ driverUri, parameters: { socket, mode } }: Address): string {
  if (!socket) return `exec virt-ssh-helper ${quote(driverUri + (mode ? `?mode=${mode}` : ""))}`;
  // The helper cannot be told a socket, so it is shown a session whose socket is a link to that one.
  return [
    `d=$(mktemp -d) || exit; trap 'rm -r "$d"' EXIT; mkdir "$d/libvirt"; ln -s ${quote(socket)} "$d/libvirt/libvirt-sock"`,
    `XDG_RUNTIME_DIR="$d" LIBVIRT_AUTOSTART=0 virt-ssh-helper 'qemu:///session?mode=legacy'`,
  ].join("; ");
}

function throughNetcat(address: Address): string {
  const { socket, netcat = "nc" } = address.parameters;
  const usual = socketsIn(address.session ? "$XDG_RUNTIME_DIR/libvirt" : "/run/libvirt", address);
  return [
    `for s in ${socket ? quote(socket) : usual.map((path) => `"${path}"`).join(" ")}; do [ -S "$s" ] && break; done`,
    // A netcat that has this option outlives its input without it.
    `q=; ${quote(netcat)} -q 2>&1 | grep -q 'requires an argument' && q=-q0`,
    `exec ${quote(netcat)} $q -U "$s"`,
  ].join("; ");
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
    async explain() {
      await Promise.race([ended, delay(1000)]);
      const lines = said.split(/\r?\n/).filter((line) => /\w/.test(line));
      return lines.length > 0 ? `ssh ended: ${lines.slice(-3).join(" ")}` : undefined;
    },
  };
}
