import { spawn } from "node:child_process";
import { once } from "node:events";
import { formatDuration } from "../../../core/runtime/duration";
import { messageOf, ProviderError } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { parseDuration } from "../../../core/schema/units";
import { labelOf, type Node } from "../../client/types";
import type { Rollout } from "./inputs";

const QUOTED_CHARACTERS = 1000;
// How long the last of a failed command's output may take to arrive. What it started may hold the pipes for good.
const OUTPUT_MS = 200;

/** Runs a rollout's `before` or `after` for one member, if it has one. */
export async function runHook(hook: "before" | "after", rollout: Rollout, node: Node, operation: Operation) {
  if (!rollout[hook]) return;
  const { command, url = "", timeout = "30m" } = rollout[hook];
  const [name, { group }, limit] = [labelOf(node), rollout, parseDuration(timeout)];
  const expiry = AbortSignal.timeout(limit);
  const signal = AbortSignal.any([operation.signal, expiry]);
  const env = {
    ...process.env,
    // It holds the stack's secrets.
    PULUMI_CONFIG: undefined,
    BAREMETAL_HOOK: hook,
    BAREMETAL_GROUP: group,
    BAREMETAL_NODE: name,
    BAREMETAL_NODE_UUID: node.uuid,
  };
  operation.progress(`running rollout.${hook} for node ${name}`);
  try {
    await operation.untimed(
      command ? run(command, env, signal) : post(url, { hook, group, node: name, uuid: node.uuid }, signal),
    );
  } catch (error) {
    operation.signal.throwIfAborted();
    const why = expiry.aborted ? `it did not end within ${formatDuration(limit)}` : messageOf(error);
    const outcome = hook === "before" ? "so the machine was not touched" : "which may still be drained";
    throw new ProviderError(`rollout.${hook} failed for node ${name}, ${outcome}: ${why}`);
  }
}

async function run([program = "", ...args]: string[], env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<void> {
  const child = spawn(program, args, { env, signal, killSignal: "SIGKILL", stdio: ["ignore", "pipe", "pipe"] });
  const pipes = [child.stdout, child.stderr];
  let output = "";
  for (const pipe of pipes) {
    pipe.setEncoding("utf8").on("data", (text) => {
      output = (output + text).slice(-QUOTED_CHARACTERS);
    });
  }
  const closed = new Promise((resolve) => child.on("close", resolve));
  try {
    const [code, killedBy] = await once(child, "exit");
    if (code === 0) return;
    await Promise.race([closed, once(AbortSignal.timeout(OUTPUT_MS), "abort")]);
    throw new ProviderError(`${program} ended with ${killedBy ?? `status ${code}`}\n${output}`.trim());
  } finally {
    for (const pipe of pipes) pipe.destroy();
  }
}

async function post(url: string, json: object, signal: AbortSignal): Promise<void> {
  const { request } = await import("undici");
  const { statusCode, body } = await request(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(json),
    headersTimeout: 0,
    bodyTimeout: 0,
    reset: true,
    signal,
  });
  if (statusCode < 300) return body.dump();
  // Its path may hold a token.
  const said = (await body.text()).slice(0, QUOTED_CHARACTERS);
  throw new ProviderError(`${new URL(url).origin} answered HTTP ${statusCode}\n${said}`.trim());
}
