// All of a site that needs no machine to boot. The tests share one site, and run in order.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { IMAGES } from "../../tools/lab/images";
import { ironicApi } from "../../tools/lab/ironic-api";
import { CHECKOUT } from "../../tools/lab/paths";
import { run, signal, start, tempFolder, until } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { startRedfish } from "../../tools/lab/redfish";
import { guardSite, withSiteInstaller } from "../../tools/lab/site";

const CLI = join(CHECKOUT, "bin/pulumi-baremetal");
// This loopback address is this process's own, so the default ports are free.
const ADDRESS = new URL(IMAGES).hostname;
const [ENDPOINT, FILES] = [`https://${ADDRESS}:6385`, `http://${ADDRESS}:6180`];
const BMC_LOGIN = { username: "root", password: "bmc-canary-4711" };

const scratch = tempFolder("site");
const path = (...names) => join(scratch.path, ...names);
const inSite = (...names) => path("my site", ...names);
const sha256 = (content) => createHash("sha256").update(content).digest("hex");

const published = { "/ipa.kernel": "a kernel", "/ipa.initramfs": "a ramdisk" };
for (const [name, content] of Object.entries(published)) {
  published[`${name}.sha256`] = `${sha256(content)}  ${name.slice(1)}\n`;
  published[name.replace("ipa", "damaged")] = content;
  published[`${name.replace("ipa", "damaged")}.sha256`] = sha256("another");
}
const downloads = [];
const publisher = createServer(({ url }, response) => {
  downloads.push(url);
  response.writeHead(url in published ? 200 : 404).end(published[url]);
});

const kill = guardSite(inSite());
let project;
let origin;
let api;
let password;
let firstUp;

const launch = (args, { env = {}, before = [] } = {}) => {
  const dir = args.includes("--dir") ? [] : ["--dir", inSite()];
  const [program, ...words] = [...before, process.execPath, CLI, "site", ...args, ...dir];
  return start(program, words, { cwd: project.dir, env: { ...project.env, ...env } });
};
const attempt = (...args) => launch(args).done;
async function site(...args) {
  const result = await attempt(...args);
  expect(result.code, result.output).toBe(0);
  return result;
}
async function refusal(running) {
  const { code, stderr } = await running;
  expect(code, stderr).not.toBe(0);
  expect(stderr).not.toMatch(/^\s+at .*:\d+/m);
  return stderr;
}
const status = async () => JSON.parse((await attempt("status", "--json")).stdout);

/** `site up` of another site, which never gets as far as Ironic. */
const otherUp = (name, flags = [], options = {}) => {
  const usual = ["--address", ADDRESS, "--port", "7385", "--http-port", "7180", "--agent", `${origin}/ipa`];
  return refusal(launch(["up", "--dir", path(name), ...usual, ...flags], options).done);
};

/** Put before a command, it gives `folder` a disk of 1 MiB for that command alone. */
const onTinyDisk = (folder) => {
  fs.mkdirSync(folder, { recursive: true });
  const script = 'mount -t tmpfs -o size=1m,mode=700 tmpfs "$0" && exec "$@"';
  return { before: ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder] };
};

/** The command lines of the processes that work in the site's folder, by their id. */
function processes() {
  const entries = fs.readdirSync("/proc").flatMap((pid) => {
    try {
      const isOurs = fs.readlinkSync(`/proc/${pid}/cwd`) === inSite();
      return isOurs ? [[Number(pid), fs.readFileSync(`/proc/${pid}/cmdline`, "utf8")]] : [];
    } catch {
      return [];
    }
  });
  return new Map(entries);
}

const statusOf = async (url) => (await fetch(url, { method: "HEAD" })).status;

beforeAll(async () => {
  await once(publisher.listen(0, ADDRESS), "listening");
  origin = `http://${ADDRESS}:${publisher.address().port}`;
  project = await createProject();
  Object.assign(project.env, await withSiteInstaller(project.env), { HOME: path("home") });

  for (const folder of [inSite(), path("home")]) fs.mkdirSync(folder, { mode: 0o755 });
  // At this level Ironic logs the agent's token.
  fs.writeFileSync(inSite("local.conf"), "[DEFAULT]\ndebug = true\n", { mode: 0o600 });
  firstUp = await site("up", "--address", ADDRESS, "--agent", `${origin}/ipa.kernel`, "--stack", "dev");
  password = fs.readFileSync(inSite("secrets/password"), "utf8");
  const caCert = fs.readFileSync(inSite("secrets/ca.crt"), "utf8");
  api = ironicApi({ endpoint: ENDPOINT, username: "admin", password, caCert });
  await api.createNode({ name: "kept", driver: "redfish" });
});

afterAll(async () => {
  await kill();
  publisher.close();
  project?.remove();
  scratch.remove();
});

