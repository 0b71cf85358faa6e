import type { Plan, Step } from "../../../core/resource/contract";
import { Refusal } from "../../../core/runtime/errors";
import { stopOf } from "../storage/pool-calls";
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

const keeping = ({ name }: FoundPool, what: string, value: string | undefined, why: string) =>
  new Refusal(`The pool ${name} has the ${what} ${value}, and ${why}. Keep that ${what}, or declare another pool.`);

export function assertEmpty(found: FoundPool, move: [string, string | undefined], volumes: string[]): void {
  if (volumes.length > 0) throw keeping(found, ...move, `its volumes would be left behind (${sample(volumes)})`);
}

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
  const keep = (what: string, value: string | undefined, why: string) => keeping(found, what, value, why);
  const type = found.xml.get("@type");
  if (inputs.name !== found.name) throw keep("name", found.name, "libvirt cannot rename a pool");
  if (inputs.type && inputs.type !== type) throw keep("type", type, "that cannot change");
  const notes = found.active ? [] : [`will start pool ${found.name}`];
  const move = moveOf(change, found);
  if (!move) return { steps: [], notes };

  if (kind === "adopt") throw keep(...move, "adopting never moves a pool");
  if (!found.active && kind === "update" && !unfinished && found.record?.notes.leaving === undefined) {
    throw keep(...move, "libvirt cannot tell whether a stopped pool is empty");
  }
  assertEmpty(found, move, volumes);
  const because = change.causes.inputsFor("stop");
  const effect = found.active ? stopOf(found, type, because) : undefined;
  if (effect && because.length === 0)
    throw keep(...move, "moving it would stop the pool, which only an edit of the program may do");
  return { steps: [{ do: "move", effect }], notes };
}
