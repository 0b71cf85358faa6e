import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { CHECKOUT } from "../../tools/lab/paths";
import { type RunOptions, start } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { lab, unique, uniqueMac } from "../../tools/lab/shared";

const { api } = lab.ironic;

const command = (line: string, options: RunOptions = { env: lab.env }) =>
  start(join(CHECKOUT, "bin/pulumi-baremetal"), line.split(" "), options).done;
const verdicts = (output: string) => output.match(/^\w+ +\w+/gm)?.map((line) => line.replace(/ +/, " "));

describe("doctor", () => {
  test("prints a line for each check", async () => {
    const { code, stdout } = await command("doctor");
    expect(verdicts(stdout)).toEqual(["ok endpoint", "ok login", "ok version", "ok drivers", "ok libvirt"]);
    expect(stdout).toMatch(/IRONIC_ENDPOINT.*Ironic API 1\.\d+.*fake-hardware.*libvirt \d+\.\d+\.\d+/s);
    expect(code).toBe(0);
  });

  test("blames the login, without showing the password", async () => {
    const proxy = await startHttpProxy(lab.ironic.endpoint);
    onTestFinished(() => proxy.stop());
    proxy.inject({ at: ({ path }) => path === "/v1/nodes", fault: { status: 401 } });
    const flags = `--ironic-endpoint ${proxy.endpoint} --ironic-username me`;
    const { code, output } = await command(`doctor ${flags}`, { env: { IRONIC_PASSWORD: "hunter2" } });
    expect(verdicts(output)).toEqual(["ok endpoint", "FAIL login", "skip version", "skip drivers", "skip libvirt"]);
    expect(output).toContain('user "me" (from --ironic-username and IRONIC_PASSWORD)');
    expect(output).not.toContain("hunter2");
    expect(code).toBe(1);
  });

  test("fails when nothing is configured", async () => {
    expect(await command("doctor", {})).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("--ironic-endpoint"),
    });
  });

  test("takes its settings from a stack", async () => {
    const project = await createProject({ config: { "baremetal:libvirtUri": lab.libvirt.uri } });
    onTestFinished(project.remove);
    const { stdout } = await command(`doctor --stack ${project.stack}`, { cwd: project.dir, env: project.env });
    expect(verdicts(stdout)).toEqual(["skip endpoint", "ok libvirt", "ok guard"]);
  });
});

describe("with a few nodes", () => {
  const prefix = unique("cli");
  const mac = uniqueMac();
  const mark = { format: 1, owner: "fleet/prod", resource: "b", origin: "created", claim: "c" };
  const listed = async (filters: string) => {
    const { stdout, stderr } = await command(`import-file ironic --name ${prefix}-* ${filters}`.trim());
    return { stderr, names: JSON.parse(stdout).resources.map(({ name }) => name.replace(`${prefix}-`, "")) };
  };

  beforeAll(async () => {
    const { uuid } = await api.createNode({ name: `${prefix}-2`, resource_class: "gpu" }, "available");
    await api.post("/v1/ports", { node_uuid: uuid, address: mac });
    await api.createNode({ name: `${prefix}-9`, extra: { pulumi_baremetal: mark } });
    // It has no BMC address, so Ironic cannot verify it.
    await api.createNode({ name: `${prefix}-10`, driver: "ipmi" });
    await api.request("PUT", `/v1/nodes/${prefix}-10/states/provision`, { target: "manage" });
    await api.waitFor(`${prefix}-10`, (node) => node.last_error && !node.reservation);
  });
  afterAll(() => Promise.all([2, 9, 10].map((index) => api.removeNode(`${prefix}-${index}`))));

  test("status shows state, owner and last error, a line each", async () => {
    const { stdout } = await command(`status --name ${prefix}-*`);
    expect(
      stdout
        .trimEnd()
        .split("\n")
        .map((line) => line.split(/ {2,}/)),
    ).toEqual([
      ["NAME", "STATE", "POWER", "OWNER", "LAST ERROR"],
      [`${prefix}-2`, "available", expect.any(String), "-", "-"],
      [`${prefix}-9`, "enroll", "-", "fleet/prod", "-"],
      [`${prefix}-10`, "enroll", "-", "-", expect.stringContaining("ipmi_address")],
    ]);
  });

  test("status filters, and prints JSON", async () => {
    const { stdout } = await command(`status --json --name ${prefix}-? --state enroll,active`);
    expect(JSON.parse(stdout)).toMatchObject([{ name: `${prefix}-9`, owner: "fleet/prod", lastError: null }]);
  });

  test("import-file leaves out what a stack manages, and says so", async () => {
    expect(await listed("")).toEqual({
      names: ["2", `2-${mac.replaceAll(":", "")}`, "10"],
      stderr: expect.stringContaining("managed by fleet/prod"),
    });
    expect((await listed("--include-owned --type nodes")).names).toEqual(["2", "9", "10"]);
    expect((await listed("--resource-class gpu --type Node")).names).toEqual(["2"]);
  });
});

test.each([
  ["stauts", /no command "stauts"; there are .*status/],
  ["status --colour", /Unknown option '--colour'/],
  ["apply", /no terminal to ask on, so give --yes/],
  ["plan --exclude-protected", /--exclude-protected needs --destroy/],
  ["apply --yes --destroy --replace x", /--destroy and --replace cannot be given together/],
  ["apply --yes --parallel many", /--parallel takes a whole number/],
  ["import-file --type Rack", /--type must be one of Node/],
  ["doctor --ironic-wait-timeout soon", /--ironic-wait-timeout: "soon" is not a duration/],
])("`%s` is a usage error", async (line, message) => {
  expect(await command(line)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
});

test("help lists the commands, and each one's options", async () => {
  expect((await command("--help")).stdout).toMatch(/doctor.*status.*import-file/s);
  expect((await command("import-file --help")).stdout).toMatch(/--out FILE.*--ironic-endpoint URL/s);
});