test("only the command loads the site's code, and not the plugin", async () => {
  const holders = await run("grep", ["-rl", "--include=*js", "ironic-dbsync", "."], { cwd: join(CHECKOUT, "dist") });
  expect(holders).toBe("./provider/cli.mjs\n");
});

describe("site up", () => {
  test("shows its progress, says how it erases disks, and installs nothing in the home folder", () => {
    expect(firstUp.stderr).toMatch(/Downloading .*ipa.initramfs.*Installing Ironic.*database.*Starting Ironic/s);
    expect(firstUp.stdout).toContain(ENDPOINT);
    expect(firstUp.stdout).toMatch(/erases partition tables.*--shred/);
    expect(firstUp.output).not.toContain(password);
    expect(fs.readdirSync(path("home"))).toEqual([]);
  });

  test("answers 401 to a request with no login or a wrong one", async () => {
    const caCert = fs.readFileSync(inSite("secrets/ca.crt"), "utf8");
    for (const login of [{}, { username: "admin", password: "admin" }]) {
      expect((await ironicApi({ endpoint: ENDPOINT, caCert, ...login }).request("GET", "/v1/nodes")).status).toBe(401);
    }
  });

  test("gives a node virtual media and inspection by the agent", async () => {
    expect(await api.node("kept")).toMatchObject({
      boot_interface: "redfish-virtual-media",
      deploy_interface: "direct",
      inspect_interface: "agent",
    });
  });

  test("ends an allocation while another writer holds the database", async () => {
    const { uuid } = await api.post("/v1/allocations", { resource_class: "none" });
    await until("the allocation to fail", async () => (await api.get(`/v1/allocations/${uuid}`)).state === "error");
    const [version] = fs.readdirSync(inSite("database"));
    const script = `import sqlite3, sys, time
c = sqlite3.connect(sys.argv[1]); c.execute("begin immediate"); print("held", flush=True); time.sleep(2)`;
    const writer = spawn("python3", ["-c", script, inSite("database", version, "ironic.db")]);
    await once(writer.stdout, "data");
    expect((await api.request("DELETE", `/v1/allocations/${uuid}`)).status).toBe(204);
  });

  test("gives the stack a config that reaches Ironic, with the password as a secret", async () => {
    expect(project.read("Pulumi.dev.yaml")).toMatch(/ironicPassword:\s+secure:/);
    expect(project.read("Pulumi.dev.yaml")).not.toContain(password);
    expect((await project.cli("status", "--stack", "dev")).output).toContain("kept");
  });

  test("changes nothing the second time", async () => {
    const look = () => ({
      processes: processes(),
      downloads: [...downloads],
      stack: project.read("Pulumi.dev.yaml"),
      written: ["site.json", "ironic.conf", "secrets", "agent", "python"].map(
        (name) => fs.statSync(inSite(name)).mtimeMs,
      ),
    });
    const before = look();
    await site("up", "--address", ADDRESS, "--agent", `${origin}/ipa.kernel`, "--stack", "dev");
    expect(look()).toEqual(before);
  });
});

describe("site add", () => {
  const content = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 251));
  let image;

  test("serves an image under its digest, whole or in pieces, and gives it to the stack", async () => {
    fs.writeFileSync(path("débian 13#.qcow2"), content);
    image = JSON.parse((await site("add", path("débian 13#.qcow2"), "--json", "--stack", "dev")).stdout);
    expect(image).toEqual({ source: `${FILES}/images/${sha256(content)}/d_bian_13_.qcow2`, checksum: sha256(content) });
    expect(JSON.parse((await project.pulumi("config", "get", "image")).stdout)).toEqual(image);

    expect(sha256(Buffer.from(await (await fetch(image.source)).arrayBuffer()))).toBe(image.checksum);
    expect((await fetch(image.source, { method: "HEAD" })).headers.get("content-length")).toBe("300000");
    const piece = await fetch(image.source, { headers: { range: "bytes=1000-1999" } });
    expect([piece.status, Buffer.from(await piece.arrayBuffer())]).toEqual([206, content.subarray(1000, 2000)]);
  });

  test("gives the same bytes the same URL, whatever the file is called", async () => {
    fs.writeFileSync(path("copy.img"), content);
    expect((await site("add", path("copy.img"))).stdout).toBe(
      `source    ${image.source}\nchecksum  ${image.checksum}\n`,
    );
  });

  test("lists no folder, and serves nothing outside its own", async () => {
    fs.symlinkSync(inSite("site.json"), inSite("http/link"));
    const paths = ["/", "/images/", `/images/${image.checksum}/`, "/link", "/..%2Fsite.json"];
    expect(await Promise.all(paths.map((one) => statusOf(FILES + one)))).toEqual([403, 403, 403, 404, 404]);
  });

  test("says that the disk is full, and keeps the other images", async () => {
    fs.writeFileSync(path("large.img"), Buffer.alloc(2 << 20));
    const adding = launch(["add", path("large.img")], onTinyDisk(inSite("http/images")));
    expect(await refusal(adding.done)).toMatch(/disk that holds .* is full: .*large.img needs 66 MiB, and 1 MiB/);
    expect(await statusOf(image.source)).toBe(200);
  });
});

