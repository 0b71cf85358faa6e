// What a provider needs to know and the engine's requests do not say: which command runs, the stack's config as it is
// now, and the rest of its state.
import { execFile, execFileSync } from "node:child_process";
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { availableParallelism } from "node:os";
import { delimiter, dirname } from "node:path";
import { parseArgs, promisify } from "node:util";
import type { Surroundings } from "../core/lifecycle/handlers";
import type { InState } from "../core/resource/contract";
import { PACKAGE } from "../core/resource/package-schema";
import type { Environment } from "../core/runtime/session";
import { parseUrn } from "../core/runtime/urn";
import { type Bag, filterValues } from "../core/runtime/values";
import { reveal } from "../core/schema/secrets";
import { findManifest, ownConfig } from "../project";
import { tokenOf } from "./dynamic/context";
import { decodeSecrets, type ExportedResource, entriesOf, type Scope } from "./exported-state";
import { engineAddress } from "./lifetime";

const ANSWER_MS = 60_000;

export interface ProcessInfo {
  parent: number;
  /** Its command line. From `ps`, an argument with spaces is several words. */
  words: string[];
  cwd?: string;
  executable?: string;
}

export function readFromProc(pid: number): ProcessInfo {
  const link = (name: string) =>
    existsSync(`/proc/${pid}/${name}`) ? readlinkSync(`/proc/${pid}/${name}`) : undefined;
  return {
    parent: Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]),
    words: readFileSync(`/proc/${pid}/cmdline`, "utf8").replace(/\0+$/, "").split("\0"),
    cwd: link("cwd"),
    executable: link("exe"),
  };
}

export function readFromPs(pid: number): ProcessInfo {
  const line = execFileSync("ps", ["-ww", "-o", "ppid=", "-o", "args=", "-p", String(pid)], { stdio: "pipe" });
  const [parent, ...words] = String(line).trim().split(/\s+/);
  return { parent: Number(parent), words };
}

/** The nearest process from `pid` upwards that is no launcher. A launcher passes on the engine's address, last. */
export function findEngine(pid: number, address: string, read: (pid: number) => ProcessInfo): ProcessInfo | undefined {
  try {
    const found = read(pid);
    // `sh -c` has the whole command in one argument.
    const isLauncher = found.words.join(" ").split(/\s/).at(-1) === address;
    return isLauncher ? findEngine(found.parent, address, read) : found;
  } catch {
    return undefined;
  }
}

const valued = (short?: string) => ({ type: "string", ...(short && { short }) }) as const;
const bare = (short?: string) => ({ type: "boolean", ...(short && { short }) }) as const;

/** The flags that may stand before the command. Pulumi would take the word after any other for that flag's value. */
const LEADING_FLAGS = {
  color: valued(),
  "config-file": valued(),
  cwd: valued("C"),
  "disable-integrity-checking": bare(),
  emoji: bare("e"),
  "fully-qualify-stack-names": bare("Q"),
  logflow: bare(),
  logtostderr: bare(),
  memprofilerate: valued(),
  "non-interactive": bare(),
  "otel-traces": valued(),
  profiling: valued(),
  stack: valued("s"),
  tracing: valued(),
  "tracing-header": valued(),
  verbose: valued("v"),
};

/** With the flags that we read, and those whose value could pass for one of them. */
const FLAGS = {
  ...LEADING_FLAGS,
  config: valued("c"),
  exclude: valued("x"),
  message: valued("m"),
  parallel: valued("p"),
  target: valued("t"),
  "target-replace": valued(),
};

export interface Command {
  destroys: boolean;
  /** A destroy with no target and no exclusion. */
  whole: boolean;
  /** Unknown unless the command is one that deletes. */
  scope?: Scope;
  stack?: string;
  configFile?: string;
  /** How many resources the engine works on at once, if `--parallel` was left at its default. */
  defaultSlots?: number;
}

