import { Machine } from "../../client/machine";
import { markOf, markPatch } from "../../client/marks";
import type { NodeNotes } from "./notes";

/** A node in the hands of its own resource, which alone writes the notes in its mark. */
export class NodeMachine extends Machine {
  note(notes: Partial<NodeNotes>): Promise<void> {
    return this.patch((node) => markPatch(node, markOf(node), notes));
  }
}
