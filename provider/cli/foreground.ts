// Runs Pulumi on the user's terminal. Pulumi stops cleanly at the first Ctrl-C, and drops its work at the second.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../core/runtime/session";
import { cannotRun } from "./pulumi";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;
// `npx` and `timeout` repeat to their child a signal that they also get or send as a group.
const REPEAT_MS = 250;

/**
 * A terminal signals the whole process group, Pulumi included, but a supervisor may signal this process alone.
 * Node cannot tell which it was. An idle `cat` in the group can: it dies only of the first kind.
 */
function startWitness() {
  const cat = spawn("cat", { stdio: ["pipe", "pipe", "ignore"] });
  const died = once(cat, "close").catch(() => {});
  cat.stdin.on("error", () => {});
  return {
    stop: () => void cat.stdin.end(),
    survived(): Promise<boolean> {
      cat.stdin.end("\n");
      return Promise.race([once(cat.stdout, "data").then(() => true), died.then(() => false)]);
    },
  };
}

/** Each signal reaches Pulumi once. Resolves to its exit code, as a shell would give it. */
export async function runInForeground(args: string[], env: Environment): Promise<{ code: number; signalled: boolean }> {
  let witness = startWitness();
  let [signalled, relaying] = [false, false];
  async function relay(signal: NodeJS.Signals): Promise<void> {
    if (relaying) return;
    signalled = relaying = true;
    await sleep(REPEAT_MS);
    if (await witness.survived()) pulumi.kill(signal);
    if (pulumi.exitCode === null && pulumi.signalCode === null) witness = startWitness();
    relaying = false;
  }
  for (const signal of SIGNALS) process.on(signal, relay);
  const pulumi = spawn("pulumi", args, { env: { ...process.env, ...env }, stdio: "inherit" });
  try {
    const [code, signal] = (await once(pulumi, "exit")) as [number | null, NodeJS.Signals];
    return { code: code ?? 128 + constants.signals[signal], signalled };
  } catch (error) {
    throw cannotRun(error);
  } finally {
    for (const signal of SIGNALS) process.off(signal, relay);
    witness.stop();
  }
}
