import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { IMAGES } from "../../tools/lab/images";
import { ensureIronic, startIronic } from "../../tools/lab/ironic";
import { ironicApi } from "../../tools/lab/ironic-api";
import { run } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { lab, unique } from "../../tools/lab/shared";

/** Every secret of these tests has this in it, and nothing else does. */
const CANARY = "canary";
const LOUD = ["--debug", "--logtostderr", "--logflow", "-v=9"];
const leaks = (text: string) => text.split("\n").filter((line) => line.includes(CANARY));

test.concurrent("secrets given as plain text reach neither state, output nor marks", async ({ onTestFinished }) => {
  const { api } = lab.ironic;
  const name = unique("s");
  const proxy = await startHttpProxy(lab.ironic.endpoint);
  const program = (version) => `
    import { ironic, libvirt } from "pulumi-baremetal";
    const bmc = { address: "ipmi://bmc.invalid", username: "admin", password: "${CANARY}-bmc-${version}" };
    new ironic.Node("${name}-bmc", { bmc, provisionState: "enroll" });
    const node = new ironic.Node("${name}", { driver: "fake-hardware", driverInfo: { fake_password: "${CANARY}-key" } });
    new ironic.Deployment("os", { node: node.id, image: { source: "${IMAGES}/a" }, userData: "${CANARY}-user" });
    const pool = new libvirt.Pool("${name}", { path: "${lab.libvirt.scratch}/${name}" });
    new libvirt.CloudInitDisk("seed", { pool: pool.name, userData: "${CANARY}-seed-${version}" });`;
  const project = await createProject({ env: { ...lab.env, IRONIC_ENDPOINT: proxy.endpoint }, program: program(1) });
  onTestFinished(async () => void (await Promise.all([proxy.stop(), project.remove()])));

  const said = [await project.up("--diff", ...LOUD), await project.refresh("--diff", ...LOUD)];
  project.setProgram(program(2));
  said.push(await project.preview("--json"));
  // A server may quote the request that it refuses.
  const body = JSON.stringify({ error_message: JSON.stringify({ faultstring: `Bad value ${CANARY}-bmc-2` }) });
  const headers = { "content-type": "application/json" };
  proxy.inject({ at: ({ method }) => method === "PATCH", fault: { status: 400, headers, body } });
  const failed = await project.attempt("up", "--yes", "--skip-preview", "--diff", ...LOUD);
  expect(failed.output).toContain("Bad value [secret]");

  expect(leaks((await project.pulumi("stack", "export")).output)).toEqual([]);
  expect(leaks((await project.pulumi("stack", "export", "--show-secrets")).output)).not.toEqual([]);
  const nodes = await Promise.all([name, `${name}-bmc`].map(api.node));
  const records = (await lab.libvirt.virsh("secret-list")).split("\n").filter((line) => line.includes(name));
  expect(records).toHaveLength(2);
  const marks = [
    ...nodes.map(({ extra, instance_info }) => JSON.stringify([extra, instance_info.pulumi_baremetal])),
    ...(await Promise.all(records.map((line) => lab.libvirt.virsh("secret-dumpxml", line.trim().split(" ")[0])))),
  ];
  expect(marks.flatMap(leaks)).toEqual([]);

  said.push(failed, await project.destroy(...LOUD));
  // Pulumi's own Node SDK prints each resource's outputs, of any provider, in this debug line.
  const isPulumis = (line) => line.includes("RegisterResource RPC finished");
  expect(said.flatMap(({ output }) => leaks(output)).filter((line) => !isPulumis(line))).toEqual([]);
});

test.concurrent("destroy picks up a rotated password, from the environment or with --run-program", async (context) => {
  const login = { username: "admin", password: `${CANARY}-1` };
  const ironic = await startIronic({ basicAuth: login });
  context.onTestFinished(() => ironic.stop());
  const program = (name) => `
    import { ironic } from "pulumi-baremetal";
    new ironic.Node("${name}", { driver: "fake-hardware", provisionState: "enroll" });`;
  const env = { IRONIC_ENDPOINT: ironic.endpoint, IRONIC_USERNAME: login.username };
  const projects = await Promise.all([
    createProject({ program: program("a"), env: { ...env, IRONIC_PASSWORD: login.password } }),
    createProject({ program: program("b"), env, config: { "baremetal:ironicPassword": login.password } }),
  ]);
  const [byEnvironment, byConfig] = projects;
  for (const project of projects) {
    context.onTestFinished(project.remove);
    await project.up();
    const state = JSON.stringify(await project.state(), null, 1);
    expect(leaks(state)).toEqual([]);
    // State holds data alone, so no old code can run at destroy.
    expect(state).not.toMatch(/__provider|require\(/);
  }

  const password = `${CANARY}-2`;
  const script = `import bcrypt; print(bcrypt.hashpw(b"${password}", bcrypt.gensalt(4)).decode())`;
  const hash = await run(join(await ensureIronic(), "python"), ["-c", script]);
  writeFileSync(join(ironic.log, "../htpasswd"), `admin:${hash}`);

  byEnvironment.env.IRONIC_PASSWORD = password;
  await byEnvironment.destroy();
  await byConfig.setSecret("baremetal:ironicPassword", password);
  const stale = await byConfig.attempt("destroy", "--yes", "--skip-preview");
  expect([stale.code === 0, leaks(stale.output), (await byConfig.resources()).length]).toEqual([false, [], 1]);
  await byConfig.destroy("--run-program");
  expect(await ironicApi({ endpoint: ironic.endpoint, ...login, password }).nodes()).toEqual([]);
});
