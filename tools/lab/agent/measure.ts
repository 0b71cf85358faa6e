// npm run bench:agent [-- --runs N]: boots of the agent, and the time from enroll to active, with and without fast track.
import { cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { createExample } from "./example";
import { type RealLab, startRealLab } from "./lab";
import { watchMachine } from "./machine";

async function measure(lab: RealLab, name: string, fastTrack: boolean) {
  const machine = watchMachine(lab, name);
  const project = await createExample(lab, machine, { fastTrack });
  const loads = [loadavg()[0]!];
  const sampler = setInterval(() => loads.push(loadavg()[0]!), 5000);
  await project.up().finally(() => clearInterval(sampler));

  const node = await lab.ironic.api.node(name);
  const seconds = (Date.parse(node.provision_updated_at) - Date.parse(node.created_at)) / 1000;
  const load = loads.reduce((sum, one) => sum + one) / loads.length;
  // A time counts only if the machine works. Then it stops, so that the next has the processors to itself.
  await machine.system();
  await lab.libvirt.virsh("destroy", name);
  project.remove();
  console.log(`| ${fastTrack} | ${machine.agentBoots()} | ${Math.round(seconds)} s | ${load.toFixed(1)} |`);
}

async function main() {
  const runs = Number(parseArgs({ options: { runs: { type: "string", default: "1" } } }).values.runs);
  if (!Number.isInteger(runs) || runs < 1) throw new Error("--runs takes a whole number, 1 or more.");
  const lab = await startRealLab();
  try {
    console.log(`${cpus().length} × ${cpus()[0]!.model}\n`);
    console.log("| `fastTrack` | Boots of the agent | `enroll` to `active` | Mean load |\n|---|---|---|---|");
    for (let run = 1; run <= runs; run++) {
      await measure(lab, `plain-${run}`, false);
      await measure(lab, `fast-${run}`, true);
    }
  } finally {
    await lab.stop();
  }
}

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
