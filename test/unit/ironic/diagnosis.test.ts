import { expect, test } from "vitest";
import { diagnoseNode, diagnosisLines, diagnosisRemark } from "../../../provider/ironic/client/diagnosis";
import { futureNode } from "../../../provider/ironic/client/effects";

const now = Date.parse("2030-01-01T12:00:00Z");
/** As in `driver_internal_info`: in UTC, with no zone. */
const ago = (seconds) => new Date(now - seconds * 1000).toISOString().replace("Z", "");
const SHRED = { clean_step: { interface: "deploy", step: "erase_devices" } };

/** A node whose state Ironic last stamped `quiet` seconds ago. */
const nodeIn = (state, quiet, fields = {}) =>
  futureNode({
    name: "w-0",
    provision_state: state,
    provision_updated_at: `${ago(quiet)}+00:00`,
    power_state: "power on",
    boot_interface: "redfish-virtual-media",
    ...fields,
  });
const heard = (seconds, more = {}) => ({
  driver_internal_info: { agent_url: "https://192.0.2.9:9999", agent_last_heartbeat: ago(seconds), ...more },
});
const failed = (last_error, fields = {}) => nodeIn("deploy failed", 5, { last_error, ...fields });

test.each([
  ["a boot that has just begun", nodeIn("clean wait", 60), "working still-booting no-address unreadable-iso"],
  ["a boot that never ends", nodeIn("wait call-back", 700), "stuck no-address unreadable-iso ironic-unreachable"],
  ["a network boot", nodeIn("clean wait", 700, { boot_interface: "ipxe" }), "stuck no-address no-network-boot"],
  ["a static address", nodeIn("clean wait", 700, { network_data: { links: [] } }), "stuck wrong-address"],
  ["legacy BIOS with no bootMode", nodeIn("inspect wait", 700, { boot_mode: "bios" }), "stuck boot-mode no-address"],
  ["Secure Boot", nodeIn("clean wait", 700, { secure_boot: true }), "stuck secure-boot"],
  ["an empty drive", nodeIn("clean wait", 20), "stuck no-media", { hasMedia: false }],
  ["a node with no ports", nodeIn("inspect wait", 700), "stuck unknown-machine", { ports: 0 }],
  ["an earlier boot's heartbeat", nodeIn("clean wait", 700, heard(710, { agent_url: null })), "stuck no-address"],
  [
    "an earlier boot's URL",
    nodeIn("clean wait", 700, heard(900, { last_power_state_change: ago(705) })),
    "stuck no-address",
  ],
  ["a machine that is off", nodeIn("clean wait", 60, { power_state: "power off" }), "stuck powered-off"],
  ["maintenance", nodeIn("clean wait", 5, { maintenance: true, ...heard(5) }), "stuck maintenance"],
  ["a hold", nodeIn("deploy hold", 5, heard(5)), "stuck hold"],
  ["a shred", nodeIn("clean wait", 5, { ...SHRED, ...heard(5) }), "working slow-step"],
  [
    "a silence that may be normal",
    nodeIn("clean wait", 170, { ...SHRED, ...heard(170) }),
    "working slow-step agent-died",
  ],
  ["a dead agent", nodeIn("clean wait", 400, { ...SHRED, ...heard(400) }), "stuck agent-died agent-offline"],
  ["calls that Ironic dropped while it worked", nodeIn("wait call-back", 5, heard(900)), "working next-heartbeat"],
  ["a call back that hangs", nodeIn("cleaning", 45, { reservation: "c", ...heard(45) }), "stuck agent-port"],
  ["a flash", nodeIn("service wait", 900, { driver_internal_info: { servicing_polling: true } }), "working bmc-step"],
  [
    "a lessee's quiet node",
    nodeIn("wait call-back", 700, { hidden: ["driver_internal_info"] }),
    "stuck agent-died no-address",
  ],
  ["a conductor at work", nodeIn("deploying", 100, { reservation: "c", ...heard(100) }), "working conductor-busy"],
  ["work that no conductor holds", nodeIn("deleting", 100, { reservation: null }), "stuck work-dropped"],
  ["a hidden lock", nodeIn("deleting", 100, { reservation: null, hidden: ["reservation"] }), "working conductor-busy"],
  ["a state of a later Ironic", nodeIn("polishing", 5), "working conductor-busy"],
  ["a running machine", nodeIn("active", 9000), "idle"],
  ["bad health", nodeIn("active", 9000, { health: "Critical" }), "idle hardware"],
  ["a dead BMC", nodeIn("active", 9000, { maintenance: true, fault: "power failure" }), "failed bmc-unreachable"],
  [
    "an error from the history",
    failed(null),
    "failed agent-port",
    { failure: "Failed to connect to the agent running" },
  ],
  ["an error that we do not know", failed("Out of cheese"), "failed"],
  ["a refused login", failed("HTTP GET https://b/redfish/v1 returned code 401."), "failed bmc-login"],
  ["a wrong checksum", failed("Image failed to verify against checksum. location: /dev/sda"), "failed wrong-checksum"],
  ["no root disk", failed("No suitable device was found for deployment using these hints"), "failed no-root-disk"],
  ["Ironic's timeout before any agent", failed("Timeout reached while waiting for callback"), "failed no-address"],
  [
    "Ironic's timeout after one",
    failed("Timeout reached while waiting for callback", heard(1900)),
    "failed agent-died no-address",
  ],
  [
    "Ironic's timeout before a step",
    failed("Timeout reached while cleaning the node. Failed on step {}.", heard(9000)),
    "failed no-address",
  ],
  [
    "Ironic's timeout in a step",
    failed("Timeout reached while cleaning the node. Failed on step {'step': 'x'}."),
    "failed agent-died",
  ],
])("%s", (_, node, expected, more = {}) => {
  const { verdict, causes } = diagnoseNode({ node, now, ...more });
  const words = expected.split(" ");
  expect([verdict, ...causes.map(({ id }) => id)].slice(0, Math.max(words.length, 2))).toEqual(words);
});

test("the sentences date a step from before its heartbeats, and the remark holds no age", () => {
  const listed = { agent_cached_clean_steps: {}, agent_cached_clean_steps_refreshed: ago(7200) };
  const evidence = { node: nodeIn("clean wait", 400, { ...SHRED, ...heard(400, listed) }), now };
  expect(diagnosisLines(diagnoseNode(evidence), evidence)).toEqual([
    'Node w-0 is being cleaned: it has been in state "clean wait" since at least 2030-01-01T10:00:00Z, 2h ago.',
    "Its step is deploy.erase_devices.",
    "The agent has stopped calling.",
    "The agent's last call was 6m40s ago.",
    "Possible causes, the likeliest first:",
    expect.stringMatching(/^ {2}1\. The agent has died.* Open the machine's console/),
    expect.stringMatching(/^ {2}2\. The machine has lost its network\./),
  ]);
  const remark = (later) => diagnosisRemark(diagnoseNode({ ...evidence, now: now + later }), evidence.node);
  expect(remark(90_000)).toBe(remark(0));
});