describe("site up refuses", () => {
  test("a port that is taken", async () => {
    const { port } = new URL(origin);
    expect(await otherUp("port", ["--http-port", port])).toMatch(new RegExp(`Port ${port} .* in use.*--http-port`));
  });

  test("an address that the host lacks", async () => {
    expect(await otherUp("address", ["--address", "192.0.2.77"])).toContain("does not have the address 192.0.2.77");
  });

  test("a ramdisk with a wrong digest, and keeps the one in use", async () => {
    const before = [await status().then(({ agent }) => agent), fs.readdirSync(inSite("agent")), processes()];
    expect(await refusal(attempt("up", "--agent", `${origin}/damaged`))).toContain(
      `damaged.kernel has the SHA-256 digest ${sha256("a kernel")}, but should have ${sha256("another")}`,
    );
    expect([`${origin}/ipa`, fs.readdirSync(inSite("agent")), processes()]).toEqual(before);
    expect(fs.existsSync(inSite("staging"))).toBe(false);
  });

  test("a ramdisk that the server or the folder does not have", async () => {
    expect(await otherUp("url", ["--agent", `${origin}/none`])).toMatch(/none.kernel.sha256: .* 404.*--agent FOLDER/);
    expect(await otherUp("url", ["--agent", path("home")])).toMatch(/one file that ends in .kernel.*has none/);
  });

  test("a full disk", async () => {
    expect(await otherUp("tiny", [], onTinyDisk(path("tiny")))).toMatch(/disk that holds .*tiny is full/);
  });

  test("a host that lacks programs, with the one command that installs them", async () => {
    expect(await otherUp("bare", [], { env: { PATH: path("home") } })).toContain(
      "sudo apt-get install genisoimage qemu-utils python3-venv grub-common mtools\n",
    );
  });

  test("a second site in one folder", async () => {
    const before = processes();
    expect(await refusal(attempt("up", "--address", "127.0.0.1"))).toMatch(
      /already holds a site, which runs at.*--dir/,
    );
    expect(await refusal(attempt("up", "--foreground"))).toContain("already holds a site that is running");
    expect(processes()).toEqual(before);
  });

  test("a folder that holds other files", async () => {
    expect(await otherUp(".")).toContain("holds other files, and no site");
  });

  test("a stack that uses another Ironic", async () => {
    const before = project.read("Pulumi.dev.yaml");
    expect(await otherUp("stack", ["--stack", "dev"])).toContain('The stack "dev" already uses another Ironic');
    expect(project.read("Pulumi.dev.yaml")).toBe(before);
  });
});

describe("a BMC address", () => {
  function enrol(address) {
    const inputs = { bmc: { address, ...BMC_LOGIN }, provisionState: "enroll" };
    project.setProgram(`import { ironic } from "pulumi-baremetal"; new ironic.Node("new", ${JSON.stringify(inputs)});`);
    return project.up();
  }

  test("with no scheme is refused with the form to write, and enrols nothing", async () => {
    await expect(enrol(ADDRESS)).rejects.toThrow(/has the drivers .*redfish.*means IPMI.*redfish-virtualmedia:/s);
    expect(await api.node("new")).toBeUndefined();
  });

  test("of plain Redfish gets virtual media, as the site has no network boot", async () => {
    await enrol(`redfish://${ADDRESS}`);
    expect((await api.node("new")).boot_interface).toBe("redfish-virtual-media");
    await api.removeNode("new");
  });
});

