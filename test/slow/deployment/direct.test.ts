// The direct deploy interface, up to the point where it waits for an agent.
import { createHash } from "node:crypto";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Operation } from "../../../provider/core/runtime/operation";
import { Session } from "../../../provider/core/runtime/session";
import { Machine } from "../../../provider/ironic/client/machine";
import { ensurePrograms } from "../../../tools/lab/install";
import { startIronic } from "../../../tools/lab/ironic";
import { forceNode } from "../../../tools/lab/ironic-states";
import { freePort } from "../../../tools/lab/process";
import { serve, site } from "../../integration/ironic/support";

const DISK = "\0".repeat(2 ** 20);
const SUMS = `${createHash("sha256").update(DISK).digest("hex")}  disk.img\n`;

let ironic;
let bootPort;
beforeAll(async () => {
  await ensurePrograms({ "qemu-img": "qemu-utils" });
  bootPort = await freePort();
  const deploy = { http_url: `http://127.0.0.1:${bootPort}` };
  const port = await freePort();
  const service_catalog = { endpoint_override: `http://127.0.0.1:${port}` };
  const DEFAULT = { enabled_deploy_interfaces: "fake,direct" };
  ironic = await startIronic({ port, config: { DEFAULT, deploy, service_catalog } });
});
afterAll(() => ironic?.stop());

async function begin() {
  const context = await site({ ironic });
  const node = await context.byHand({ deploy_interface: "direct", automated_clean: false }, "available");
  /** Runs `up` until Ironic has accepted the image and waits for the agent, whose success is then written in. */
  async function deploy(deployment, inputs, meanwhile = () => {}) {
    const run = deployment.up(inputs).catch((error) => error);
    const waits = ironic.api.waitFor(
      node.uuid,
      (seen) => seen.provision_state === "wait call-back" && !seen.reservation,
    );
    await Promise.race([waits, run.then((error) => Promise.reject(error))]);
    await meanwhile();
    await forceNode(ironic, node.uuid, { provision_state: "active", target_provision_state: null, deploy_step: "{}" });
    return run;
  }
  return { ...context, node, deploy };
}

test("a checksum URL works where the conductor downloads the image itself", async () => {
  const { node, deployment: declare, deploy } = await begin();
  const files = await serve({ "/disk.img": DISK, "/SHA256SUMS": SUMS });
  await serve({ [`/agent_images/${node.uuid}`]: DISK }, bootPort);
  const image = { source: `${files.url}/disk.img`, checksum: `${files.url}/SHA256SUMS` };
  const [deployment, inputs] = [
    declare(),
    { node: node.uuid, image, instanceInfo: { image_download_source: "local" } },
  ];
  expect(await deploy(deployment, inputs)).toBe("create");
  await deployment.refresh();
  expect(await deployment.diff(inputs)).toEqual([]);
});

test.each(["ends", "is killed"])("an image that redirects is deployed once, if the first run %s", async (ending) => {
  const { stack, api, node, deployment: declare, deploy, verbs } = await begin();
  const moved = { status: 302, headers: { location: "/1/disk.img" } };
  const files = await serve({ "/latest/disk.img": moved, "/1/disk.img": DISK, "/SHA256SUMS": SUMS });
  const image = { source: `${files.url}/latest/disk.img`, checksum: `${files.url}/SHA256SUMS` };
  const [deployment, inputs] = [declare(), { node: node.uuid, image, onChange: "rebuild" }];
  await deploy(deployment, inputs, ending === "ends" ? undefined : stack.kill);
  expect((await api.node(node.uuid)).instance_info.image_source).toBe(`${files.url}/1/disk.img`);
  await deployment.up(inputs);
  await deployment.refresh();
  expect(await deployment.up(inputs)).toBe("same");
  expect(verbs()).toEqual(["active"]);

  // A right digest lets a re-image through.
  const pinned = { ...inputs, image: { ...image, source: `${files.url}/1/disk.img` }, rebuildTrigger: 1 };
  expect(await deploy(deployment, pinned)).toBe("update");
  expect(files.downloads).toContain("/1/disk.img");
});

test("a default time limit counts from the last sign of progress, and a given one from the start", async () => {
  const { node } = await begin();
  await forceNode(ironic, node.uuid, { provision_state: "clean wait" });
  const session = new Session({ ironicEndpoint: ironic.endpoint }, {});
  onTestFinished(() => session.close());
  const seen = await ironic.api.node(node.uuid);
  const ended = [];
  const wait = (elastic) =>
    new Machine(seen, new Operation(session, { timeoutMs: 4000, elastic })).untilStable().catch((error) => {
      ended.push(elastic);
      return error.message;
    });
  const waits = Promise.all([wait(true), wait(false)]);
  // Each call of the agent moves the stamp.
  for (const until = Date.now() + 9000; Date.now() < until; await new Promise((resolve) => setTimeout(resolve, 500)))
    await forceNode(ironic, node.uuid);
  expect(ended).toEqual([false]);
  expect(await waits).toEqual(Array(2).fill(expect.stringMatching(/Timed out after 4s: .*"clean wait"/)));
});
