// Walks the provider's state machine against the transitions of the installed Ironic, down every path.
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { isMoving, next } from "../../../provider/ironic/client/states";
import { ensureIronic } from "../../../tools/lab/ironic";
import { run } from "../../../tools/lab/process";

let transitions: [from: string, event: string, to: string][];
let eventOf: Record<string, string>;

beforeAll(async () => {
  const script = `
import json
from ironic.common import state_machine, states
print(json.dumps([list(state_machine.machine), states.VERBS]))`;
  [transitions, eventOf] = JSON.parse(await run(join(await ensureIronic(), "python"), ["-c", script]));
});

const WORKLOAD = /^(active|rescue|(un)?rescue failed|service failed)$/;
const DEPLOYED = /active|deploy|call-back|rescu|servic|adopt|error/;
/** For each goal, the states in which it may count as reached. */
const REACHED = {
  manageable: new RegExp(`manageable|${DEPLOYED.source}`),
  available: new RegExp(`available|${DEPLOYED.source}`),
  inspected: /^manageable$/,
  configured: /^manageable$/,
  active: WORKLOAD,
  rebuilt: /^active$/,
  adopted: WORKLOAD,
  undeployed: /^(available|manageable|enroll|inspect failed|adopt failed)$/,
  removable: /^(available|manageable|enroll|adopt failed)$/,
};
const FLAGS = [
  {},
  { maintenance: true },
  { maintenance: true, fault: "clean failure" },
  { protected: true },
  { retired: true },
];

/** Where a node may go with no verb from us. A hold ends when an operator says so. */
function drift(state: string): string[] {
  if (/failed$/.test(state)) return [];
  const own = { deleting: ["clean"], cleaning: ["manage"] }[state] ?? [];
  const events = ["done", "fail", "wait", "resume", "hold", "unhold", ...own];
  return transitions.filter(([from, event]) => from === state && events.includes(event)).map(([, , to]) => to);
}

/** Every step that can follow from a start, each once. The walk is finite only if no verb repeats without end. */
function walk(goal, start) {
  const seen = new Map();
  const visit = (node, sent) => {
    const key = JSON.stringify([node, sent]);
    if (seen.has(key)) return;
    expect(new Set(sent).size, key).toBe(sent.length);
    const step = next(node, goal, sent);
    seen.set(key, { node, sent, step });
    const state = node.provision_state;
    if (step.do === "wait") {
      expect(drift(state), `${key} would wait for ever`).not.toEqual([]);
      for (const to of drift(state)) {
        const fault = to === "clean failed" && { maintenance: true, fault: "clean failure" };
        visit({ ...node, provision_state: to, ...fault }, sent);
      }
    } else if (step.do === "send" && step.verb === "recover") {
      visit({ ...node, maintenance: false, fault: null }, [...sent, step.verb]);
    } else if (step.do === "send") {
      const event = eventOf[step.verb] ?? step.verb;
      const to = transitions.find(([from, name]) => from === state && name === event)?.[2];
      expect(to, `Ironic refuses "${step.verb}" at ${key}`).toBeDefined();
      visit({ ...node, provision_state: to }, [...sent, step.verb]);
    }
  };
  visit(start, []);
  return [...seen.values()];
}

const states = () => [...new Set(transitions.map(([from]) => from))];
const walks = (goal) =>
  states().flatMap((provision_state) => FLAGS.flatMap((flags) => walk(goal, { provision_state, ...flags })));

test.each(Object.keys(REACHED))('"%s" ends from every state, by verbs that Ironic takes, each sent once', (goal) => {
  const ends = walks(goal).filter(({ step }) => step.do === "done");
  expect(ends.length).toBeGreaterThan(0);
  for (const { node } of ends) expect(node.provision_state).toMatch(REACHED[goal]);
});

test("only undeploying and re-imaging ever touch a workload, and never a protected one", () => {
  for (const goal of Object.keys(REACHED)) {
    for (const { node, step } of walks(goal)) {
      if (step.do !== "send") continue;
      if (WORKLOAD.test(node.provision_state)) expect(["undeployed", "rebuilt"]).toContain(goal);
      if (node.protected) expect(["deleted", "rebuild"]).not.toContain(step.verb);
      if (step.verb === "recover") expect(node.fault).toBe("clean failure");
    }
  }
});

test("a state counts as passing exactly when Ironic leaves it unasked", () => {
  expect(states().length).toBeGreaterThanOrEqual(30);
  for (const state of states()) expect(isMoving({ provision_state: state }), state).toBe(drift(state).length > 0);
});

test("a state that a later Ironic adds is waited out", () => {
  const goals = fc.constantFrom(...Object.keys(REACHED));
  const property = fc.property(fc.string(), goals, (name, goal) => {
    expect(next({ provision_state: `new ${name}` }, goal, [])).toEqual({ do: "wait" });
  });
  fc.assert(property, { seed: 1 });
});
