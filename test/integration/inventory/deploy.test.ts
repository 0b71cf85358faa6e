import { expect, test } from "vitest";
import { stringify } from "yaml";
import { read } from "../../unit/inventory/files";
import { IMAGE, site } from "../ironic/support";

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
