import { describe, expect, onTestFinished, test } from "vitest";
import { unique } from "../../../tools/lab/shared";
import { site } from "./support";

const KINDS = [
  { type: "Runbook", path: "runbooks", rank: (order) => ({ order }) },
  { type: "DeployTemplate", path: "deploy_templates", rank: (place) => ({ priority: 100 - place }) },
];

async function declare(type, path) {
  const context = await site();
  const name = unique("CUSTOM").toUpperCase().replace("-", "_");
  const url = `/v1/${path}/${name}`;
  onTestFinished(() => context.api.request("DELETE", url));
  return { ...context, name, url, list: context.stack.resource(`ironic:${type}`, name) };
}

describe.each(KINDS)("a $type", ({ type, path, rank }) => {
  const reset = { interface: "bios", step: "factory_reset", ...rank(1) };
  const login = (args) => ({ interface: "vendor", step: "login", args, ...rank(2) });

  test("is created, edited, put right after a refresh, and deleted", async () => {
    const { list, api, url, proxy } = await declare(type, path);
    const inputs = { steps: [reset, login({ password: "first-secret" })], extra: { team: "a" } };
    await list.up(inputs);
    await list.refresh();
    expect(await list.diff(inputs)).toEqual([]);

    const edited = { steps: [reset, login({ password: "second-secret" })] };
    await list.up(edited);
    expect(proxy.writes.at(-1).body).toContain("second-secret");
    expect((await api.get(url)).extra).not.toHaveProperty("team");
    await api.patch(url, [{ op: "replace", path: "/steps", value: [{ ...reset, args: {} }] }]);
    await list.refresh();
    expect(await list.diff(edited)).toEqual(["steps"]);
    await list.up(edited);
    expect((await api.get(url)).steps).toHaveLength(2);
    await list.destroy();
    expect(await api.find(url)).toBeUndefined();
  });

  test("is imported with no change, and never loses an argument that Ironic masks", async () => {
    const { list, api, name, proxy } = await declare(type, path);
    await api.post(`/v1/${path}`, { name, steps: [login({ user: "u", password: "theirs" }), { ...reset, args: {} }] });
    const inputs = await list.import(name);
    expect(inputs.steps).toEqual([reset, login({ user: "u" })]);
    expect(await list.diff(inputs)).toEqual([]);
    await expect(list.preview({ ...inputs, steps: [login({ user: "v" })] })).rejects.toThrow(
      /masked argument "password"/,
    );
    await expect(list.preview({ ...inputs, steps: [reset, reset] })).rejects.toThrow(/repeats bios.factory_reset/);
    expect(proxy.writes).toEqual([]);
  });
});

test("a runbook's steps stay in the order listed through an edit, and a node with its trait can run it", async () => {
  const { list, api, url, name, byHand } = await declare("Runbook", "runbooks");
  const log = { interface: "vendor", step: "log_passthrough" };
  const reset = { interface: "bios", step: "factory_reset" };
  const apply = { interface: "bios", step: "apply_configuration", args: { settings: [{ name: "A", value: "1" }] } };
  await list.up({ steps: [log], public: true, description: "d" });
  const inputs = { steps: [log, reset, apply], traits: [name] };
  await list.up(inputs);
  await list.refresh();
  expect(await list.diff(inputs)).toEqual([]);
  expect(await api.get(url)).toMatchObject({ public: false, description: null, steps: [log, reset, apply] });

  const { uuid } = await byHand({}, "manageable");
  await api.put(`/v1/nodes/${uuid}/traits/${name}`);
  await api.provision(uuid, "clean", { runbook: name });
  expect((await api.get(`/v1/nodes/${uuid}/bios`)).bios).toMatchObject([{ name: "A", value: "1" }]);
});
