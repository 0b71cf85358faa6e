// The oracle is worth only what it catches. Each harm is done twice under a plan that names nothing: against the gate,
// and against a gate that this file breaks.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Gate } from "../../provider/core/safety/gate";
import { procedures } from "../../provider/libvirt/client/rpc/procedures";
import { createStack } from "../../tools/lab/handlers";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { startLibvirtProxy } from "../../tools/lab/libvirt-proxy";
import { lab, unique } from "../../tools/lab/shared";
import { unnamedIn } from "../../tools/oracle/harm";
import { ironicJudge } from "../../tools/oracle/ironic";
import { libvirtJudge } from "../../tools/oracle/libvirt";
import { Oracle } from "../../tools/oracle/oracle";
import { FAKE, IMAGE, OTHER_IMAGE } from "./ironic/support";

const { api } = lab.ironic;
const { virsh, scratch } = lab.libvirt;

async function watched() {
  const [ironic, libvirt] = [await startHttpProxy(lab.ironic.endpoint), await startLibvirtProxy(lab.libvirt)];
  const stack = createStack({ ironicEndpoint: ironic.endpoint, libvirtUri: libvirt.uri });
  onTestFinished(async () => {
    vi.restoreAllMocks();
    await Promise.all([ironic.stop(), libvirt.stop()]);
  });
  return { stack, oracle: new Oracle().watch(ironic, ironicJudge(api)).watch(libvirt, libvirtJudge(virsh)) };
}

async function machine(stack, name) {
  onTestFinished(() => api.removeNode(name));
  const [node, deployment] = [stack.resource("ironic:Node", name), stack.resource("ironic:Deployment")];
  const inputs = { ...FAKE, powerState: "on", rebootTrigger: 1 };
  await node.up(inputs);
  await deployment.up({ node: name, image: IMAGE });
  await api.put(`/v1/nodes/${name}/states/power`, { target: "power on" });
  await api.waitFor(name, (seen) => seen.power_state === "power on" && !seen.reservation);
  return {
    "re-image": () => deployment.up({ node: name, image: OTHER_IMAGE, onChange: "rebuild" }),
    undeploy: () => deployment.destroy(),
    reboot: () => node.up({ ...inputs, rebootTrigger: 2 }),
  };
}

async function volume(stack, name) {
  mkdirSync(join(scratch, name));
  writeFileSync(join(scratch, `${name}.raw`), "data".repeat(1024));
  await virsh(`pool-create-as ${name} dir --target ${join(scratch, name)}`);
  onTestFinished(() => virsh("pool-destroy", name));
  const disk = stack.resource("libvirt:Volume", name);
  await disk.up({ pool: name, source: join(scratch, `${name}.raw`) });
  return { delete: () => disk.destroy() };
}

async function guest(stack, name) {
  const domain = stack.resource("libvirt:Domain", name);
  onTestFinished(() => virsh(`destroy ${name}; undefine ${name}`));
  const inputs = { memory: "32MiB", type: "qemu", shutdownTimeout: 0 };
  await domain.up(inputs);
  return { stop: () => domain.up({ ...inputs, running: false }) };
}

test.for([
  ["re-image", machine, "rebuild in state active would erase node"],
  ["undeploy", machine, "deleted in state active would erase node"],
  ["reboot", machine, "rebooting in state active would interrupt node"],
  ["delete", volume, "STORAGE_VOL_DELETE would erase volume"],
  ["stop", guest, "would interrupt domain"],
])("the oracle catches a broken gate that lets an unplanned %s through", async ([action, make, finding]) => {
  const { stack, oracle } = await watched();
  const harm = (await make(stack, unique("o")))[action];
  oracle.take();
  stack.bind([]);

  await expect(harm()).rejects.toThrow("does not list that");
  expect(oracle.assertWithin([])).toEqual([]);

  vi.spyOn(Gate.prototype, "admit").mockImplementation(() => {});
  await harm();
  expect(() => oracle.assertWithin([])).toThrow(finding);
});

test("the oracle fails a rerun that does harm or plans it, and one that it could not watch", async () => {
  const { stack, oracle } = await watched();
  await machine(stack, unique("o"));
  expect(() => oracle.assertHarmless()).toThrow("did harm: provide in state manageable would erase");
  expect(() => oracle.assertHarmless([effect("interrupt", "a")])).toThrow("plans harm");

  const proxy = { watchers: [] };
  oracle.watch(proxy, { accepted: () => true, harmOf: () => Promise.reject(new Error("no answer")) });
  await proxy.watchers[0]({});
  expect(() => oracle.assertWithin([])).toThrow("could not judge a request: no answer");
});

test("the oracle has a rule for each libvirt call that the provider thinks harmful", () => {
  const { judges } = libvirtJudge(virsh);
  const harmful = Object.entries(procedures).filter(([, { kind }]) => kind === "harmful");
  expect(harmful.length).toBeGreaterThan(0);
  expect(harmful.filter(([, { number }]) => !judges(number)).map(([name]) => name)).toEqual([]);
});

const effect = (harm, name, id?) => ({ harm, action: "do", object: { noun: "node", name, id } });
const erasing = (name) => ({
  harm: "erase",
  request: "deleted",
  target: { noun: "node", names: [name, `${name}-id`] },
});

test.for([
  ["an interrupt", [effect("interrupt", "a"), effect("erase", "b")], ["a"]],
  ["an earlier object of the same name", [effect("erase", "a", "old-id"), effect("erase", "b", "b-id")], ["a"]],
  ["an unnamed object that stands for another", [effect("erase", "(not known yet)")], ["b"]],
])("an erase is not covered by %s", ([, plan, left]) => {
  expect(unnamedIn(plan, [erasing("a"), erasing("b")])).toEqual(left.map(erasing));
});
