import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import type { Environment } from "../../../core/runtime/session";
import type { Address } from "./uri";

// The modular daemon comes first. It passes storage, network and secret calls on to its siblings.
export const DAEMONS = [
  { mode: "direct", program: "virtqemud", socket: "virtqemud-sock" },
  { mode: "legacy", program: "libvirtd", socket: "libvirt-sock" },
];

/** Those that the address may mean, the likeliest first. */
export const daemonsFor = ({ parameters: { mode = "auto" } }: Address) =>
  DAEMONS.filter((daemon) => mode === "auto" || mode === daemon.mode);

export function connectUnix(address: Address, env: Environment): { socket: Socket; mode?: string } {
  if (address.parameters.socket) return { socket: connect(address.parameters.socket) };
  const runtime = env.XDG_RUNTIME_DIR || env.XDG_CACHE_HOME || join(env.HOME ?? homedir(), ".cache");
  const folder = address.session ? join(runtime, "libvirt") : "/run/libvirt";
  const daemons = daemonsFor(address).map(({ mode, socket }) => ({ mode, path: join(folder, socket) }));
  const { path = "", mode } = daemons.find(({ path }) => existsSync(path)) ?? daemons.at(-1) ?? {};
  const socket = connect(path);
  if (address.session && env.LIBVIRT_AUTOSTART !== "0") {
    socket.once("error", () => startSessionDaemon(address, env));
  }
  return { socket, mode };
}

/** A user's daemon runs on demand, as it does for virsh. A second one ends by itself, and an idle one in two minutes. */
function startSessionDaemon(address: Address, env: Environment): void {
  // Started by root, it would be the system's daemon.
  if (process.getuid?.() === 0) return;
  const folders = [...(env.PATH ?? "").split(delimiter), "/usr/sbin"];
  const program = daemonsFor(address)
    .flatMap((daemon) => folders.map((folder) => join(folder, daemon.program)))
    .find((path) => existsSync(path));
  if (!program) return;
  spawn(program, ["--timeout=120"], { env, detached: true, stdio: "ignore" })
    .on("error", () => {})
    .unref();
}
