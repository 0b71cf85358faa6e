import type { Effect } from "../../../core/resource/effect";
import type { Operation } from "../../../core/runtime/operation";
import { type Permit, permit } from "../../../core/safety/permit";

/** For a call that could do harm, made on something that holds nothing of value and that nothing depends on. */
export const harmless = (operation: Operation, action: string, noun: string, name: string): Promise<Permit> =>
  permit(operation, () => ({ harm: "none" as const, action, object: { noun, name }, because: [] }));

export function erasure(action: "rebuild" | "delete", id: string, because: string[], more?: Partial<Effect>): Effect {
  return { harm: "erase", action, object: { noun: "volume", name: id }, because, erases: "all data on it", ...more };
}
