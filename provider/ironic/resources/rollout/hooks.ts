import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { formatDuration } from "../../../core/runtime/duration";
import { messageOf, ProviderError } from "../../../core/runtime/errors";
import { readStart, request } from "../../../core/runtime/http";
import type { Operation } from "../../../core/runtime/operation";
import type { Environment } from "../../../core/runtime/session";
import { credentialsInUrls, isCredentialKey } from "../../../core/schema/credentials";
import { scrub } from "../../../core/schema/secrets";
import { parseDuration } from "../../../core/schema/units";
import { labelOf, type Node } from "../../client/types";
import type { Rollout } from "./inputs";

const QUOTED_CHARACTERS = 1000;
/** Far more output is kept than is quoted, so that a secret is whole when it is blanked. */
const KEPT_CHARACTERS = 16_384;
// How long the last of a failed command's output may take to arrive. A daemon that it started may hold the pipe for good.
const OUTPUT_MS = 200;
// setTimeout fires at once when given more than this.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * Runs its arguments, and leaves in their process group a watcher that kills the group when descriptor 3 is closed.
 * The system closes it when this process ends, even by SIGKILL, which no handler of ours could see.
 */
const WATCHED = `( (trap '' HUP INT TERM; read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & ); exec "$@" 2>&1 3<&-`;

/** Runs a rollout's `before` or `after` for one member, if it has one. */
export async function runHook(hook: "before" | "after", rollout: Rollout, node: Node, operation: Operation) {
  if (!rollout[hook]) return;
  const { command, url = "", timeout = "30m" } = rollout[hook];
  const [name, { group }] = [labelOf(node), rollout];
  const variables = {
    BAREMETAL_HOOK: hook,
    BAREMETAL_GROUP: group,
    BAREMETAL_NODE: name,
    BAREMETAL_NODE_UUID: node.uuid,
  };
  const ended = new AbortController();
  operation.progress(`running rollout.${hook} for node ${name}`);
  try {
    const work = command
      ? run(command, variables, operation, ended.signal)
      : post(new URL(url), { hook, group, node: name, uuid: node.uuid }, operation, ended.signal);
    await operation.untimed(Promise.race([work, expire(parseDuration(timeout), ended.signal)]));
  } catch (error) {
    operation.signal.throwIfAborted();
    const outcome = hook === "before" ? "so the machine was not touched" : "which may still be drained";
    throw new ProviderError(`rollout.${hook} failed for node ${name}, ${outcome}: ${messageOf(error)}`);
  } finally {
    ended.abort();
  }
}

async function expire(limitMs: number, signal: AbortSignal): Promise<never> {
  for (let left = limitMs; left > 0; left -= LONGEST_TIMER_MS)
    await delay(Math.min(left, LONGEST_TIMER_MS), undefined, { signal });
  throw new ProviderError(`it did not end within ${formatDuration(limitMs)}`);
}

const holdsCredential = ([name, value = ""]: [string, string | undefined]) =>
  (isCredentialKey(name) && name !== "PWD") || /_KEY$|CREDENTIALS$/.test(name) || credentialsInUrls(value).length > 0;

/**
 * A hook gets none of Pulumi's variables, and none of the provider's credentials.
 * Other credentials may be the hook's own, so it gets them, and they are blanked in its output.
 */
function environmentOfHooks(): { env: Environment; secrets: string[] } {
  const all = Object.entries(process.env);
  const isRemoved = (variable: [string, string | undefined]) =>
    /^PULUMI_/.test(variable[0]) || (/^(IRONIC|OS|LIBVIRT)_/.test(variable[0]) && holdsCredential(variable));
  return {
    env: Object.fromEntries(all.filter((variable) => !isRemoved(variable))),
    secrets: all.filter(holdsCredential).map(([, value = ""]) => value),
  };
}

/** How much of a text's cut edge may be a piece of a secret, which blanking would not know. Blanking can double it. */
const marginFor = (secrets: string[]) =>
  2 * secrets.reduce((longest, secret) => Math.max(longest, JSON.stringify(secret).length), 2048);

async function run(
  command: string[],
  variables: Environment,
  operation: Operation,
  signal: AbortSignal,
): Promise<void> {
  const { env, secrets: inEnvironment } = environmentOfHooks();
  const known = new Set(operation.secrets);
  // A program that is given --token=abc quotes abc.
  const values = command.filter((word) => known.has(word)).map((word) => word.replace(/^[\w-]+=/, ""));
  const secrets = [...known, ...values, ...inEnvironment];
  const margin = marginFor(secrets);

  const child = spawn("/bin/sh", ["-c", WATCHED, "hook", ...command], {
    env: { ...env, ...variables },
    detached: true,
    stdio: ["ignore", "pipe", "ignore", "pipe"],
  });
  const [, pipe, , lifeline] = child.stdio;
  lifeline?.on("error", () => {});
  signal.addEventListener("abort", () => {
    lifeline?.destroy();
    pipe?.destroy();
  });
  let [output, cut] = ["", false];
  pipe?.setEncoding("utf8").on("data", (text: string) => {
    cut ||= output.length + text.length > KEPT_CHARACTERS + margin;
    output = (output + text).slice(-(KEPT_CHARACTERS + margin));
  });
  const drained = new Promise((resolve) => pipe?.on("close", resolve));

  const [code, killedBy] = await once(child, "exit");
  if (code === 0) return;
  lifeline?.destroy();
  await Promise.race([drained, delay(OUTPUT_MS)]);
  const quote = scrub(output, secrets)
    .slice(cut ? margin : 0)
    .slice(-QUOTED_CHARACTERS);
  throw new ProviderError(`${command[0]} ended with ${killedBy ?? `status ${code}`}\n${quote}`.trim());
}

async function post(url: URL, json: object, operation: Operation, signal: AbortSignal): Promise<void> {
  const { status, body, close } = await request(url, operation.session, { method: "POST", json, signal });
  try {
    if (status < 300) return;
    // The path may hold a token, and an error page often quotes the path.
    const secrets = [...operation.secrets, url.pathname + url.search, url.pathname];
    const margin = marginFor(secrets);
    const { text, cut } = await readStart(body, 4 * (KEPT_CHARACTERS + margin));
    const quote = scrub(text, secrets)
      .slice(0, cut ? -margin : undefined)
      .slice(0, QUOTED_CHARACTERS);
    throw new ProviderError(`${url.origin} answered HTTP ${status}\n${quote}`.trim());
  } finally {
    await close();
  }
}
