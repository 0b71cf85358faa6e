import type { Command } from "./command";
import { fleetTable, readFleet } from "./fleet";
import { NODE_FILTERS } from "./nodes";
import { watch } from "./watch";

export const status: Command = {
  summary: "list Ironic's nodes with their state, health, owner and last error",
  description: "Lists Ironic's nodes. OWNER is the stack that manages a node, and PROJECT its owner in Ironic.",
  options: {
    ...NODE_FILTERS,
    wide: { help: "add each machine's image, firmware and pending changes" },
    json: { help: "print JSON instead of a table" },
    watch: { short: "w", help: "keep the table up to date; without a terminal, print a line for each change" },
  },
  connects: true,
  async run(invocation) {
    if (invocation.has("watch")) await watch(invocation);
    else {
      const nodes = await invocation.operate(60_000, (operation) => readFleet(invocation, operation));
      invocation.print(invocation.has("json") ? JSON.stringify(nodes, null, 2) : fleetTable(nodes));
    }
    return 0;
  },
};
