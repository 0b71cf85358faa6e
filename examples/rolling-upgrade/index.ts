import * as pulumi from "@pulumi/pulumi";
import { ironic } from "pulumi-baremetal";

// To upgrade the fleet: pulumi config set release 2 && pulumi up
const config = new pulumi.Config();
const release = config.require("release");
const count = config.getNumber("count") ?? 12;
// Such as "http://{name}.example:10248/healthz". Without it, as on fake hardware, a machine is back once Ironic has finished.
const healthUrl = config.get("healthUrl");

const workers = Array.from({ length: count }, (_, index) => {
  const name = `worker-${index}`;
  const node = new ironic.Node(name, { driver: "fake-hardware" });
  return new ironic.Deployment(name, {
    node: node.id,
    image: {
      source: `http://images.example/${release}/worker.qcow2`,
      checksum: `http://images.example/${release}/SHA256SUMS`,
    },
    onChange: "rebuild",
    rollout: { group: "workers", maxUnavailable: 2, maxFailures: 1, skipReadyCheck: !healthUrl },
    readyWhen: healthUrl ? { url: healthUrl.replace("{name}", name) } : undefined,
  });
});

export const images = workers.map((worker) => worker.image.apply((image) => image?.source));
