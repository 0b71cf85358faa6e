import * as pulumi from "@pulumi/pulumi";
import { ironic } from "pulumi-baremetal";
import { loadInventory } from "pulumi-baremetal/inventory";

// `pulumi config set file <path>` names your own: any of the formats in docs/inventory.md.
const hosts = loadInventory(new pulumi.Config().get("file") ?? "hosts.yaml");

export const fleet = hosts.map((host) => {
  // A node that Ironic already has is adopted as it is, and a running one keeps running.
  const node = new ironic.Node(host.name, host.node);
  if (host.deployment) new ironic.Deployment(host.name, { node: node.id, ...host.deployment });
  return { name: host.name, role: host.role, uuid: node.id };
});
