import { type Bag, filterValues } from "../runtime/values";

/** The settings that decide what a delete may do. */
export const GUARDS = ["maxWipesPerRun", "requirePlan", "onDelete"];

export const guardsOf = (config: Bag): Bag => filterValues(config, (_, key) => GUARDS.includes(key));

/** Pulumi's name for the provider that a stack's config sets up. */
export const isDefaultProvider = (name: string): boolean => /^default(_|$)/.test(name);

/**
 * A destroy configures providers from state, which holds the guards of the last `up`. The stack's config as it is now
 * overrules them. A provider that the program declares has its own, but `requirePlan` holds for the whole stack.
 */
export function withCurrentGuards(given: Bag, name: string, stackConfig: Bag): Bag {
  const current = guardsOf(stackConfig);
  if (!isDefaultProvider(name)) return String(current.requirePlan) === "true" ? { ...given, requirePlan: true } : given;
  const rest = filterValues(given, (_, key) => !GUARDS.includes(key));
  // A checkout that lacks the stack's config file has not lifted its guards.
  const missing = Object.keys(stackConfig).length === 0 && Object.keys(rest).some((key) => !/^(version|__)/.test(key));
  return missing ? given : { ...rest, onDelete: given.onDelete, ...current };
}
