// examples/cluster from first `up` to `destroy`, on fake hardware.
import { join } from "node:path";
import { ensureIronic, type Ironic, startIronic } from "../ironic";
import { ensureLibvirt, type Libvirt, startLibvirt } from "../libvirt";
import { createProject } from "../project";
import { ensurePulumi } from "../pulumi";
import { cleanups, heading, visibly } from "./terminal";

/** Prints what the servers themselves say that they hold, and returns it. */
async function showServers(ironic: Ironic, libvirt: Libvirt): Promise<string[]> {
  const names = async (list: string) => (await libvirt.virsh(list, "--all", "--name")).split(/\s+/).filter(Boolean);
  const rows = (await ironic.api.nodes()).map((node) => ["node", node.name, node.uuid, node.provision_state]);
  for (const name of await names("list")) {
    rows.push(["domain", name, await libvirt.virsh("domuuid", name), await libvirt.virsh("domstate", name)]);
  }
  for (const name of await names("pool-list")) rows.push(["pool", name, await libvirt.virsh("pool-uuid", name), ""]);

  const lines = rows
    .map(([kind, name, uuid, state]) => `${kind.padEnd(7)} ${name.padEnd(12)} ${uuid}  ${state}`)
    .sort();
  console.log(
    `Ironic and libvirt now hold:\n${(lines.length > 0 ? lines : ["nothing"]).map((line) => `    ${line}`).join("\n")}`,
  );
  return lines;
}

export async function fakeDemo() {
  heading("Starting Ironic, with fake hardware, and libvirtd");
  await Promise.all([ensurePulumi(), ensureIronic(), ensureLibvirt()]);
  const libvirt = await startLibvirt();
  cleanups.push(libvirt.stop);
  const ironic = await startIronic({ delays: { deploy: 1, vendor: 1 } });
  cleanups.push(ironic.stop);
  console.log(`IRONIC_ENDPOINT=${ironic.endpoint}\nLIBVIRT_DEFAULT_URI=${libvirt.uri}`);

  const project = await createProject({
    example: "cluster",
    name: "cluster",
    config: { poolPath: join(libvirt.scratch, "pool") },
    env: { IRONIC_ENDPOINT: ironic.endpoint, LIBVIRT_DEFAULT_URI: libvirt.uri },
  });
  cleanups.push(project.remove);
  const pulumi = visibly(project);

  heading("Bringing up examples/cluster");
  await pulumi("up");
  const made = await showServers(ironic, libvirt);

  heading("Throwing the stack's state away, and running it again");
  await project.forgetState();
  await pulumi("up");
  const found = await showServers(ironic, libvirt);
  if (found.join() !== made.join()) throw new Error("The second run did not find the objects of the first");
  console.log("These are the same objects, with the same UUIDs.");

  heading("Importing a node that was enrolled by hand");
  await ironic.api.createNode({ name: "by-hand", resource_class: "spare" }, "manageable");
  await pulumi("import", "baremetal:ironic:Node", "by-hand", "by-hand", "--protect=false");

  heading("Destroying it all");
  await pulumi("destroy");
  if ((await showServers(ironic, libvirt)).length > 0) throw new Error("The destroy left objects behind");
}
