import { expect, test } from "vitest";
import { agentLingers } from "../../../provider/ironic/client/fast-track";

test("Ironic believes in the agent of the last deploy for five minutes", () => {
  const heard = { agent_url: "https://192.0.2.40:9999", agent_last_heartbeat: "2026-01-01T12:00:00.000000" };
  const at = (time, info = heard, provision_state = "active") =>
    agentLingers({ provision_state, driver_internal_info: info }, Date.parse(`2026-01-01T${time}Z`));
  expect([at("12:01:00"), at("12:05:01"), at("09:00:00")]).toEqual([true, false, true]);
  expect([at("12:01:00", { ...heard, agent_url: undefined }), at("12:01:00", heard, "deploy failed")]).toEqual([
    false,
    false,
  ]);
});

test("a login that cannot see the agent counts from the end of the deploy", () => {
  const leased = {
    provision_state: "active",
    provision_updated_at: "2026-01-01T12:00:00+00:00",
    driver_internal_info: {},
    hidden: ["driver_internal_info"],
  };
  const lingers = ["direct", "fake"].map((deploy_interface) =>
    agentLingers({ ...leased, deploy_interface }, Date.parse("2026-01-01T12:01:00Z")),
  );
  expect(lingers).toEqual([true, false]);
});
