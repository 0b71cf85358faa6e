import { ProviderError } from "../core/runtime/errors";
import type { Operation } from "../core/runtime/operation";
import { clientOf } from "../ironic/client/client";
import { diagnoseNode, diagnosisLines } from "../ironic/client/diagnosis";
import { gatherEvidence } from "../ironic/client/evidence";
import { readObject } from "../ironic/client/objects";
import { isMoving } from "../ironic/client/states";
import { labelOf, stepOf } from "../ironic/client/types";
import { type Command, UsageError } from "./command";
import { oneLine } from "./table";

async function evidenceOn(name: string, operation: Operation) {
  const node = await readObject("nodes", name, operation);
  if (node) return gatherEvidence(node, operation);
  throw new ProviderError(
    `Ironic at ${await clientOf(operation).endpoint(operation)} has no node "${oneLine(name)}" that this login can see. ` +
      "Give a node's name or UUID; `pulumi-baremetal status` lists them.",
  );
}

export const explain: Command = {
  summary: "say what a machine is doing, since when, and what may hold it up",
  words: "NODE",
  description: [
    "Says what the machine of an Ironic node is doing, since when, the likely causes if it is stuck, and what to check next.",
    "NODE is the node's name or UUID. It changes nothing, and the exit code is 0 whatever state the node is in.",
  ].join("\n"),
  options: { json: { help: "print JSON instead of sentences" } },
  connects: true,
  async run({ words: [name, ...more], has, operate, reword, print }) {
    if (!name || more.length > 0) throw new UsageError("explain takes the name or UUID of one node");
    const evidence = await operate(60_000, (operation) => evidenceOn(name.trim(), operation));
    const { node, gaps } = evidence;
    const diagnosis = diagnoseNode(evidence);
    if (has("json")) {
      const step = (isMoving(node) && stepOf(node)) || null;
      const data = { name: labelOf(node), uuid: node.uuid, state: node.provision_state, step, ...diagnosis, gaps };
      print(JSON.stringify(data, (_, value) => (typeof value === "string" ? reword(value) : value), 2));
    } else {
      const lines = [...diagnosisLines(diagnosis, evidence), ...gaps.map((gap) => `Not checked: ${gap}`)];
      print(reword(lines.join("\n")));
    }
    return 0;
  },
};
