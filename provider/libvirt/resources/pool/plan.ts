import type { Plan, Step } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import { Refusal } from "../../../core/runtime/errors";
import type { FoundPool } from "../storage/pools";
import { draft, placeIn, skeleton } from "./definition";
import type { PoolChange } from "./inputs";

export interface PoolStep extends Step {
  do: "move";
}

export const sample = (names: string[]) =>
  names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");

/** The part of the pool's place that the inputs change, and its present value. */
export function moveOf(change: PoolChange, found: FoundPool): [string, string | undefined] | undefined {
  const wanted = placeIn(draft(found, change).xml);
  return Object.entries(placeIn(found.xml)).find(([key, value]) => wanted[key] !== value);
}

/** Stopping a folder's pool changes nothing on the host. Any other may be unmounted, deactivated or logged out of. */
export function stopOf(
  { name, uuid }: Pick<FoundPool, "name" | "uuid">,
  type: string | undefined,
  because: string[],
): Effect {
  const harm = (type ?? "dir") === "dir" ? "none" : "interrupt";
  return { harm, action: "stop", object: { noun: "pool", name, id: uuid }, because, fingerprint: uuid };
}

export const harmful = (effect: Effect): Effect[] => (effect.harm === "none" ? [] : [effect]);

/** `volumes` are those of a running pool that is to move. */
export function planPool(change: PoolChange, volumes: string[]): Plan<PoolStep> {
  const { inputs, found, kind, unknown, unfinished } = change;
  if (!found) {
    const pathless = !inputs.path && !inputs.source && !inputs.extraXml && unknown.length === 0;
    if (pathless) throw new Refusal(`The new pool ${inputs.name} needs a \`path\`: its folder on the libvirt host.`);
    // Drafted for the sake of its refusals.
    if (unknown.length === 0) draft({ xml: skeleton(inputs, change.mark.claim) }, change);
    return { steps: [] };
  }
  const keep = (what: string, value: string | undefined, why: string) =>
    new Refusal(`The pool ${found.name} has the ${what} ${value}, and ${why}. Keep that, or declare another pool.`);
  const type = found.xml.get("@type");
  if (inputs.name !== found.name) throw keep("name", found.name, "libvirt cannot rename a pool");
  if (inputs.type && inputs.type !== type) throw keep("type", type, "that cannot change");
  const notes = found.active ? [] : [`will start pool ${found.name}`];
  const move = moveOf(change, found);
  if (!move) return { steps: [], notes };

  if (kind === "adopt") throw keep(...move, "adopting never moves a pool");
  if (!found.active && kind === "update" && !unfinished && found.record?.notes.leaving === undefined) {
    throw keep(...move, "while it is stopped nothing shows whether it is empty");
  }
  if (volumes.length > 0) throw keep(...move, `its volumes would be left behind (${sample(volumes)})`);
  const [effect] = found.active ? harmful(stopOf(found, type, [move[0] === "path" ? "path" : "source"])) : [];
  return { steps: [{ do: "move", effect }], notes };
}
