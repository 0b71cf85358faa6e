// Runs a round's commands: `pulumi-baremetal plan` and Pulumi, and before them an import or a restore of the state.
import { join } from "node:path";
import type { Json } from "../../lab/ironic-api";
import type { Project } from "../../lab/project";
import type { Named } from "../harm";
import { type Item, isDeclared, labelOf, type Round, typeOf } from "./item";
import type { Site } from "./site";

const PLAN_FILE = "plan.json";
/** Longer than the time limit that the program then sets. A delete keeps its old limit, and would wait for minutes. */
const OUTAGE_MS = 30_000;
/** DOMAIN_CREATE and DESTROY, STORAGE_VOL_CREATE_XML, DELETE and UPLOAD, SECRET_DEFINE_XML, DOMAIN_DEFINE_XML_FLAGS. */
const LIBVIRT_WRITES = [9, 12, 93, 94, 208, 142, 350];
/** Those, and DOMAIN_SET_METADATA. */
const ALL_LIBVIRT_WRITES = [...LIBVIRT_WRITES, 264];

export const urnIn = (project: Project) => (type: string, label: string) =>
  `urn:pulumi:${project.stack}::${project.name}::${type}::${label}`;

/** The flags that the plan and the run share, and the URNs that they leave in the run. */
export function scopeOf(
  round: Round,
  project: Project,
  items: Item[],
  state: Json[],
  entriesOf: (item: Item) => Json[],
) {
  const { refresh, target, exclude, replace } = round;
  const newHalf = (item: Item) => (isDeclared(item) ? [urnIn(project)(typeOf(item), item.label)] : []);
  const oldHalves = (item: Item): string[] => entriesOf(item).map(({ urn }) => urn);
  const targets = target ? [...oldHalves(target), ...(round.oldHalfOnly ? [] : newHalf(target))] : [];
  const excludes = exclude ? [...newHalf(exclude), ...(round.newHalfOnly ? [] : oldHalves(exclude))] : [];
  const labels = ["pool", ...items.filter(isDeclared).flatMap(({ label, nodeLabel }) => [label, nodeLabel])];
  const ours = state.filter((entry) => labels.includes(labelOf(entry))).map(({ urn }) => urn);
  const replaced = replace === "all" ? ours : replace ? newHalf(replace) : [];
  const each = (flag: string, urns: string[]) => [...new Set(urns)].flatMap((urn) => [flag, urn]);
  return {
    flags: [
      ...(refresh ? ["--refresh"] : []),
      ...each("--target", targets),
      ...each("--exclude", excludes),
      ...each("--replace", replaced),
    ],
    covers: (urn: string) => (targets.length === 0 || targets.includes(urn)) && !excludes.includes(urn),
  };
}

/** The state as `pulumi stack import` takes it, and its resources without the stack itself and its providers. */
export async function backUp(project: Project): Promise<{ backup: string; state: Json[] }> {
  const { stdout: backup } = await project.pulumi("stack", "export");
  const { resources = [] } = JSON.parse(backup).deployment;
  return { backup, state: resources.filter(({ type }: Json) => !/^pulumi:(pulumi|providers):/.test(type)) };
}

export async function restore(project: Project, backup: string): Promise<void> {
  project.write("backup.json", backup);
  await project.pulumi("stack", "import", "--file", "backup.json");
}

/** Imports each item, and a machine's `Node` with it, unprotected. */
export async function importAll(project: Project, items: Item[], idOf: (item: Item) => string): Promise<void> {
  const resources = items.flatMap((item) => [
    ...(item.nodeLabel ? [{ type: typeOf(item, "node"), name: item.nodeLabel, id: item.name }] : []),
    { type: typeOf(item), name: item.label, id: idOf(item) },
  ]);
  project.write("import.json", JSON.stringify({ resources }));
  const flags = ["--protect=false", "--generate-code=false", "--yes", "--skip-preview"];
  await project.pulumi("import", "--file", "import.json", ...flags);
}

/** There are no effects if the preview fails. */
export async function plan(
  round: Round,
  project: Project,
  scope: string[],
): Promise<{ effects?: Named[]; output: string }> {
  const args = ["plan", "--json", "--out", PLAN_FILE, ...scope, ...(round.command === "destroy" ? ["--destroy"] : [])];
  const { code, stdout, output } = await project.cli(...args);
  return { effects: code === 0 ? JSON.parse(stdout).effects : undefined, output };
}

export function flagsOf({ command, runProgram, continueOnError }: Round, scope: string[]): string[] {
  return [
    command,
    ...scope,
    ...(runProgram ? ["--run-program"] : []),
    ...(continueOnError ? ["--continue-on-error"] : []),
  ];
}

export async function run(round: Round, project: Project, scope: string[], { proxies }: Site) {
  project.env.BAREMETAL_PLAN = round.bound ? join(project.dir, PLAN_FILE) : undefined;
  const begin = () => project.spawn(...flagsOf(round, scope), "--yes", "--skip-preview");
  const running = begin();
  let [writes, killed] = [0, false];
  const after = () => {
    killed = true;
    running.killGroup("SIGKILL");
  };
  const isDue = (isWrite: boolean) => isWrite && writes++ === round.killAt;
  proxies.ironic.inject({ at: ({ method }) => isDue(method !== "GET"), fault: "stall-reply", after });
  proxies.libvirt.inject({
    at: ({ procedure }) => isDue(LIBVIRT_WRITES.includes(procedure)),
    fault: "stall-reply",
    after,
  });
  const heal = () => Object.values(proxies).map((proxy) => proxy.heal());
  let outage: NodeJS.Timeout | undefined;
  if (round.writesFail) {
    const reset = { times: Infinity, fault: "reset", before: () => (outage ??= setTimeout(heal, OUTAGE_MS)) } as const;
    proxies.ironic.inject({ at: ({ method }) => method !== "GET", ...reset });
    proxies.libvirt.inject({ at: ({ procedure }) => ALL_LIBVIRT_WRITES.includes(procedure), ...reset });
  }
  let result = await running.done;
  clearTimeout(outage);
  heal();
  if (killed) await project.pulumi("cancel", "--yes");
  if (killed && !round.abandoned) result = await begin().done;
  project.env.BAREMETAL_PLAN = undefined;
  return { ...result, killed };
}
