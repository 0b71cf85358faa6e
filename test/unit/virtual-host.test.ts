import * as pulumi from "@pulumi/pulumi";
import { expect, test } from "vitest";
import { catalog } from "../../provider/catalog";
import { reveal } from "../../provider/core/schema/secrets";
import { validate } from "../../provider/core/schema/validate";
import { VirtualBareMetalHost } from "../../sdk/virtual-host";

const redfish = { url: "https://[fd00::1]:8000/" };

/** The inputs that the component gives each of its resources, all of which must be valid. */
async function declare(name, args) {
  const declared = {};
  await pulumi.runtime.setMocks({
    call: () => ({}),
    newResource({ type, inputs }) {
      declared[type] = reveal(inputs);
      return { id: type.endsWith("Volume") ? "lab/disk" : "1234", state: inputs };
    },
  });
  const host = new VirtualBareMetalHost(name, args);
  await new Promise((resolve) => host.node.id.apply(resolve));
  for (const { token, inputs } of catalog.resources) {
    if (declared[token]) expect(validate(inputs, declared[token])).toEqual([]);
  }
  return { domain: declared["baremetal:libvirt:Domain"], node: declared["baremetal:ironic:Node"] };
}

test("the domain and the node agree on the MAC, which depends on the name alone", async () => {
  const { domain, node } = await declare("a", { redfish, network: "lab", disk: { pool: "lab", size: "1GiB" } });
  expect(domain).toMatchObject({ managedByBmc: true, disks: [{ volume: "lab/disk" }], firmware: "bios" });
  expect(domain.interfaces).toEqual([{ network: "lab", mac: "52:ca:97:81:12:ca" }]);
  expect(node).toEqual({
    name: "a",
    bmc: { address: "redfish-virtualmedia+https://[fd00::1]:8000/redfish/v1/Systems/1234" },
    bootMode: "bios",
    ports: [{ address: "52:ca:97:81:12:ca" }],
  });
});

test("the boot mode sets the firmware too, and further arguments win", async () => {
  const args = { redfish, boot: "network", bootMode: "uefi-secure", bridge: "br0", vcpus: 1, domain: { vcpus: 4 } };
  const { domain, node } = await declare("b", args);
  expect(domain).toMatchObject({ firmware: "uefi", secureBoot: true, vcpus: 4, interfaces: [{ bridge: "br0" }] });
  expect(node).toMatchObject({ bootMode: "uefi-secure", bmc: { address: expect.stringMatching(/^redfish\+https:/) } });
});

test("a host without an emulator is refused", () => {
  expect(() => new VirtualBareMetalHost("c", {})).toThrow("redfish.url is required");
});
