import type { Effect } from "../../../core/resource/effect";

export function erasure(action: "rebuild" | "delete", id: string, because: string[], more?: Partial<Effect>): Effect {
  return { harm: "erase", action, object: { noun: "volume", name: id }, because, erases: "all data on it", ...more };
}
