import * as pulumi from "@pulumi/pulumi";
import { ironic } from "pulumi-baremetal/dynamic";

const name = new pulumi.Config().get("nodeName") ?? "dynamic-0";

// For a real machine, give `bmc: { address, username, password }` in place of `driver`.
const node = new ironic.Node(name, { driver: "fake-hardware", resourceClass: "example" });

const deployment = new ironic.Deployment(name, {
  node: node.id,
  image: {
    source: "http://images.example/debian-13.qcow2",
    checksum: "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
  },
});

export const uuid = node.id;
export const state = deployment.currentProvisionState;
