import { expect, test } from "vitest";
import { plainDigest } from "../../../provider/core/resource/digests";
import { UNKNOWN } from "../../../provider/core/runtime/values";
import { deployedByHand, IMAGE, site } from "../ironic/support";

const mac = "52:54:00:00:00:01";
const NETPLAN = { version: 2, ethernets: { eth0: { dhcp4: true } } };

test("a machine gets the mended drive, and its mark stays what it was before the mends", async () => {
  const network = {
    interfaces: [{ mac, dhcp4: true, slaac: true, addresses: ["2001:db8::10/64"], gateway4: "192.0.2.1" }],
  };
  const userData = { ...Buffer.from("\uFEFF#cloud-config\n") };
  const { api, proxy, node, deployment, inputs, verbs } = await deployedByHand({
    network,
    userData,
    onChange: "rebuild",
  });
  expect(proxy.writes.find(({ json }) => json.target).json.configdrive).toMatchObject({
    user_data: "#cloud-config\n",
    network_data: { links: [{ name: "nic0" }] },
    vendor_data: { "cloud-init": expect.stringMatching(/^#cloud-boothook/) },
  });

  // What releases without the mends sent for this network. The marks of their machines hold its digest.
  const subnet = (index, keys) => ({
    id: `nic0-${index}`,
    network_id: `nic0-${index}`,
    link: "nic0",
    routes: [],
    ...keys,
  });
  const earlier = {
    links: [{ id: "nic0", mtu: 1500, type: "phy", ethernet_mac_address: mac }],
    networks: [
      subnet(0, { type: "ipv6", ip_address: "2001:db8::10", netmask: "ffff:ffff:ffff:ffff::" }),
      subnet(1, { type: "ipv4_dhcp", routes: [{ network: "0.0.0.0", netmask: "0.0.0.0", gateway: "192.0.2.1" }] }),
      subnet(2, { type: "ipv6_slaac" }),
    ],
    services: [],
  };
  const { revision } = (await api.node(node.uuid)).instance_info.pulumi_baremetal.notes;
  expect(revision).toMatchObject({ networkData: plainDigest(node.uuid, earlier), vendorData: "none" });
  await deployment.refresh();
  expect(await deployment.up(inputs)).toBe("same");
  deployment.forget();
  await deployment.up(inputs);
  expect(verbs()).toEqual(["active"]);
});

test("what cloud-init would ignore fails the preview of a deploy, also where the node is not known yet", async () => {
  const { byHand, deployment, proxy } = await site();
  const { uuid } = await byHand({}, "available");
  const at = (node) => ({ node, image: IMAGE, networkData: NETPLAN });
  for (const node of [uuid, UNKNOWN])
    await expect(deployment().preview(at(node))).rejects.toThrow("networkData is not in OpenStack's");
  await expect(deployment().up(at(uuid))).rejects.toThrow("networkData is not in OpenStack's");
  expect(proxy.writes).toEqual([]);
});

test("a machine that already runs with such data is left alone, and only its re-image is refused", async () => {
  const { byHand, deployment: declare, verbs } = await site();
  const [node, deployment] = [await byHand({}, "active"), declare()];
  const inputs = { node: node.uuid, image: IMAGE, networkData: NETPLAN };
  await deployment.up(inputs);
  await deployment.up({ ...inputs, instanceInfo: { note: "a" } });
  await expect(deployment.preview({ ...inputs, rebuildTrigger: 1 })).rejects.toThrow("networkData is not in");
  expect(verbs()).toEqual([]);
});
