// Plans each site's stack, and runs it bound to its plan. Start it with `npx tsx index.ts`.
import { automation } from "@pulumi/pulumi";
import { ironic } from "pulumi-baremetal";
import { apply } from "pulumi-baremetal/automation";

const image = { source: "http://images.example/debian-13.qcow2", checksum: "http://images.example/SHA256SUMS" };

async function bringUp(site: string) {
  const program = async () => {
    const node = new ironic.Node(`${site}-0`, { driver: "fake-hardware" });
    new ironic.Deployment(`${site}-0`, { node: node.id, image });
  };
  const stack = await automation.LocalWorkspace.createOrSelectStack({ projectName: "sites", stackName: site, program });

  // It fails before any change if the run would remove a machine that nobody has named.
  const { text } = await apply(stack, { out: `${site}.plan.json` });
  console.log(text);
}

Promise.all(["east", "west"].map(bringUp));
