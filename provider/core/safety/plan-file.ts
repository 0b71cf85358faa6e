// What `pulumi-baremetal plan` writes, for the command and for the Automation API. saved-plan.ts reads the part that binds.
import { type ListedEffect, phraseOf } from "../resource/effect";

/** The default `--parallel` of a planned run. Pulumi's own is four for each core, and a machine's step is mostly waiting. */
export const FLEET_PARALLEL = 256;

/** An object that carries the stack's mark and is not in its state. */
export interface ListedOrphan {
  /** The token of the resource that would manage it. */
  type: string;
  /** The object's own name. */
  name: string;
  id: string;
  server: string;
  /** The Pulumi name in its mark. */
  resource: string;
  /** What `apply --destroy` does with it. */
  cleanup: "delete" | "release" | "keep";
  why: string;
  /** The command that puts it into the state. Absent if only the mark is left. */
  import?: string;
}

export interface PlanFile {
  format: number;
  project?: string;
  stack: string;
  /** `unnamed` marks a removal that neither the command nor the stack's config names. */
  effects: (ListedEffect & { unnamed?: true })[];
  /** What killed runs left, in the plan of a destroy. */
  orphans?: ListedOrphan[];
}

/** The effects that only a person can confirm, each in words. A run that asks nobody is refused if there are any. */
export function needingConfirmation({ effects }: PlanFile, allowRemovals = false) {
  const phrases = (wanted: PlanFile["effects"]) => [...new Set(wanted.map(phraseOf))];
  return {
    poweredOn: phrases(effects.filter(({ poweredOn }) => poweredOn)),
    removals: phrases(effects.filter(({ unnamed }) => unnamed && !allowRemovals)),
  };
}
