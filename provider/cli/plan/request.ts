// The flags of `pulumi up` and `pulumi destroy` that change what a run harms. The preview and the run both get them.
import { FLEET_PARALLEL } from "../../core/safety/plan-file";
import { type Invocation, type Option, UsageError } from "../command";

/** A flag that is passed on to Pulumi. `only` names the command that has it, where the other does not. */
export type PassedOption = Option & { only?: "up" | "destroy" };

export const SCOPE = {
  stack: { value: "NAME", short: "s", help: "the stack, if not the selected one" },
  refresh: { short: "r", help: "read every object's state first" },
  "run-program": { help: "run the program for a refresh or a destroy too" },
  target: { value: "URN", short: "t", help: "only this resource; may be repeated" },
  "target-dependents": { help: "and what depends on the targets" },
  exclude: { value: "URN", short: "x", help: "all but this resource; may be repeated" },
  "exclude-dependents": { only: "up", help: "and not what depends on the exclusions" },
  "exclude-protected": { only: "destroy", help: "with --destroy: all but the protected resources" },
  "ignore-protect": { help: "also delete or replace protected resources" },
  replace: { value: "URN", only: "up", help: "replace this resource; may be repeated" },
  "target-replace": { value: "URN", only: "up", help: "both --target and --replace" },
  "config-file": { value: "FILE", help: "take the stack's config from this file" },
  config: { value: "KEY=VALUE", short: "c", help: "set a config value, which Pulumi saves; may be repeated" },
  "config-path": { help: "the keys of --config are paths" },
  "override-env": { value: "NAME=NAME", help: "use another ESC environment in place of one" },
  "policy-pack": { value: "PATH", only: "up", help: "run a policy pack, which may change inputs" },
  "policy-pack-config": { value: "FILE", only: "up", help: "the config of that pack" },
  parallel: {
    value: "N",
    short: "p",
    help: `how many resources to work on at once (default ${FLEET_PARALLEL}, or more for a larger fleet)`,
  },
} satisfies Record<string, PassedOption>;

export interface Request {
  stack: string | undefined;
  configFile: string | undefined;
  destroy: boolean;
  /** No target or exclusion narrows the run. */
  whole: boolean;
  /** For Pulumi's command line. */
  flags: string[];
  /** Whether the user has set `--parallel`. */
  ownParallel: boolean;
}

export function flagsOf(options: Record<string, PassedOption>, { values, has }: Invocation): string[] {
  const command = has("destroy") ? "destroy" : "up";
  return Object.entries(options).flatMap(([name, { value, only = command }]) => {
    if (!has(name)) return [];
    if (only === "up" && command === "destroy")
      throw new UsageError(`--destroy and --${name} cannot be given together`);
    if (only !== command) throw new UsageError(`--${name} needs --destroy`);
    return value ? values(name).map((given) => `--${name}=${given}`) : [`--${name}`];
  });
}

/** Pulumi also takes each flag from a variable. */
const variableFor = (flag: string) => process.env[`PULUMI_OPTION_${flag.toUpperCase().replaceAll("-", "_")}`];

export function requestOf(invocation: Invocation): Request {
  const { values, has } = invocation;
  const isSet = (flag: string) => has(flag) || !/^(|0|false)$/i.test(variableFor(flag) ?? "");
  if (values("parallel").some((given) => !/^[1-9]\d{0,8}$/.test(given))) {
    throw new UsageError("--parallel takes a whole number above 0");
  }
  const ownParallel = isSet("parallel") || !!process.env.PULUMI_PARALLEL;
  return {
    stack: values("stack").at(-1) ?? variableFor("stack"),
    configFile: values("config-file").at(-1),
    destroy: has("destroy"),
    whole: !["target", "target-replace", "exclude", "exclude-protected"].some(isSet),
    flags: [...flagsOf(SCOPE, invocation), ...(ownParallel ? [] : [`--parallel=${FLEET_PARALLEL}`])],
    ownParallel,
  };
}

/** More slots than this only add to Ironic's queue, and to the plugin's memory. */
const MOST_PARALLEL = 1000;

/** The request with a slot for each of `count` resources, since a machine holds its slot while it waits. */
export function withSlotsFor(count: number, request: Request): Request {
  if (request.ownParallel) return request;
  const slots = Math.min(Math.max(count, FLEET_PARALLEL), MOST_PARALLEL);
  const others = request.flags.filter((flag) => !flag.startsWith("--parallel="));
  return { ...request, flags: [...others, `--parallel=${slots}`] };
}
