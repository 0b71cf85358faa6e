// Plans each site's stack, and runs it bound to its plan. Start it with `npx tsx index.ts`.
import { automation } from "@pulumi/pulumi";
import { ironic } from "pulumi-baremetal";
import { plan } from "pulumi-baremetal/automation";

const image = { source: "http://images.example/debian-13.qcow2", checksum: "http://images.example/SHA256SUMS" };

async function bringUp(site: string) {
  const program = async () => {
    const node = new ironic.Node(`${site}-0`, { driver: "fake-hardware" });
    new ironic.Deployment(`${site}-0`, { node: node.id, image });
  };
  const stack = await automation.LocalWorkspace.createOrSelectStack({ projectName: "sites", stackName: site, program });

  const out = `${site}.plan.json`;
  const { text, effects } = await plan(stack, { out });
  console.log(text);
  if (effects.some(({ action }) => action === "undeploy")) throw new Error(`A machine of ${site} would be undeployed.`);

  stack.workspace.envVars.BAREMETAL_PLAN = `${process.cwd()}/${out}`;
  await stack.up();
}

Promise.all(["east", "west"].map(bringUp));
