import { expect, test } from "vitest";
import { agentLingersMs } from "../../../provider/ironic/client/fast-track";

test("a re-image waits only while Ironic still believes in the agent of the last deploy", () => {
  const heard = { agent_url: "https://192.0.2.40:9999", agent_last_heartbeat: "2026-01-01T12:00:00.000000" };
  const at = (time, info = heard, provision_state = "active") =>
    agentLingersMs({ provision_state, driver_internal_info: info }, Date.parse(`2026-01-01T${time}Z`));
  expect([at("12:01:00"), at("12:05:01"), at("09:00:00")]).toEqual([240_000, 0, 300_000]);
  expect([at("12:01:00", { ...heard, agent_url: undefined }), at("12:01:00", heard, "deploy failed")]).toEqual([0, 0]);
});

test("a login that cannot see the agent counts from the end of the deploy", () => {
  const leased = {
    provision_state: "active",
    provision_updated_at: "2026-01-01T12:00:00+00:00",
    driver_internal_info: {},
    hidden: ["driver_internal_info"],
  };
  const waits = ["direct", "fake"].map((deploy_interface) =>
    agentLingersMs({ ...leased, deploy_interface }, Date.parse("2026-01-01T12:01:00Z")),
  );
  expect(waits).toEqual([240_000, 0]);
});