describe("while a node waits for its agent", () => {
  let redfish;
  let iso;
  let token;

  beforeAll(async () => {
    redfish = await startRedfish({ login: BMC_LOGIN });
    const driver_info = {
      redfish_address: redfish.url,
      redfish_username: BMC_LOGIN.username,
      redfish_password: BMC_LOGIN.password,
    };
    const { uuid } = await api.createNode({ name: "busy", driver: "redfish", driver_info });
    await api.provision(uuid, "manage");
    await api.put(`/v1/nodes/${uuid}/states/provision`, { target: "inspect" });
    const node = await api.waitFor(uuid, (seen) => seen.provision_state !== "inspecting" && !seen.reservation);
    expect([node.provision_state, node.last_error]).toEqual(["inspect wait", null]);
    iso = `${FILES}/redfish/boot-${uuid}.iso`;
  });
  afterAll(() => redfish?.stop());

  test("its ISO has the ramdisk, a UEFI boot loader, the site's address and its CA", async () => {
    const text = await (await fetch(iso)).text();
    const caCert = fs.readFileSync(inSite("secrets/ca.crt"), "utf8");
    for (const part of ["a ramdisk", "BOOTX64 EFI", ENDPOINT, caCert]) expect(text.includes(part), part).toBe(true);
    [, token] = /ipa-agent-token="?([\w-]{20,})/.exec(text);
  });

  test("no password or agent token is on a command line or in the logs", async () => {
    expect(fs.readFileSync(inSite("logs/ironic.log"), "utf8").includes(token)).toBe(true);
    const logs = (await site("logs", "--lines", "100000")).stdout;
    expect(logs).toMatch(/inspect wait.*GET \/redfish\/boot-/s);
    const shown = [logs, ...processes().values()].join();
    expect([password, BMC_LOGIN.password, token].filter((secret) => shown.includes(secret))).toEqual([]);
  });

  test("the folder and all its files are private", async () => {
    expect(await run("find", [inSite(), "-perm", "/077", "!", "-type", "l"])).toBe("");
  });

  test("neither `down` nor a new setting stops the site", async () => {
    expect(await refusal(attempt("down"))).toMatch(/nodes are busy: busy \(inspect wait\).*--force/);
    expect(await refusal(attempt("up", "--shred"))).toMatch(/Not restarting .* busy \(inspect wait\)/);
    expect(await status()).toMatchObject({
      running: true,
      erase: "metadata",
      nodes: { busy: ["busy (inspect wait)"] },
    });
  });

  test("its ISO is no longer served once the node is deleted", async () => {
    expect(await statusOf(iso)).toBe(200);
    await api.removeNode("busy");
    expect(await statusOf(iso)).toBe(404);
  });
});

describe("after a crash, with a database of an earlier Ironic", () => {
  const OLD = "1.0.0";
  let pinned;
  let foreground;

  const sql = async (statement) => {
    const script = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute(sys.argv[2]); c.commit()";
    await run("python3", ["-c", script, inSite("database", OLD, "ironic.db"), statement]);
  };

  test("status says that the site died", async () => {
    for (const pid of processes().keys()) signal(pid, "SIGKILL");
    await until("the site to die", () => processes().size === 0);
    const { code, stdout } = await attempt("status");
    expect([code, stdout]).toEqual([1, expect.stringContaining("died; `site up` starts it again")]);
    [pinned] = fs.readdirSync(inSite("database"));
    fs.renameSync(inSite("database", pinned), inSite("database", OLD));
  });

  test("an upgrade that fails leaves the database as it was", async () => {
    fs.cpSync(inSite("database", OLD), path("as it crashed"), { recursive: true });
    await sql("update alembic_version set version_num = 'unknown'");
    const before = sha256(fs.readFileSync(inSite("database", OLD, "ironic.db")));
    expect(await refusal(attempt("up"))).toContain(`The database of Ironic ${OLD} is unchanged`);
    expect(fs.readdirSync(inSite("database"))).toEqual([OLD]);
    expect(sha256(fs.readFileSync(inSite("database", OLD, "ironic.db")))).toBe(before);
    fs.cpSync(path("as it crashed"), inSite("database", OLD), { recursive: true });
  });

  test("up carries on with an upgraded copy, and keeps the login and the nodes", async () => {
    foreground = launch(["up", "--foreground", "--shred"]);
    await Promise.race([foreground.done, until("the site", () => foreground.output().includes("Cleaning"), 300_000)]);
    expect(foreground.output()).toMatch(/Upgrading a copy.*erases all of each disk/s);
    expect((await api.nodes()).map(({ name }) => name)).toEqual(["kept"]);
    expect(fs.readdirSync(inSite("database")).sort()).toEqual([OLD, pinned]);
    expect(fs.readFileSync(inSite("ironic.conf"), "utf8")).toContain("erase_devices_priority = 10");
    await until("the deleted node's ISO to be removed", () => fs.readdirSync(inSite("http/redfish")).length === 0);
  });

  test("a site in the foreground is not restarted behind its supervisor's back", async () => {
    expect(await refusal(attempt("up", "--no-shred"))).toContain("runs under `site up --foreground`");
  });

  test("down leaves no process, and ends the command in the foreground", async () => {
    await site("down");
    expect(processes()).toEqual(new Map());
    expect((await foreground.done).code).toBe(0);
    expect(await status()).toMatchObject({ running: false, ironic: { state: "stopped" } });
  });

  test("a database of a later Ironic is refused", async () => {
    fs.renameSync(inSite("database", pinned), inSite("database/999.0.0"));
    expect(await refusal(attempt("up"))).toMatch(/database is from Ironic 999.0.0.*Upgrade the package/);
  });
});
