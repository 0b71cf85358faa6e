// One machine meets one fault after another, in order, so that three boots serve them all.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { AGENT_SAYS } from "../../../tools/lab/agent/images";
import { type RealLab, startRealLab } from "../../../tools/lab/agent/lab";
import { type Machine, watchMachine } from "../../../tools/lab/agent/machine";
import { GATEWAY, NETWORK } from "../../../tools/lab/agent/network";
import { createStack } from "../../../tools/lab/handlers";
import { CHECKOUT } from "../../../tools/lab/paths";
import { run, until } from "../../../tools/lab/process";

const NAME = "stuck";
const MAC = "52:54:00:57:0c:01";
const LONG = 15 * 60_000;

let lab: RealLab;
let machine: Machine;
let stack;
let node;
let inputs;

const explain = (...flags) =>
  run(join(CHECKOUT, "bin/pulumi-baremetal"), ["explain", NAME, "--ironic-endpoint", lab.ironic.endpoint, ...flags]);

async function diagnosis() {
  const { causes, ...rest } = JSON.parse(await explain("--json"));
  return { ...rest, causes: causes.map(({ id }) => id) };
}

/** Each try starts a process, so they are seconds apart. */
const diagnosed = (cause) =>
  until(
    `the diagnosis ${cause}`,
    () =>
      sleep(5000)
        .then(diagnosis)
        .then((found) => found.causes[0] === cause && found),
    LONG,
  );

/** Adds a rule to the provisioning network's firewall. Returns what takes it out. */
async function block(rule: string) {
  const iptables = (how) => run("env", [...lab.enter, "iptables", how, ...rule.split(" ")]);
  await iptables("-I");
  return () => iptables("-D");
}

const failureOf = (work) =>
  work.then(
    () => "no failure",
    ({ message }) => message,
  );

beforeAll(async () => {
  lab = await startRealLab();
  machine = watchMachine(lab, NAME);
  stack = createStack({ ironicEndpoint: lab.ironic.endpoint, libvirtUri: lab.libvirt.uri });
  const [pool, disk, domain] = ["Pool", "Volume", "Domain"].map((type) => stack.resource(`libvirt:${type}`, NAME));
  await pool.up({ path: machine.poolPath });
  await disk.up({ pool: NAME, name: `${NAME}.qcow2`, size: "512MiB" });
  await domain.up({
    managedByBmc: true,
    memory: "1GiB",
    firmware: "bios",
    console: { logFile: machine.consoleLog },
    disks: [{ volume: disk.id }],
    interfaces: [{ network: NETWORK, mac: MAC }],
  });
  node = stack.resource("ironic:Node", NAME);
  inputs = {
    bmc: { address: lab.redfish.address(domain.id, "redfish-virtualmedia") },
    bootMode: "bios",
    ports: [{ address: MAC }],
  };
});
afterAll(() => lab?.stop());

test("an ISO that the BMC cannot fetch is named by the error and by explain", async () => {
  const nobodyListens = { external_http_url: `http://${GATEWAY}:8081` };
  const error = await failureOf(node.up({ ...inputs, driverInfo: nobodyListens }));
  expect(error).toContain("Likely cause: the BMC cannot fetch the boot ISO.");
  expect(await diagnosis()).toMatchObject({ verdict: "failed", causes: ["unreadable-iso"] });
  expect(machine.agentBoots()).toBe(0);
});

test("with no DHCP, the line, the timeout and explain all name the missing address", async () => {
  const unblock = await block("INPUT -p udp --dport 67 -j DROP");
  const cancel = new AbortController();
  const waiting = failureOf(node.up(inputs, { signal: cancel.signal }));
  await machine.says("no lease");
  const line = await until("a diagnosis", () => stack.log.find((one) => one.includes("Likely: the machine")), LONG);
  expect(line).toMatch(/"clean wait": the agent has not called.*still booting; or the machine got no IP address/);
  cancel.abort();
  await waiting;

  const error = await failureOf(node.up(inputs, { timeoutSeconds: 20 }));
  expect(error).toMatch(/^Timed out after 20s: .*shows the boot ISO as inserted.*2\. The machine got no IP address/s);
  expect((await diagnosis()).causes.slice(0, 2)).toEqual(["still-booting", "no-address"]);
  await unblock();
});

test("a port 9999 that drops packets is named while Ironic still waits for an answer", async () => {
  const unblock = await block("OUTPUT -p tcp --dport 9999 -j DROP");
  await lab.libvirt.virsh("blkdeviotune", NAME, "vda", "--write-bytes-sec", "100000", "--live");
  await lab.libvirt.virsh("reset", NAME);
  await machine.says(AGENT_SAYS.booted, 2);
  expect(await diagnosed("agent-port")).toMatchObject({ verdict: "stuck", error: null });
  await unblock();
});

test("a slow step is told from an agent that was killed in the middle of it", async () => {
  const erasing = async () => (await lab.ironic.api.node(NAME)).clean_step.step === "erase_devices";
  await until("the disk to be overwritten", () => sleep(2000).then(erasing), LONG);
  expect(await diagnosed("slow-step")).toMatchObject({ verdict: "working", step: "deploy.erase_devices" });

  await lab.libvirt.virsh("send-key", NAME, "KEY_LEFTALT", "KEY_SYSRQ", "KEY_I");
  // The diagnosis is certain only after the longest silence that Ironic's defaults allow.
  await sleep(290_000);
  expect(await diagnosed("agent-died")).toMatchObject({ verdict: "stuck", step: "deploy.erase_devices" });
  expect(await explain()).toMatch(/The agent has stopped calling\.\nThe agent's last call was \d+m/);
  const error = await failureOf(node.up(inputs, { timeoutSeconds: 20 }));
  expect(error).toMatch(/^Timed out after 20s: .*1\. The agent has died/s);
});

test("a port 9999 that rejects packets is named by the error and by explain", async () => {
  await block("OUTPUT -p tcp --dport 9999 -j REJECT");
  await lab.libvirt.virsh("destroy", NAME);
  await lab.ironic.api.put(`/v1/nodes/${NAME}/states/provision`, { target: "abort" });
  await lab.ironic.api.waitFor(NAME, (seen) => seen.provision_state === "clean failed" && !seen.reservation);
  expect(await diagnosis()).toMatchObject({ verdict: "failed", causes: ["aborted"] });

  expect(await failureOf(node.up(inputs))).toContain("1. Ironic cannot reach the agent's port 9999.");
  expect(await diagnosis()).toMatchObject({ verdict: "failed", causes: ["agent-port", "agent-died", "agent-offline"] });
});
