import { readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { ironic } from "pulumi-baremetal";
import { loadInventory } from "pulumi-baremetal/inventory";

const config = new pulumi.Config();
// `pulumi-baremetal site add FILE --stack NAME` sets this.
const image = config.requireObject<{ source: string; checksum: string }>("image");
// Cleaning erases every disk but those that match one of these rules, such as [{ "size": ">= 1000" }].
const keepDisks = config.getObject<ironic.NodeArgs["keepDisks"]>("keepDisks");
const rootDevice = config.getObject<ironic.NodeArgs["rootDevice"]>("rootDevice");
const userData = readFileSync("user-data.yaml", "utf8");

export const machines = loadInventory("hosts.csv", { bmcScheme: "redfish-virtualmedia" }).map((host) => {
  const node = new ironic.Node(host.name, { rootDevice, ...host.node, inspect: true, keepDisks });
  new ironic.Deployment(host.name, {
    node: node.id,
    image,
    network: host.network,
    userData,
    rebuildTrigger: config.get("generation") ?? "1",
  });
  return { name: host.name, disks: node.disks, nics: node.nics };
});
