import { closeSync, openSync, readdirSync, readFileSync } from "node:fs";
import { launch, type RunOptions, signal, until } from "./process";

export interface DaemonOptions extends RunOptions {
  /** The file that its output is appended to. */
  log: string;
  /** The command only waits for the real service, as nsenter does. It is spared the signal, to reap its child. */
  wrapper?: boolean;
}

/** The processes of a group that have not ended. Signal 0 would count the unreaped ones too. */
export function livingMembers(group: number): number[] {
  const isMember = (pid: number) => {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
      const [state, , groupId] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      return state !== "Z" && Number(groupId) === group;
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").map(Number).filter(Boolean).filter(isMember);
}

export interface Daemon {
  pid: number;
  /** Polls `probe`, whose errors count as "not yet". Fails with the end of the log if the daemon dies first. */
  ready(probe: () => unknown): Promise<void>;
  /** Signals its group and waits for it to end. */
  stop(signal?: NodeJS.Signals): Promise<void>;
}

export function startDaemon(command: string, args: string[], options: DaemonOptions): Daemon {
  const log = openSync(options.log, "a");
  const child = launch(command, args, options, log);
  closeSync(log);
  const ended = () => child.exitCode !== null || child.signalCode !== null;
  let stopped = false;

  async function stop(name: NodeJS.Signals = "SIGKILL") {
    if (stopped) return;
    stopped = true;
    const wrapped = options.wrapper ? livingMembers(child.pid).filter((pid) => pid !== child.pid) : [];
    for (const pid of wrapped.length > 0 ? wrapped : [-child.pid]) signal(pid, name);
    await until(`${command} to stop`, () => livingMembers(child.pid).length === 0, 60_000).catch(() => {});
    signal(-child.pid, "SIGKILL");
  }

  async function ready(probe: () => unknown) {
    const answers = async () => probe();
    try {
      await until(
        `${command} to start`,
        () => {
          if (ended()) throw new Error(`${command} exited with ${child.exitCode ?? child.signalCode} while starting`);
          return answers().catch(() => false);
        },
        300_000,
      );
    } catch (error) {
      await stop();
      throw new Error(`${(error as Error).message}. Its log ends:\n${readFileSync(options.log, "utf8").slice(-3000)}`);
    }
  }

  return { pid: child.pid, ready, stop };
}
