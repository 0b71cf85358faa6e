import { type ChildProcess, spawn } from "node:child_process";
import { accessSync, constants, mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export type Env = Record<string, string | undefined>;

export interface RunOptions {
  cwd?: string;
  /** Added to this process's environment; `undefined` takes a variable out. */
  env?: Env;
  input?: string | Buffer;
}

export interface Result {
  /** Null when a signal ended the process. */
  code: number | null;
  stdout: string;
  stderr: string;
  /** Both streams, in the order they arrived. */
  output: string;
}

export interface Running {
  pid: number;
  /** What it has printed so far. */
  output(): string;
  /** Signals the process alone. */
  kill(signal: NodeJS.Signals): void;
  /** Signals it with its children, as a terminal does on Ctrl-C. */
  killGroup(signal: NodeJS.Signals): void;
  done: Promise<Result>;
}

// Debian leaves the daemons' folders off a plain user's PATH.
const searchPath = () => [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin", "/sbin"];

export function which(program: string, folders = searchPath()): string | undefined {
  return folders
    .map((folder) => join(folder, program))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** Signals a process, or with a negative id a group. False if there is none. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

/** Polls until `probe` gives something truthy, and returns that. An error from `probe` ends the wait. */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 120_000) {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 10; ; pause = Math.min(pause * 1.5, 250)) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what} after ${timeoutMs / 1000} s`);
    await sleep(pause);
  }
}

export async function freePort(): Promise<number> {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/**
 * Runs a shell script when this process ends, even by `kill -9`: a small shell waits for our end of a pipe to close.
 * Returns a function that calls it off.
 */
export function afterExit(script: string, ...args: string[]): () => void {
  const guard = spawn("sh", ["-c", `read _; ${script}`, "lab-cleanup", ...args], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  guard.unref();
  (guard.stdin as Socket).unref();
  return () => void guard.kill("SIGKILL");
}

/** A temporary folder that goes when `remove` is called or this process ends. */
export function tempFolder(name: string, parent = tmpdir()) {
  const path = mkdtempSync(join(parent, `baremetal-${name}-`));
  // The pause lets the processes that write here be killed first.
  const callOff = afterExit('sleep 1; rm -rf "$1"', path);
  const remove = () => {
    rmSync(path, { recursive: true, force: true, maxRetries: 5 });
    callOff();
  };
  return { path, remove };
}

/** Starts a process in a group of its own, which cannot outlive this process. */
export function launch(
  command: string,
  args: string[],
  options: RunOptions,
  log?: number,
): ChildProcess & { pid: number } {
  const child = spawn(command.includes("/") || options.env?.PATH ? command : (which(command) ?? command), args, {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
    detached: true,
    stdio: [options.input === undefined ? "ignore" : "pipe", log ?? "pipe", log ?? "pipe"],
  });
  if (child.pid === undefined) {
    child.on("error", () => {});
    throw new Error(`Cannot run ${command}: it is not installed, or not executable`);
  }
  child.once("close", afterExit('kill -s KILL -- "-$1"', String(child.pid)));
  child.stdin?.on("error", () => {}).end(options.input);
  return child as ChildProcess & { pid: number };
}

/** Starts a command and collects what it prints. */
export function start(command: string, args: string[], options: RunOptions = {}): Running {
  const child = launch(command, args, options);
  const text = { stdout: "", stderr: "", output: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream]?.setEncoding("utf8").on("data", (chunk: string) => {
      text[stream] += chunk;
      text.output += chunk;
    });
  }
  return {
    pid: child.pid,
    output: () => text.output,
    kill: (name) => void child.kill(name),
    killGroup: (name) => void signal(-child.pid, name),
    done: new Promise((resolve) => child.once("close", (code) => resolve({ code, ...text }))),
  };
}

/** Runs a command and returns its standard output. Throws, with what it printed, unless it succeeds. */
export async function run(command: string, args: string[], options: RunOptions = {}): Promise<string> {
  const { code, stdout, output } = await start(command, args, options).done;
  if (code !== 0) throw new Error(`${[command, ...args].join(" ")} exited with ${code}:\n${output.slice(-4000)}`);
  return stdout;
}
