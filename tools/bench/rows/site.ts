// `pulumi-baremetal site`: a deploy with the real agent, the time to start, and the file server's memory.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { ensureAgentImages, ensureDebianImage } from "../../lab/agent/images";
import { type RealLab, startRealLab } from "../../lab/agent/lab";
import { markerUserData } from "../../lab/agent/machine";
import { rackMachine, rackSite } from "../../lab/agent/rack";
import { CHECKOUT } from "../../lab/paths";
import { freePort, run, tempFolder } from "../../lab/process";
import { createProject } from "../../lab/project";
import { guardSite, withSiteInstaller } from "../../lab/site";
import { ensureSdk, PYTHON } from "../contenders/peers";
import { interleave, OURS, type Row, SDK, sized, timed } from "../row";
import { peakMiBOf } from "../usage";

const CLI = join(CHECKOUT, "bin/pulumi-baremetal");
const USER_DATA = markerUserData("timed");
const READERS = 20;

/** Takes back each option by which the real lab is quicker than Ironic's defaults, and erases only metadata. */
const IRONIC_DEFAULTS = {
  api: { ramdisk_heartbeat_timeout: 300 },
  agent: {
    command_wait_interval: 6,
    command_wait_attempts: 100,
    post_deploy_get_power_state_retry_interval: 5,
    post_deploy_get_power_state_retries: 6,
    deploy_logs_collect: "on_failure",
  },
  conductor: { disable_zstandard_decompression: false },
  deploy: { erase_devices_priority: 0 },
};

type Machine = Awaited<ReturnType<typeof rackMachine>>;

/** Times `deploy` on a new machine. The time counts only if the machine then boots and runs its user data. */
async function onNewMachine(lab: RealLab, name: string, deploy: (machine: Machine) => Promise<number>) {
  const machine = await rackMachine(lab, name, "uefi", [{ gib: 8, serial: name }]);
  const seconds = await deploy(machine);
  assert.equal((await machine.system()).greeting, "timed");
  await lab.libvirt.virsh("destroy", name);
  return { seconds, agentBoots: machine.agentBoots() };
}

async function onOurSite(lab: RealLab, { name, bmc }: Machine): Promise<number> {
  const program = `
    import { Config } from "@pulumi/pulumi";
    import { ironic } from "pulumi-baremetal";
    const node = new ironic.Node("${name}", { bmc: { address: "${bmc}" }, inspect: true });
    const image = new Config().requireObject("image");
    new ironic.Deployment("${name}", { node: node.id, image, userData: ${JSON.stringify(USER_DATA)} });`;
  const project = await createProject({ env: lab.env, program });
  const { up, site, kill } = await rackSite(lab, project, CLI);
  try {
    await up();
    await site("add", await ensureDebianImage(), "--stack", project.stack);
    return await timed(project.up);
  } finally {
    await kill().then(project.remove);
  }
}

async function withScript(lab: RealLab, { name, uuid }: Machine): Promise<number> {
  const python = join(await ensureSdk(), "python");
  const driver_info = { redfish_address: lab.redfish.url, redfish_system_id: `/redfish/v1/Systems/${uuid}` };
  const input = JSON.stringify({
    endpoint: lab.ironic.endpoint,
    node: { name, driver: "redfish", driver_info },
    instanceInfo: { image_source: lab.image.source, image_checksum: lab.image.checksum },
    userData: USER_DATA,
  });
  return timed(() => run(python, [join(__dirname, "../contenders/machine.py")], { input, env: PYTHON }));
}

export const siteDeploy: Row = {
  name: "site-deploy",
  work: "One emulated machine from enrolment to `active`, inspected and cleaned by the real agent",
  async measure(scale) {
    const lab = await startRealLab({ config: IRONIC_DEFAULTS });
    let machines = 0;
    const contender = (deploy: typeof onOurSite) => () =>
      onNewMachine(lab, `timed-${machines++}`, (machine) => deploy(lab, machine));
    const contenders = { [OURS]: contender(onOurSite), [SDK]: contender(withScript) };
    return interleave(contenders, { runs: 2 }, scale).finally(lab.stop);
  },
  targets: [
    {
      what: "time on our site ÷ openstacksdk's on a default Ironic",
      value: (median) => median(OURS, "seconds") / median(SDK, "seconds"),
      atMost: 0.5,
    },
  ],
};

async function download(url: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(
    await new Promise<NodeJS.ReadableStream>((resolve, reject) => get(url, resolve).on("error", reject)),
    hash,
  );
  return hash.digest("hex");
}

export const siteStart: Row = {
  name: "site",
  work: `\`site up\` when installed, and then ${READERS} readers of a 1 GiB image at once`,
  async measure(scale) {
    const scratch = tempFolder("bench-site");
    const [folder, file] = [join(scratch.path, "site"), join(scratch.path, "image.raw")];
    const env = await withSiteInstaller({});
    const site = (...args: string[]) => run(CLI, ["site", ...args, "--dir", folder], { env });
    const kill = guardSite(folder);
    try {
      const ports = ["--port", String(await freePort()), "--http-port", String(await freePort())];
      await site("up", "--address", "127.0.0.1", ...ports, "--agent", await ensureAgentImages());
      writeFileSync(file, Buffer.alloc(sized(2 ** 30, scale), "image"));
      const { source, checksum } = JSON.parse(await site("add", file, "--json"));
      async function once() {
        await site("down");
        const seconds = await timed(() => site("up"));
        const digests = await Promise.all(Array.from({ length: READERS }, () => download(source)));
        assert.deepEqual(new Set(digests), new Set([checksum]));
        return { seconds, peakMiB: peakMiBOf(JSON.parse(await site("status", "--json")).files.pid) };
      }
      return await interleave({ [OURS]: once }, { runs: 3 }, scale);
    } finally {
      await kill().then(scratch.remove);
    }
  },
  targets: [
    { what: "time to start, s", value: (median) => median(OURS, "seconds"), atMost: 15 },
    { what: "the file server's peak memory, MiB", value: (median) => median(OURS, "peakMiB"), atMost: 150 },
  ],
};
