import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { screen } from "../../provider/cli/watch";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { forceFirmware } from "../../tools/lab/ironic-states";
import { CHECKOUT } from "../../tools/lab/paths";
import { run, start, until } from "../../tools/lab/process";
import { lab, unique } from "../../tools/lab/shared";
import { FAKE, IMAGE, OTHER_IMAGE, site } from "../integration/ironic/support";

const { api } = lab.ironic;
const COMMAND = join(CHECKOUT, "bin/pulumi-baremetal");

async function fleet() {
  const prefix = unique("watch");
  const [healthy, broken] = [`${prefix}-a`, `${prefix}-b`];
  onTestFinished(async () => void (await Promise.all([healthy, broken].map(api.removeNode))));
  await api.createNode({ name: healthy });
  await api.createNode({ name: broken, driver: "ipmi" });
  await expect(api.provision(broken, "manage")).rejects.toThrow("ipmi_address");
  const proxy = await startHttpProxy(lab.ironic.endpoint);
  onTestFinished(() => proxy.stop());
  function watch(command, args) {
    const running = start(command, args, { env: { IRONIC_ENDPOINT: proxy.endpoint } });
    onTestFinished(() => running.killGroup("SIGKILL"));
    const shows = async (text) => {
      await until(text, () => running.output().includes(text) || /^error: /m.test(running.output()));
      expect(running.output()).toContain(text);
    };
    return { ...running, shows };
  }
  return { prefix, healthy, broken, proxy, watch };
}

test("without a terminal, it prints a plain line for each change, from lists alone and through an outage", async () => {
  const { prefix, healthy, broken, proxy, watch } = await fleet();
  const { output, shows } = watch(COMMAND, ["status", "--watch", "--name", `${prefix}-*`]);
  await shows(`${healthy} enroll`);
  proxy.inject({ fault: "503", times: 3 });
  await api.put(`/v1/nodes/${healthy}/maintenance`, { reason: "new\nfan \u001b[31m" });
  await api.removeNode(broken);
  await shows("no longer listed");
  await shows("new fan");

  const lines = output().trimEnd().split("\n");
  expect(lines[0]).toMatch(new RegExp(`^\\S+Z ${broken} enroll; last error: .*ipmi_address`));
  expect(lines.filter((line) => line.includes(healthy)).map((line) => line.replace(/^\S+ /, ""))).toEqual([
    `${healthy} enroll`,
    `${healthy} enroll; maintenance: new fan \\u001b[31m`,
  ]);
  expect(new Set(proxy.requests.map(({ path }) => path))).toEqual(new Set(["/v1/", "/v1/nodes"]));
});

test("on a terminal, it redraws a table with the nodes that need attention on top", async () => {
  const { prefix, healthy, broken, watch } = await fleet();
  const inTerminal = "import pty, sys; pty.spawn(sys.argv[1:])";
  const { output, shows } = watch("python3", ["-c", inTerminal, COMMAND, "status", "-w", "--name", `${prefix}-*`]);
  await shows(healthy);
  expect(output()).toContain("\u001b[1;1H\u001b[0JNodes: 2, in need of attention: 1, at work: 0");
  expect(output()).toMatch(new RegExp(`NAME +STATE +FOR .*\n${broken} +enroll +\\d.*\n${healthy}`, "s"));
});

test("no form of status prints a credential that Ironic quotes", async () => {
  const { prefix, healthy, watch } = await fleet();
  const url = "https://ops:hunter2@images.example/os.img?temp_url_sig=hunter3";
  const step = "{'args': {'password': 'hunter4', 'settings': [{'name': 'AdminPassword', 'value': 'hunter5'}]}}";
  await api.put(`/v1/nodes/${healthy}/maintenance`, { reason: `${url} in ${step}` });
  for (const form of [[], ["--json"], ["--watch"]]) {
    const { output, shows } = watch(COMMAND, ["status", "--name", `${prefix}-*`, ...form]);
    await shows("AdminPassword");
    expect(output()).toContain("https://ops:[secret]@images.example/os.img");
    expect(output()).not.toContain("hunter");
  }
});

test("the table shows step, time in state, health and faults, and keeps the urgent rows of a fleet that does not fit", () => {
  const since = "2030-01-01T00:00:00+00:00";
  const node = (name, more = {}) => ({ name, state: "active", since, power: "power on", ...more });
  const nodes = [
    node("idle-0"),
    node("idle-1"),
    node("busy", { state: "deploying", targetState: "active", step: "deploy.write_image" }),
    node("hot", { health: "Critical" }),
    node("dark", { fault: "power failure", maintenance: "power failure" }),
  ];
  const lines = screen(nodes, Date.parse(since) + 45_000, { rows: 8, columns: 200 }).split("\n");
  expect(lines.map((line) => line.split(/ {2,}/).join("|"))).toEqual([
    "Nodes: 5, in need of attention: 2, at work: 1",
    "",
    "NAME|STATE|FOR|STEP|POWER|HEALTH|FAULT|MAINTENANCE|OWNER|LAST ERROR",
    "hot|active|45s|-|on|Critical|-|-|-|-",
    "dark|active|45s|-|on|-|power failure|yes|-|-",
    "busy|deploying -> active|45s|deploy.write_image|on|-|-|-|-|-",
    "and 2 more",
  ]);
});

test("--wide adds the image, the firmware and what is pending, from the one list", async () => {
  const { api, proxy, node: declare, deployment: declareDeployment } = await site();
  const [node, deployment] = [declare(), declareDeployment()];
  const firmware = [{ component: "bmc", url: "https://files.example/bmc.bin", version: "2.1" }];
  await node.up(FAKE);
  await forceFirmware(lab.ironic, node.id, "bmc", "2.1");
  const signed = { ...IMAGE, source: `${IMAGE.source}?temp_url_sig=hunter2` };
  await deployment.up({ node: node.id, image: signed });
  await deployment.up({ node: node.id, image: OTHER_IMAGE, onChange: "defer" });
  await node.up({ ...FAKE, firmware, bios: { Turbo: "off" }, serviceOnChange: "defer" });
  const { name } = await api.node(node.id);

  proxy.reset();
  const status = (...flags) =>
    run(COMMAND, ["status", "--wide", "--name", name, ...flags], { env: { IRONIC_ENDPOINT: proxy.endpoint } });
  const [headings, row] = (await status()).split("\n").map((line) => line.split(/ {2,}/).slice(4, 7));
  const image = `${IMAGE.source}?temp_url_sig=[secret]`;
  expect([headings, row]).toEqual([
    ["IMAGE", "FIRMWARE", "PENDING"],
    [image, "bmc 2.1", "image, bios"],
  ]);
  expect(proxy.requests.map(({ path }) => path)).toEqual(["/v1/", "/v1/nodes"]);
  expect(JSON.parse(await status("--json"))).toMatchObject([
    { image, firmware: { bmc: "2.1" }, pending: ["image", "bios"] },
  ]);
});
