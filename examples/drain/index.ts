import * as pulumi from "@pulumi/pulumi";
import { ironic } from "pulumi-baremetal";

// To re-image the workers: pulumi config set release 2 && pulumi up
// To reboot them:          pulumi config set reboot "$(date +%F)" && pulumi up
const config = new pulumi.Config();
const release = config.require("release");
// Set it for real machines. Fake hardware has nothing to probe, so there a machine is back once Ironic has finished.
const probe = config.getBoolean("probe");

for (const name of ["worker-0", "worker-1", "worker-2"]) {
  // Both resources take it: the Deployment re-images, and the Node reboots and services.
  const downtime = {
    rollout: {
      group: "workers",
      maxUnavailable: 1,
      skipReadyCheck: !probe,
      before: { command: ["kubectl", "drain", name, "--ignore-daemonsets", "--delete-emptydir-data"] },
      after: { command: ["kubectl", "uncordon", name] },
    },
    // The kubelet's port.
    readyWhen: probe ? { tcpPort: 10250 } : undefined,
  };
  const node = new ironic.Node(name, { driver: "fake-hardware", rebootTrigger: config.get("reboot"), ...downtime });
  new ironic.Deployment(name, {
    node: node.id,
    image: {
      source: `http://images.example/${release}/worker.qcow2`,
      checksum: `http://images.example/${release}/SHA256SUMS`,
    },
    onChange: "rebuild",
    ...downtime,
  });
}
