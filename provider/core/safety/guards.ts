// A guard that state records stays on until somebody lifts it by name: `requirePlan: false`, or another number. A config
// that merely lacks it may be the wrong file.
import { type Bag, compact, filterValues } from "../runtime/values";
import { reveal } from "../schema/secrets";

/** The guards that state keeps on. */
const LASTING = ["maxWipesPerRun", "requirePlan"];

/** The settings that decide what a delete may do. */
export const GUARDS = [...LASTING, "onDelete"];

/** In a provider's inputs: the guards where it contradicted the stack's config, which therefore does not overrule them. */
const OWN_KEY = "__ownGuards";

export const guardsOf = (config: Bag): Bag => filterValues(config, (_, key) => GUARDS.includes(key));

/** Pulumi's name for the provider that a stack's config sets up. A program may use it too. */
export const isDefaultProvider = (name: string): boolean => /^default(_|$)/.test(name);

/** Config arrives as text, and a `Provider`'s arguments may not. */
const textOf = (value: unknown) => (value == null ? undefined : String(reveal(value)));

/** The lasting guards that are on in any of some configs, each at its strictest. */
export function strictestGuards(configs: Bag[]): Bag {
  const limits = configs.map((config) => Number(textOf(config.maxWipesPerRun))).filter(Number.isInteger);
  return compact({
    maxWipesPerRun: limits.length > 0 ? String(limits.reduce((a, b) => Math.min(a, b))) : undefined,
    requirePlan: configs.some((config) => textOf(config.requirePlan) === "true") ? "true" : undefined,
  });
}

/** Whether `config` leaves a lasting guard to what state records. */
export const leavesGuardsUnset = (config: Bag): boolean => LASTING.some((key) => config[key] == null);

/** The recorded guards that stay on although `config` does not have them. */
export const keptGuards = (config: Bag, recorded: Bag[]): Bag =>
  filterValues(strictestGuards(recorded), (_, key) => config[key] == null);

/** What state is to record for a provider that is declared now. The stack's `requirePlan` holds for every provider. */
export function withRecordedGuards(declared: Bag, stackConfig: Bag, recorded: Bag[]): Bag {
  const ofStack = strictestGuards([stackConfig]);
  const inputs: Bag = { ...keptGuards(stackConfig, recorded), ...ofStack, ...compact(declared) };
  if (ofStack.requirePlan && textOf(inputs.requirePlan) === "false") inputs.requirePlan = ofStack.requirePlan;
  const differs = (key: string) => stackConfig[key] != null && textOf(stackConfig[key]) !== textOf(inputs[key]);
  const own = GUARDS.filter((key) => differs(key) && (inputs[key] != null || !LASTING.includes(key)));
  return own.length > 0 ? { ...inputs, [OWN_KEY]: own } : inputs;
}

/**
 * A destroy configures providers from state, which holds the guards of the last `up`. What the stack's config says now
 * overrules them. `onDelete` is no guard of the whole stack: it belongs to the default provider alone.
 */
export function withCurrentGuards(given: Bag, name: string, stackConfig: Bag): Bag {
  const own = Array.isArray(given[OWN_KEY]) ? given[OWN_KEY] : [];
  const overrules = (value: unknown, key: string) =>
    (key === "requirePlan" && textOf(value) === "true") ||
    (!own.includes(key) && (LASTING.includes(key) || isDefaultProvider(name)));
  return { ...given, ...filterValues(compact(guardsOf(stackConfig)), overrules) };
}