const isUpdate = (word: string) => ["up", "update", "watch"].includes(word);
const unquoted = (item: string) => item.replace(/^\s*"?|"?\s*$/g, "");

/** Reads the CLI's arguments. In doubt the command is an `up`, so that a mistake costs a saved plan and never data. */
export function parseCommand(args: string[], env: Environment): Command {
  const { tokens } = parseArgs({ args, options: FLAGS, strict: false, tokens: true });
  const flags = tokens.filter((token) => token.kind === "option");
  const variable = (name: string) => env[`PULUMI_OPTION_${name.toUpperCase().replaceAll("-", "_")}`] || undefined;
  // Pulumi reads `-s=dev` as `-s dev`.
  const given = (name: string) =>
    flags.filter((flag) => flag.name === name).map(({ value }) => value?.replace(/^=/, "") ?? "true");
  const option = (name: string) => given(name).at(-1) ?? variable(name);
  const isOn = (name: string) => /^(t|true|1)$/i.test(option(name) ?? "");
  // A variable's list is added to the flags' own.
  const list = (name: string) => [...(variable(name)?.split(",") ?? []).map(unquoted), ...given(name)];

  const verb = tokens.find((token) => token.kind !== "option" || !Object.hasOwn(LEADING_FLAGS, token.name));
  const named = verb?.kind === "positional" && ["destroy", "down", "dn"].includes(verb.value);
  // `ps` loses quoting, so `-C "my destroy" up` would pass for a destroy.
  const destroys = named && (verb.index === 0 || !args.some(isUpdate));
  const scope = {
    targets: [...list("target"), ...list("target-replace")],
    excludes: list("exclude"),
    targetDependents: isOn("target-dependents"),
    excludeDependents: isOn("exclude-dependents"),
    ignoreProtect: isOn("ignore-protect") && !isOn("exclude-protected"),
  };
  const partial = scope.targets.length > 0 || scope.excludes.length > 0 || isOn("exclude-protected");
  return {
    destroys,
    whole: destroys && !partial,
    scope: destroys || args.some(isUpdate) ? scope : undefined,
    stack: option("stack"),
    configFile: option("config-file"),
    defaultSlots: args.length > 0 && !option("parallel") ? 4 * availableParallelism() : undefined,
  };
}

let running: (Command & Partial<ProcessInfo>) | undefined;

/** The command that started this provider. An `up` of an empty program sends the same requests as a `destroy`. */
function command(): Command & Partial<ProcessInfo> {
  if (!running) {
    const read = existsSync("/proc/self/cmdline") ? readFromProc : readFromPs;
    const engine = engineAddress ? findEngine(process.ppid, engineAddress, read) : undefined;
    running = { ...engine, ...parseCommand(engine?.words.slice(1) ?? [], process.env) };
  }
  return running;
}

/** Runs the engine's own CLI where the engine runs. Gives `undefined` if the CLI cannot tell. */
function ask<T>(...args: string[]): Promise<T | undefined> {
  const { cwd, executable } = command();
  const manifest = findManifest(process.cwd());
  // Those are meant for the engine's command, and would change what this one reads or prints.
  const env = filterValues(process.env, (_, name) => !name.startsWith("PULUMI_OPTION_"));
  return promisify(execFile)("pulumi", [...args, "--non-interactive"], {
    cwd: cwd ?? (manifest && dirname(manifest)),
    env: executable ? { ...env, PATH: `${dirname(executable)}${delimiter}${env.PATH}` } : env,
    maxBuffer: Number.POSITIVE_INFINITY,
    timeout: ANSWER_MS,
  })
    .then(({ stdout }) => JSON.parse(stdout) as T)
    .catch(() => undefined);
}

const answers = new Map<string, Promise<unknown>>();

