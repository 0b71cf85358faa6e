// One Ironic and one libvirt resource behind the same few verbs, so that a rule is tested once for both.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createStack } from "../../tools/lab/handlers";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { startIronic } from "../../tools/lab/ironic";
import { startLibvirt } from "../../tools/lab/libvirt";
import { startLibvirtProxy } from "../../tools/lab/libvirt-proxy";
import { lab, unique } from "../../tools/lab/shared";
import { services } from "../../tools/sweep/services";

const { api } = lab.ironic;
const { virsh, scratch } = lab.libvirt;
const NAMESPACE = "urn:pulumi-baremetal:mark";

/** `value` is one small number that the object holds, and `look` is what a witness sees of it. */
export const KINDS = [
  {
    noun: "node",
    type: "ironic:Node",
    service: services.ironic,
    startProxy: () => startHttpProxy(lab.ironic.endpoint),
    startOther: () => startIronic(),
    config: ({ endpoint }) => ({ ironicEndpoint: endpoint }),
    respelt: ({ endpoint }) => ({ ironicEndpoint: `${endpoint.replace("127.0.0.1", "localhost")}/v1/` }),
    inputs: (name, value) => ({ name, driver: "fake-hardware", provisionState: "enroll", extra: { value } }),
    make: (name, value) => api.createNode({ name, extra: { value } }),
    edit: (name, value) => api.patch(`/v1/nodes/${name}`, [{ op: "add", path: "/extra/value", value }]),
    unmark: (name) => api.patch(`/v1/nodes/${name}`, [{ op: "remove", path: "/extra/pulumi_baremetal" }]),
    remove: (name) => api.removeNode(name),
    async look(name) {
      const node = await api.node(name);
      return node && { id: node.uuid, value: node.extra.value, mark: node.extra.pulumi_baremetal };
    },
  },
  {
    noun: "domain",
    type: "libvirt:Domain",
    service: services.libvirt,
    startProxy: () => startLibvirtProxy(lab.libvirt),
    startOther: () => startLibvirt(),
    config: ({ uri }) => ({ libvirtUri: uri }),
    respelt: ({ uri }) => ({ libvirtUri: `${uri.replace("qemu+unix:", "qemu:")}&keepalive_count=9` }),
    inputs: (name, vcpus) => ({ name, vcpus, memory: "64MiB", type: "qemu", running: false }),
    make(name, vcpus) {
      const file = join(scratch, `${name}.xml`);
      const body = `<name>${name}</name><memory>65536</memory><vcpu>${vcpus}</vcpu><os><type>hvm</type></os>`;
      writeFileSync(file, `<domain type="qemu">${body}</domain>`);
      return virsh("define", file);
    },
    edit: (name, vcpus) => virsh(`setvcpus ${name} ${vcpus} --config --maximum; setvcpus ${name} ${vcpus} --config`),
    unmark: (name) => virsh("metadata", name, NAMESPACE, "--config", "--remove"),
    remove: (name) => virsh("undefine", name).catch(ifMissing),
    async look(name) {
      const xml = await virsh("dumpxml", "--inactive", name).catch(ifMissing);
      if (!xml) return undefined;
      const mark = /:mark [^>]*>(.*)<\//.exec(xml)?.[1].replaceAll("&quot;", '"');
      return {
        id: /<uuid>(.*)</.exec(xml)[1],
        value: Number(/<vcpu.*>(\d+)</.exec(xml)[1]),
        mark: mark && JSON.parse(mark),
      };
    },
  },
];

function ifMissing(error) {
  if (!/failed to get domain/.test(error.message)) throw error;
}

/** One name on the server behind a proxy, and as many stacks as a test wants. */
export async function arena(kind, onFinished) {
  const proxy = await kind.startProxy();
  const name = unique("own");
  onFinished(async () => {
    await proxy.stop();
    await kind.remove(name);
  });
  return {
    proxy,
    name,
    inputs: (more = {}, value = 1) => ({ ...kind.inputs(name, value), ...more }),
    look: () => kind.look(name),
    writes: () => proxy.requests.filter((request) => kind.service.describe(request).writes),
    party(config = {}) {
      const stack = createStack({ ...kind.config(proxy), ...config });
      return { stack, resource: stack.resource(kind.type, "first") };
    },
  };
}
