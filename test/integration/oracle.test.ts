// The oracle is worth only what it catches. Each harm is tried twice: against the provider as it is, and against one
// whose gate or cause check this file breaks.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Causes } from "../../provider/core/resource/causes";
import { Gate } from "../../provider/core/safety/gate";
import { procedures } from "../../provider/libvirt/client/rpc/procedures";
import { createStack } from "../../tools/lab/handlers";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { startLibvirtProxy } from "../../tools/lab/libvirt-proxy";
import { start } from "../../tools/lab/process";
import { lab, unique } from "../../tools/lab/shared";
import { assertCaused } from "../../tools/oracle/causes";
import { unnamedIn } from "../../tools/oracle/harm";
import { ironicJudge } from "../../tools/oracle/ironic";
import { libvirtJudge } from "../../tools/oracle/libvirt";
import { Oracle } from "../../tools/oracle/oracle";
import { watchProgram } from "../../tools/sweep/program";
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

async function pool(name) {
  mkdirSync(join(scratch, name));
  writeFileSync(join(scratch, `${name}.raw`), "data".repeat(1024));
  await virsh(`pool-create-as ${name} dir --target ${join(scratch, name)}`);
  onTestFinished(() => virsh("pool-destroy", name));
}

async function volume(stack, name) {
  await pool(name);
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

/** Each gives a resource, and inputs that differ from its object and yet are no cause to rebuild it. */
const DIFFERING = {
  async machine(stack, name) {
    onTestFinished(() => api.removeNode(name));
    await api.createNode({ name, instance_info: { image_source: OTHER_IMAGE.source } }, "active");
    const inputs = { node: name, image: IMAGE, onChange: "rebuild", onDelete: "delete" };
    return [stack.resource("ironic:Deployment"), inputs];
  },
  async volume(stack, name) {
    await pool(name);
    const volume = stack.resource("libvirt:Volume", name);
    await volume.up({ pool: name, source: join(scratch, `${name}.raw`) });
    writeFileSync(join(scratch, `${name}-2.raw`), "more".repeat(1024));
    return [volume, { pool: name, source: join(scratch, `${name}-2.raw`), onChange: "defer" }];
  },
};

const BREAKS = {
  "takes an adopted image for an edit": () => vi.spyOn(Causes.prototype, "isEdited").mockReturnValue(true),
  "overlooks onChange": () => vi.spyOn(Causes.prototype, "for").mockReturnValue([{ kind: "edit", input: "source" }]),
};

test.for([
  ["takes an adopted image for an edit", "machine", "rebuild in state active would erase node"],
  ["overlooks onChange", "volume", "would erase volume"],
])("with no plan, the oracle catches a broken cause check that %s", async ([fault, kind, finding]) => {
  const { stack, oracle } = await watched();
  const program = watchProgram(stack, async () => {});
  const [resource, inputs] = await DIFFERING[kind](stack, unique("o"));
  async function judged(more) {
    const edits = program.editsOf({ up: [[resource, { ...inputs, ...more }]] });
    await resource.up({ ...inputs, ...more });
    assertCaused(oracle.take(), edits);
  }
  await judged({});
  await judged({ adopt: "always" });

  BREAKS[fault]();
  await expect(judged({ adopt: "never" })).rejects.toThrow(new RegExp(`gives no cause: .*${finding}`));
});

test.for([
  ["machine", "deleted in state active would erase node"],
  ["volume", "STORAGE_VOL_DELETE would erase volume"],
])("with no plan, the oracle catches a broken gate that removes a %s that nobody named", async ([kind, finding]) => {
  const { stack, oracle } = await watched();
  const program = watchProgram(stack, async () => {});
  const [resource, inputs] = await DIFFERING[kind](stack, unique("o"));
  await resource.up(inputs);
  const destroy = program.editsOf({ destroy: resource });
  await expect(resource.remove()).rejects.toThrow("nobody has named");
  expect(oracle.take()).toEqual([]);

  vi.spyOn(Gate.prototype, "assertConfirmed").mockImplementation(() => {});
  await resource.remove();
  const harms = oracle.take();
  assertCaused(harms, destroy);
  expect(() => assertCaused(harms, [{ ...destroy[0], destroyed: false }])).toThrow(finding);
});

test("the oracle sees a running guest lose memory, a vCPU or its ISO, and not gain them", async () => {
  const [proxy, name] = [await startLibvirtProxy(lab.libvirt), unique("o")];
  const [iso, xml] = [join(scratch, `${name}.iso`), join(scratch, `${name}.xml`)];
  writeFileSync(iso, "1".repeat(2048));
  writeFileSync(
    xml,
    `<domain type="qemu"><name>${name}</name><os><type>hvm</type><boot dev="cdrom"/></os><features><acpi/></features>
      <memory unit="MiB">64</memory><currentMemory unit="MiB">64</currentMemory><vcpu current="1">2</vcpu>
      <devices><disk type="file" device="cdrom"><source file="${iso}"/><target dev="hdc"/></disk></devices></domain>`,
  );
  await virsh(`define ${xml}; start ${name}`);
  onTestFinished(() => Promise.all([virsh(`destroy ${name}; undefine ${name}`), proxy.stop()]));
  const seen: string[] = [];
  const judge = libvirtJudge(virsh);
  proxy.watchers.push(async (request) => seen.push((await judge.harmOf(request))?.request));
  // With no system to give a vCPU back, libvirt ends that call with an error. So this lists what was tried.
  async function tried(commands: string) {
    await start("virsh", ["--connect", proxy.uri, commands]).done;
    return seen.splice(0).filter(Boolean);
  }

  expect(await tried(`setmem ${name} 32M --config; setmem ${name} 64M --live; setvcpus ${name} 2 --live`)).toEqual([]);
  expect(await tried(`setmem ${name} 32M --live; change-media ${name} hdc --eject --force --live`)).toEqual([
    "DOMAIN_SET_MEMORY_FLAGS",
    "DOMAIN_UPDATE_DEVICE_FLAGS",
  ]);
  expect(await tried(`setvcpus ${name} 1 --live`)).toEqual(["DOMAIN_SET_VCPUS_FLAGS"]);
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