/** Asks about the stack of a URN, once a run. A URN does not name the stack's organisation, and `--stack` may. */
function askAbout<T>(urn: string, ...args: string[]): Promise<T | undefined> {
  const { stack } = parseUrn(urn);
  const isThisStack = (name = "") => name.split("/").at(-1) === stack;
  async function answer() {
    const given = command().stack;
    const direct = await ask<T>(...args, `--stack=${isThisStack(given) ? given : stack}`);
    if (direct || given) return direct;
    const stacks = await ask<{ name: string; current: boolean }[]>("stack", "ls", "--json");
    const selected = stacks?.find(({ name, current }) => current && name !== stack && isThisStack(name));
    return selected && ask<T>(...args, `--stack=${selected.name}`);
  }
  const key = [stack, ...args].join(" ");
  if (!answers.has(key)) answers.set(key, answer());
  return answers.get(key) as Promise<T | undefined>;
}

/** The stack's `baremetal:` settings as they are now, as text, less the values of secrets. */
export async function currentConfig(urn: string): Promise<Bag | undefined> {
  const { configFile } = command();
  const listed = await askAbout<Bag>(urn, "config", "--json", ...(configFile ? [`--config-file=${configFile}`] : []));
  return listed && ownConfig(listed);
}

/** The `baremetal:` settings of the last `up` that has ended, from the stack's history. */
export async function configOfLastUp(urn: string): Promise<Bag | undefined> {
  const history = await askAbout<{ kind: string; result: string; config: Bag }[]>(urn, "stack", "history", "--json");
  const last = history?.find(({ kind, result }) => kind === "update" && result !== "in-progress");
  return last && ownConfig(last.config);
}

interface ExportedState {
  resources: ExportedResource[];
  pending_operations?: { type: string; resource: ExportedResource }[];
}

/** The stack's state as it was when this run first asked. */
async function exportedState(urn: string, ...flags: string[]): Promise<ExportedState | undefined> {
  const exported = await askAbout<{ deployment: Partial<ExportedState> }>(urn, "stack", "export", ...flags);
  const state = exported && { ...exported.deployment, resources: exported.deployment.resources ?? [] };
  // Another project or backend may have a stack of the same name.
  return state?.resources.every((one) => parseUrn(one.urn).project === parseUrn(urn).project) ? state : undefined;
}

export const exportedResources = async (urn: string, ...flags: string[]) =>
  (await exportedState(urn, ...flags))?.resources;

/** The engine shows a provider one resource at a time, so the rest of the state has to come from the CLI. */
function inState(urn: string): InState {
  const { name } = parseUrn(urn);
  return async (token, id) => {
    const resources = (await exportedResources(urn)) ?? [];
    const isOurs = resources.some((one) => one.id === id && parseUrn(one.urn).name === name);
    return isOurs ? resources.some((one) => one.id === id && tokenOf(one.type) === token) : undefined;
  };
}

/** What both hosts tell the handlers. Each adds the stack's config, which it may know without asking. */
export const surroundings: Surroundings = {
  inState,
  command,
  async stateOf(urn) {
    const opened = await exportedResources(urn, "--show-secrets");
    // A provider cannot see a passphrase that was typed at Pulumi's prompt.
    const resources = opened ?? (await exportedResources(urn));
    return resources && entriesOf(resources, urn, command().scope).map((entry) => ({ ...entry, sealed: !opened }));
  },
  async pendingCreates(urn) {
    const state = (await exportedState(urn, "--show-secrets")) ?? (await exportedState(urn));
    return (state?.pending_operations ?? [])
      .filter(({ type, resource }) => type === "creating" && !resource.retainOnDelete && !resource.protect)
      .map(({ resource }) => ({ token: tokenOf(resource.type), name: parseUrn(resource.urn).name }));
  },
  async providersOf(urn) {
    const resources = (await exportedResources(urn, "--show-secrets")) ?? (await exportedResources(urn)) ?? [];
    return resources
      .filter(({ type }) => type === `pulumi:providers:${PACKAGE}`)
      .map(({ inputs = {} }) => reveal(decodeSecrets(inputs) as Bag));
  },
};
