import * as pulumi from "@pulumi/pulumi";
import { ironic } from "pulumi-baremetal";
import { loadInventory } from "pulumi-baremetal/inventory";

// `pulumi config set file <path>` names your own: any of the formats in docs/reference/host-files.md.
// `npx pulumi-baremetal hosts <path>` shows what is understood of it.
const config = new pulumi.Config();
const password = config.getSecret("bmcPassword");

const hosts = loadInventory(config.get("file") ?? "hosts.yaml", {
  // For a file that keeps its BMC logins elsewhere.
  login: password && { username: config.get("bmcUser"), password },
});

export const fleet = hosts.map((host) => {
  // A node that Ironic already has is adopted as it is, and a running one keeps running.
  const node = new ironic.Node(host.name, host.node);
  // The deployment has the image, user data and network that the file gives.
  if (host.deployment) new ironic.Deployment(host.name, { node: node.id, ...host.deployment });
  return { name: host.name, role: host.role, uuid: node.id };
});
