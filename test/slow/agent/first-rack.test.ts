// examples/first-rack from the installed tarball, on a real site, with a BIOS and a UEFI machine. The tests run in order.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { devDependencies } from "../../../package.json";
import { databaseFile } from "../../../provider/site/database";
import { SiteFolder } from "../../../provider/site/folder";
import { ensureDebianImage } from "../../../tools/lab/agent/images";
import { startRealLab } from "../../../tools/lab/agent/lab";
import { markerUserData } from "../../../tools/lab/agent/machine";
import { GATEWAY } from "../../../tools/lab/agent/network";
import { rackMachine, rackSite } from "../../../tools/lab/agent/rack";
import { run, start } from "../../../tools/lab/process";
import { createProject } from "../../../tools/lab/project";
import { pack } from "../../../tools/release/installed";

const LOGIN = { username: "admin", password: "rack-canary" };
// Each data disk is the smaller one, which the agent would choose as the root disk.
// The emulator puts a SCSI disk first in the boot order, and a BIOS tries only the first disk.
const RACK = [
  { mode: "bios", address: "192.0.2.110", data: { bus: "virtio" } },
  { mode: "uefi", address: "192.0.2.111", data: { bus: "scsi", wwn: "5000c50015ea71ac" } },
];
const USER_DATA = `${markerUserData("hello")}runcmd:
  - echo "started by $(test -d /sys/firmware/efi && echo uefi || echo bios), at $(ip -o -4 address show scope global | awk '{ print $4 }')."
`;

let lab;
let packed;
let project;
let site;
const machines = [];

const partitionTableOf = async (file) => (await start("blkid", ["--probe", "-ovalue", "-sPTTYPE", file]).done).stdout;

/** Read from the site's database, since its API answers only on the machines' network. */
async function rootHints() {
  const query = "select json_group_array(properties -> 'root_device') from (select * from nodes order by name)";
  const script = "import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchone())";
  const folder = new SiteFolder(site.folder);
  return JSON.parse(await run("python3", ["-c", script, databaseFile(folder, folder.settings().ironic), query]));
}

async function expectDataUnchanged() {
  for (const { files } of machines)
    await run("qemu-img", ["compare", "-U", "-f", "raw", "-F", "raw", files[1], `${files[1]}.before`]);
}

/** Waits for each machine's `nth` boot from its disk. Returns the markers that their first boots wrote. */
async function expectRunning(nth) {
  const markers = [];
  for (const { system, count, mode, address, files } of machines) {
    markers.push((await system(nth)).marker);
    expect(count(`started by ${mode}, at ${address}/24.`)).toBe(nth);
    expect(await partitionTableOf(files[0])).toBe("gpt\n");
  }
  return markers;
}

beforeAll(async () => {
  [lab, packed] = await Promise.all([startRealLab({ login: LOGIN }), pack()]);
  for (const { mode, address, data } of RACK) {
    const disks = [
      { gib: 8, serial: `${mode}-root` },
      { gib: 5, serial: `${mode}-data`, ...data },
    ];
    const machine = await rackMachine(lab, mode, mode, disks);
    const [, file] = machine.files;
    await run("sgdisk", ["--new=1:2048:+64M", file]);
    await run("mkfs.ext4", ["-qF", "-E", "offset=1048576", file, "64M"]);
    await run("cp", ["--sparse=always", file, `${file}.before`]);
    machines.push({ ...machine, mode, address });
  }

  const rows = machines.map(({ name, bmc, address }) => [name, bmc, ...Object.values(LOGIN), address, "24", GATEWAY]);
  const sheet = ["Name,BMC address,User,Password,OS IP,Netmask,Gateway", ...rows, ""].join("\n");
  project = await createProject({
    example: "first-rack",
    env: lab.env,
    manifest: { plugins: { providers: [{ name: "baremetal", path: "node_modules/pulumi-baremetal/bin" }] } },
    files: { "hosts.csv": sheet, "user-data.yaml": USER_DATA },
    config: { keepDisks: [{ size: "< 6" }] },
  });
  rmSync(join(project.dir, "../node_modules"), { recursive: true });
  const packages = [packed.tarball, `@pulumi/pulumi@${devDependencies["@pulumi/pulumi"]}`, "typescript@5"];
  await run("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", ...packages], { cwd: project.dir });
  site = await rackSite(lab, project, join(project.dir, "node_modules/.bin/pulumi-baremetal"));
});

afterAll(async () => {
  await site?.kill();
  await Promise.all([project?.remove(), packed?.remove(), lab?.stop()]);
});

let firstMarkers;

test("site up, site add and one pulumi up boot both from the right disk, in their own mode, on a static address", async () => {
  await site.up();
  await site.site("add", await ensureDebianImage(), "--stack", project.stack);
  await project.up();
  firstMarkers = await expectRunning(1);
  expect(machines.map(({ agentBoots }) => agentBoots())).toEqual([1, 1]);
  // Ironic has no port without TLS.
  expect(readFileSync(join(site.folder, "logs/ironic.log"), "utf8")).toMatch(/192\.0\.2\.\d\d - POST \/v1\/heartbeat/);
  for (const { disks, nics } of (await project.outputs()).machines) {
    expect([disks.length, nics.length]).toEqual([2, 2]);
  }
  await expectDataUnchanged();
  await project.preview("--refresh", "--expect-no-changes");
});

test("a re-image writes the disk that a rule came to, and leaves the data disks as they were", async () => {
  project.setConfig({ generation: "2", rootDevice: { size: ">= 4" } });
  await project.up();
  expect(await rootHints()).toEqual([{ serial: "bios-root" }, { serial: "uefi-root" }]);
  expect((await expectRunning(2)).filter((marker) => firstMarkers.includes(marker))).toEqual([]);
  await expectDataUnchanged();
});

test("a destroy wipes the root disks, and leaves the data disks as they were", async () => {
  await project.destroy();
  for (const { files } of machines) expect(await partitionTableOf(files[0])).toBe("");
  await expectDataUnchanged();
  expect(await site.site("down")).toContain("The site is down");
});
