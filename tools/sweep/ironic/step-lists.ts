import assert from "node:assert/strict";
import { assertHas, type Step } from "../lifecycle";
import { lifecycle } from "./helpers";

const KINDS = [
  { type: "Runbook", path: "runbooks", rank: (order: number) => ({ order }) },
  { type: "DeployTemplate", path: "deploy_templates", rank: (place: number) => ({ priority: 100 - place }) },
];

export const stepListLifecycles = KINDS.map(({ type, path, rank }) =>
  lifecycle(type, async ({ api, stack, name, is, ours }) => {
    const trait = `CUSTOM_${name.toUpperCase().replace("-", "_")}`;
    const list = stack.resource(`ironic:${type}`, trait);
    const listing = (...names: string[]): Omit<Step, "name"> => ({
      up: [[list, { steps: names.map((step, place) => ({ interface: "bios", step, ...rank(place + 1) })) }]],
      async check() {
        const seen = await api.get(`/v1/${path}/${trait}`);
        assertHas(seen, { uuid: list.id, extra: ours() });
        assert.deepEqual(seen.steps.map(({ step }: { step: string }) => step).sort(), names.toSorted());
      },
    });
    return [
      { name: "create", ...listing("factory_reset") },
      { name: "update", ...listing("apply_configuration", "factory_reset") },
      { name: "delete", destroy: list, check: () => is(`${path}/${trait}`, undefined) },
    ];
  }),
);
