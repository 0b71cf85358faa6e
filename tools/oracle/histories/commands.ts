// Runs a round's two commands: `pulumi-baremetal plan`, and Pulumi.
import { join } from "node:path";
import type { Json } from "../../lab/ironic-api";
import type { Project } from "../../lab/project";
import type { Named } from "../harm";
import { type Item, type Round, typeOf } from "./item";
import type { Site } from "./site";

const PLAN_FILE = "plan.json";
/** DOMAIN_CREATE and DESTROY, STORAGE_VOL_CREATE_XML, DELETE and UPLOAD, SECRET_DEFINE_XML, DOMAIN_DEFINE_XML_FLAGS. */
const LIBVIRT_WRITES = [9, 12, 93, 94, 208, 142, 350];

/** The flags that the plan and the run share. */
export function scopeOf(
  { refresh, target, oldHalfOnly, replace }: Round,
  project: Project,
  entriesOf: (item: Item) => Json[],
): string[] {
  const own = (item: Item) => `urn:pulumi:${project.stack}::${project.name}::${typeOf(item)}::${item.label}`;
  const targets = target && [
    ...entriesOf(target).map(({ urn }) => urn),
    ...(target.form === "absent" || oldHalfOnly ? [] : [own(target)]),
  ];
  return [
    ...(refresh ? ["--refresh"] : []),
    ...[...new Set(targets)].flatMap((urn) => ["--target", urn]),
    ...(replace ? ["--replace", own(replace)] : []),
  ];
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
  const result = await running.done;
  for (const proxy of Object.values(proxies)) proxy.heal();
  if (!killed) return { ...result, killed };
  await project.pulumi("cancel", "--yes");
  return { ...(round.abandoned ? result : await begin().done), killed };
}
