import * as pulumi from "@pulumi/pulumi";
import { ironic } from "pulumi-baremetal";

// To update the fleet, put the new version and its file's checksum on the next line, and run:
//   npx pulumi-baremetal plan --out plan.json --fail-on erase
//   BAREMETAL_PLAN=plan.json pulumi up --parallel 256
const BIOS = { version: "2.19.1", checksum: "6b1d0c7f52e94a38b7c5f0e2d9a4417c83f6e5b20a7d1c94e8f3b6a5d2c07e19" };

const config = new pulumi.Config();
// The web server that has the firmware and the image, such as "http://mirror.example".
const mirror = config.require("mirror");
const count = config.getNumber("count") ?? 100;
// Set it for real machines. Fake hardware has nothing to probe, so there a machine is back once Ironic has finished.
const probe = config.getBoolean("probe");

for (let index = 0; index < count; index++) {
  const name = `worker-${index}`;
  const node = new ironic.Node(name, {
    // For a physical machine, a `bmc` with a redfish address takes the place of these two.
    driver: "fake-hardware",
    firmwareInterface: "fake", // Ironic needs it in enabled_firmware_interfaces.
    firmware: [{ component: "bios", url: `${mirror}/bios-${BIOS.version}.bin`, ...BIOS }],
    serviceOnChange: "service",
    rollout: { group: "workers", maxUnavailable: Math.ceil(count / 20), skipReadyCheck: !probe },
    readyWhen: probe ? { tcpPort: 22 } : undefined,
  });
  new ironic.Deployment(name, {
    node: node.id,
    image: { source: `${mirror}/worker.qcow2`, checksum: `${mirror}/SHA256SUMS` },
  });
}
