// What the program of a lifecycle has declared, kept apart from the state that the provider writes.
import type { Stack } from "../lab/handlers";
import type { Edit } from "../oracle/causes";
import type { Handle, Step } from "./lifecycle";

interface Declared {
  type: string;
  /** The inputs of its last run that finished. */
  inputs?: object;
}

/** `beforeFirstRun` is awaited once, when the lifecycle has made by hand all that its first resource needs. */
export function watchProgram(stack: Stack, beforeFirstRun: () => Promise<unknown>) {
  const declared = new Map<Handle, Declared>();
  let firstRun: Promise<unknown> | undefined;
  const begin = () => (firstRun ??= beforeFirstRun());

  const makeResource = stack.resource;
  stack.resource = (type: string, name?: string) => {
    const handle = makeResource(type, name);
    const entry: Declared = { type };
    const { up } = handle;
    declared.set(handle, entry);
    handle.up = async (inputs, options) => {
      await begin();
      const result = await up(inputs, options);
      entry.inputs = inputs;
      return result;
    };
    return handle;
  };

  function editOf(handle: Handle, change: Pick<Edit, "after" | "destroyed">): Edit {
    const { type, inputs: before } = declared.get(handle)!;
    const given: Edit["after"] = { ...before, ...change.after };
    return { type, names: [given.name ?? handle.name, given.node, handle.id].filter(Boolean), before, ...change };
  }

  return {
    begin,
    /** In the order of a destroy. */
    handles: () => [...declared.keys()].reverse(),
    /** To be asked before the step runs. */
    editsOf: ({ up = [], destroy }: Pick<Step, "up" | "destroy">): Edit[] => [
      ...up.map(([handle, after]) => editOf(handle, { after })),
      ...(destroy ? [editOf(destroy, { destroyed: true })] : []),
    ],
  };
}

export type Program = ReturnType<typeof watchProgram>;
