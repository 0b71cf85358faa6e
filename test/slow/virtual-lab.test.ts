import { once } from "node:events";
import { createReadStream, existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { ensureGuest, GUEST_SAYS } from "../../tools/lab/guest";
import { until } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { type Redfish, startRedfish } from "../../tools/lab/redfish";
import { lab, unique } from "../../tools/lab/shared";

const { libvirt } = lab;
const { api } = lab.ironic;
const login = { username: "admin", password: "virtual-secret" };
/** Where the emulator keeps what is inserted. */
const media = unique("media");
const images = createServer();
let redfish: Redfish;

beforeAll(async () => {
  const { iso } = await ensureGuest();
  images.on("request", (_, response) => {
    createReadStream(iso).pipe(response.writeHead(200, { "content-length": statSync(iso).size }));
  });
  await once(images.listen(0, "127.0.0.1"), "listening");
  await libvirt.virsh("pool-create-as", media, "dir", "--target", join(libvirt.scratch, media), "--build");
  redfish = await startRedfish({ libvirt: { uri: libvirt.uri, pool: media }, login });
});

afterAll(async () => {
  images.close();
  await redfish?.stop();
  await libvirt.virsh("pool-destroy", media);
});

test("Ironic inspects a libvirt guest over Redfish and boots it from virtual media", async () => {
  const prefix = unique("virtual");
  const poolPath = join(libvirt.scratch, prefix);
  const project = await createProject({
    example: "virtual-lab",
    env: lab.env,
    config: {
      prefix,
      poolPath,
      logFolder: libvirt.scratch,
      memory: "1GiB",
      isoUrl: `http://127.0.0.1:${(images.address() as AddressInfo).port}/guest.iso`,
      redfishUrl: redfish.url,
      redfishUsername: login.username,
    },
  });
  onTestFinished(project.remove);
  await project.setSecret("redfishPassword", login.password);

  await project.pulumi("up", "--yes");
  const [machine] = (await project.outputs()).machines;
  expect(await api.node(machine.node)).toMatchObject({
    provision_state: "active",
    power_state: "power on",
    boot_interface: "redfish-virtual-media",
    properties: { memory_mb: expect.toBeOneOf([1024, "1024"]) },
    inspection_finished_at: expect.any(String),
  });
  const [port] = await api.ports(machine.node);
  expect(await libvirt.virsh("domiflist", machine.domain)).toContain(port.address);
  await until("the guest's marker", () => readFileSync(machine.consoleLog, "utf8").includes(GUEST_SAYS.booted));

  // What the emulator and the inspection changed is no drift.
  await project.preview("--refresh", "--expect-no-changes");
  expect(JSON.stringify(await project.state())).not.toContain(login.password);

  await project.destroy();
  expect(await api.node(machine.node)).toBeUndefined();
  for (const list of ["list", "pool-list", "net-list"])
    expect(await libvirt.virsh(list, "--all")).not.toContain(prefix);
  expect(existsSync(join(poolPath, `${machine.name}.qcow2`))).toBe(false);
});
