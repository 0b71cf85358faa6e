// What a Node and a Deployment plan, by the node's state, the baseline and the inputs.
import { describe, expect, test } from "vitest";
import { Causes, newBaseline } from "../../../provider/core/resource/causes";
import { shapeOf } from "../../../provider/core/schema/shape";
import { futureNode } from "../../../provider/ironic/client/effects";
import { markEntry } from "../../../provider/ironic/client/marks";
import { deployment } from "../../../provider/ironic/resources/deployment";
import { revisionOf } from "../../../provider/ironic/resources/deployment/revision";
import { node as nodeResource } from "../../../provider/ironic/resources/node";

const mark = { format: 2, owner: "p/s", resource: "n", origin: "created", claim: "c" };
const nodeIn = (provision_state, more = {}) =>
  futureNode({ name: "n", uuid: "u", driver: "fake-hardware", provision_state, power_state: "power off", ...more });

function causesOf(resource, inputs, baseline, accepts = undefined) {
  const { fields } = shapeOf(resource.inputs);
  return new Causes({ fields, inputs, tagged: inputs, baseline, accepts, provisioning: resource.provisioning });
}

/** The steps of an update from `before` to `now`, each of which must have a cause if it harms. */
function planned(resource, { before, now, history = {}, accepts }, found, seen) {
  const baseline = { ...causesOf(resource, before, newBaseline()).afterSuccess({}), ...history };
  const causes = causesOf(resource, now, baseline, accepts);
  const change = { kind: "update", inputs: now, written: before, unknown: [], found, mark, causes };
  try {
    const effects = resource
      .plan({ ...change, digests: causes.digests }, seen)
      .steps.flatMap(({ effect }) => effect ?? []);
    expect(effects.filter((effect) => effect.harm !== "none" && causes.of(effect).length === 0)).toEqual([]);
    return effects.map(({ harm, action }) => `${harm} ${action}`).join(", ");
  } catch (error) {
    if (error.name === "AssertionError") throw error;
    return `refused: ${error.message}`;
  }
}

describe("a Deployment", () => {
  const [A, B] = ["a", "b"].map((letter) => ({ source: `http://i/${letter}`, checksum: letter.repeat(64) }));
  const before = { node: "u", image: A, userData: "one", rebuildTrigger: 1 };
  const rebuild = { onChange: "rebuild" };

  test.for([
    ["nothing changed", "active", rebuild, {}, ""],
    ["a new image, by default", "active", { image: B }, {}, /refused: .*change to image needs a re-image/],
    ["a new image, deferred", "active", { image: B, onChange: "defer" }, {}, ""],
    ["a new image that may rebuild", "active", { image: B, ...rebuild }, {}, "erase re-image"],
    ["new user data that may rebuild", "active", { userData: "two", ...rebuild }, {}, "erase re-image"],
    ["the same digest at a new URL", "active", { image: { ...A, source: "http://j/a" }, ...rebuild }, {}, ""],
    ["a changed trigger", "active", { rebuildTrigger: 2 }, {}, "erase re-image"],
    ["a trigger taken out", "active", { rebuildTrigger: undefined }, {}, ""],
    ["a new image at an adoption", "active", { image: B, ...rebuild }, { accepts: "adoption" }, ""],
    ["a new trigger as a claim is taken back", "active", { rebuildTrigger: 2 }, { accepts: "claim" }, ""],
    ["a new image at an upgrade", "active", { image: B }, { accepts: "upgrade" }, ""],
    ["an image that somebody else changed", "active", rebuild, { runs: { image: B } }, ""],
    ["an edit that a killed run has applied", "active", { image: B, ...rebuild }, { runs: { image: B } }, ""],
    ["a rescue", "active", { rescue: { password: "p" } }, {}, "interrupt rescue"],
    ["a failed re-image, tried again", "deploy failed", { image: B, ...rebuild }, {}, "erase re-image"],
    ["a failed re-image with no edit", "deploy failed", rebuild, {}, /refused: .*may still hold the old system/],
    ["a first deploy", "available", {}, { history: { provisioning: true } }, "erase deploy"],
    ["a first deploy that cleans", "manageable", {}, { history: { provisioning: true } }, "erase clean, none deploy"],
  ])("with %s", ([, state, edit, { runs, ...situation }, expected]) => {
    const inputs = { ...before, ...runs };
    const revision = revisionOf({ inputs, causes: causesOf(deployment, inputs, newBaseline()) }, nodeIn(state));
    const node = nodeIn(state, { instance_info: markEntry(mark, { revision, ran: true }), power_state: "power on" });
    node.driver_internal_info.last_power_state_change = "then";
    const seen = { node, vifs: [], warnings: [] };
    expect(planned(deployment, { before, now: { ...before, ...edit }, ...situation }, node, seen)).toMatch(
      typeof expected === "string" ? new RegExp(`^${expected}$`) : expected,
    );
  });
});

describe("a Node", () => {
  const flash = (version) => ({ firmware: [{ component: "bios", url: "http://f", version }] });
  const first = { history: { provisioning: true } };
  const on = { node: { power_state: "power on" } };
  const service = { serviceOnChange: "service" };

  test.for([
    ["a first provisioning", "enroll", {}, {}, first, "erase clean"],
    ["a first provisioning that inspects", "enroll", {}, { inspect: true }, first, "none inspect, erase clean"],
    ["alreadyDeployed", "enroll", {}, { alreadyDeployed: true }, first, ""],
    ["an operator's manage", "manageable", {}, {}, {}, ""],
    ["an operator's manage against provisionState", "manageable", { provisionState: "available" }, {}, {}, ""],
    [
      "provisionState taken out",
      "manageable",
      { provisionState: "manageable" },
      { provisionState: undefined },
      {},
      "erase clean",
    ],
    ["a cleaning that failed", "clean failed", {}, {}, { history: { begun: ["clean"] } }, "erase clean"],
    ["new firmware", "available", flash("2"), flash("4"), {}, "none clean, erase clean"],
    ["firmware that another tool flashed", "available", flash("2"), {}, {}, ""],
    ["the same, and an inspection", "available", flash("2"), { inspectTrigger: 1 }, {}, "none inspect, erase clean"],
    ["the same while it runs", "active", { ...flash("2"), ...service }, {}, on, ""],
    ["new firmware while it runs", "active", flash("2"), flash("4"), on, /refused: .*serviceOnChange/],
    ["new firmware that may be serviced", "active", flash("2"), { ...flash("4"), ...service }, on, "interrupt service"],
    [
      "new firmware at an upgrade",
      "active",
      flash("2"),
      { ...flash("4"), ...service },
      { ...on, accepts: "upgrade" },
      "",
    ],
    ["a changed rebootTrigger", "active", { rebootTrigger: 1 }, { rebootTrigger: 2 }, on, "interrupt reboot"],
    ["a rebootTrigger at an adoption", "active", {}, { rebootTrigger: 2 }, { ...on, accepts: "adoption" }, ""],
    ["drift from powerState", "active", { powerState: "off" }, {}, on, "interrupt power off"],
  ])("with %s", ([, state, declared, edit, { node: fields, ...situation }, expected]) => {
    const before = { name: "n", driver: "fake-hardware", ...declared };
    const found = { node: nodeIn(state, { extra: markEntry(mark), ...fields }), ports: [], groups: [] };
    const seen = { isEnabled: () => true, warnings: [], firmware: { bios: "3" } };
    expect(planned(nodeResource, { before, now: { ...before, ...edit }, ...situation }, found, seen)).toMatch(
      typeof expected === "string" ? new RegExp(`^${expected}$`) : expected,
    );
  });
});
