import { expect, test } from "vitest";
import { stringify } from "yaml";
import { read } from "../../unit/inventory/files";
import { IMAGE, site } from "../ironic/support";

const RELEASE_NOTE = "/instance_info/pulumi_baremetal/notes/revision/hostFile";

function hostOf(name, { userData = "#cloud-config\n", ip = "192.0.2.10", ...spec } = {}) {
  const interfaces = [{ name: "eno1", ipv4: { address: [{ ip, "prefix-length": 24 }] } }];
  const objects = [
    { kind: "Secret", metadata: { name: "drive" }, stringData: { userData, nmstate: stringify({ interfaces }) } },
    {
      kind: "BareMetalHost",
      metadata: { name },
      spec: { userData: { name: "drive" }, preprovisioningNetworkDataName: "drive", ...spec },
    },
  ];
  const [host] = read(objects.map((object) => stringify(object)).join("---\n"), { image: IMAGE });
  return { node: { ...host.node, driver: "fake-hardware" }, deployment: host.deployment };
}

async function fleet() {
  const context = await site();
  const [node, deployment] = [context.node(), context.deployment()];
  async function up(host) {
    await node.up(host.node);
    await deployment.up({ node: node.id, ...host.deployment });
  }
  return { ...context, node, deployment, up };
}

test("a new host is deployed with the user data and the network of its file", async () => {
  const { node, up, proxy } = await fleet();
  await up(hostOf(node.name));
  expect(proxy.writes.findLast(({ json }) => json?.target === "active").json.configdrive).toMatchObject({
    user_data: "#cloud-config\n",
    network_data: { networks: [{ link: "eno1", ip_address: "192.0.2.10" }] },
  });
});

test("a host that its file says is running is neither cleaned nor deployed", async () => {
  const { node, up, verbs, powerActions, api } = await fleet();
  await up(hostOf(node.name, { externallyProvisioned: true }));
  expect(verbs()).toEqual(["manage", "adopt"]);
  expect(powerActions()).toEqual([]);
  expect((await api.node(node.id)).provision_state).toBe("active");
});

test.each([{}, { consumerRef: { name: "machine" } }])(
  "what version 0.1.0 did not read is only recorded, and a later edit of it counts: %j",
  async (spec) => {
    const { node, deployment, up, verbs, api } = await fleet();
    await up({ node: hostOf(node.name).node, deployment: { image: IMAGE } });
    await api.patch(`/v1/nodes/${node.id}`, [{ op: "remove", path: RELEASE_NOTE }]);
    const before = verbs();

    const host = hostOf(node.name, spec);
    await up({ ...host, deployment: { ...host.deployment, onChange: "rebuild" } });
    await up(host);
    expect(verbs()).toEqual(before);
    expect(deployment.outputs.rebuildPending).toBe(false);
    if (spec.consumerRef) return;
    await expect(up(hostOf(node.name, { ip: "192.0.2.11" }))).rejects.toThrow(/network needs a re-image/);
  },
);
