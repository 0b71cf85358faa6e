import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createAuthority } from "../../../tools/lab/authority";
import { startDaemon } from "../../../tools/lab/daemon";
import { createStack } from "../../../tools/lab/handlers";
import { ensurePrograms } from "../../../tools/lab/install";
import { startLibvirt } from "../../../tools/lab/libvirt";
import { startLibvirtProxy } from "../../../tools/lab/libvirt-proxy";
import { freePort, run, tempFolder, which } from "../../../tools/lab/process";
import { hashOf, useDaemon } from "./support";

const { daemon, scratch, image, virsh, volumes } = useDaemon();
const cleanUps = [];
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

const hostname = async (libvirtUri, env = {}) =>
  (await createStack({ libvirtUri }, { env }).invoke("libvirt:getHostInfo")).hostname;

/** Ten volumes and ten seeds at once, while another process keeps rescanning the pool. */
async function crowd(stack) {
  const pool = stack.resource("libvirt:Pool");
  await pool.up({ path: scratch() });
  const { source, checksum } = image();
  const ten = (type) => Array.from({ length: 10 }, () => stack.resource(type));
  const [disks, seeds] = [ten("libvirt:Volume"), ten("libvirt:CloudInitDisk")];
  let busy = true;
  const rescanning = (async () => {
    while (busy) await virsh("pool-refresh", pool.name).catch(() => {});
  })();
  await stack
    .run(() =>
      Promise.all([
        ...disks.map((disk, index) => disk.up({ pool: pool.name, ...(index % 2 ? { source } : { size: "1GiB" }) })),
        ...seeds.map((seed) => seed.up({ pool: pool.name, userData: "#cloud-config" })),
      ]),
    )
    .finally(() => {
      busy = false;
    });
  await rescanning;
  expect(await volumes(pool.name)).toHaveLength(20);
  expect(hashOf(disks[1].outputs.path)).toBe(checksum);
  await stack.run(() => Promise.all([...disks, ...seeds].map((one) => one.destroy())));
  expect(await volumes(pool.name)).toEqual([]);
}

test("many volumes are made at once over a Unix socket", () => crowd(createStack({ libvirtUri: daemon.uri })));

test.each(["virtqemud-sock", "libvirt-sock"])("a session's daemon is found at %s", async (name) => {
  const runtime = scratch();
  mkdirSync(join(runtime, "libvirt"), { recursive: true });
  symlinkSync(daemon.socket, join(runtime, "libvirt", name));
  const driver = daemon.privileged ? "system" : "session";
  const env = { XDG_RUNTIME_DIR: runtime, LIBVIRT_DEFAULT_URI: `qemu:///session?name=qemu:///${driver}` };
  expect(await hostname(undefined, env)).toBe(await virsh("hostname"));
});

/** Has the modular daemon's socket go away in mid-run, with another daemon's beside it. Returns how often that was dialled. */
async function strayDials({ onTestFinished }, folder, stack) {
  const [modular, other] = [await startLibvirtProxy(daemon), await startLibvirtProxy(daemon)];
  onTestFinished(() => Promise.all([modular.stop(), other.stop()]));
  mkdirSync(folder, { recursive: true });
  symlinkSync(modular.socket, join(folder, "virtqemud-sock"));
  symlinkSync(other.socket, join(folder, "libvirt-sock"));
  await stack.run(async () => {
    await stack.invoke("libvirt:getHostInfo");
    rmSync(join(folder, "virtqemud-sock"));
    modular.dropConnections();
    const asking = stack.invoke("libvirt:getHostInfo");
    await delay(1500);
    symlinkSync(modular.socket, join(folder, "virtqemud-sock"));
    await asking;
  });
  expect(modular.connections).toBe(2);
  return other.connections;
}

test("a modular daemon that restarts is waited for, though another's socket is there", async (context) => {
  const runtime = scratch();
  const libvirtUri = `qemu:///session?name=qemu:///${daemon.privileged ? "system" : "session"}`;
  const stack = createStack({ libvirtUri }, { env: { XDG_RUNTIME_DIR: runtime, LIBVIRT_AUTOSTART: "0" } });
  expect(await strayDials(context, join(runtime, "libvirt"), stack)).toBe(0);
});

describe("qemu+ssh", () => {
  let env;
  let folder;

  beforeAll(async () => {
    await ensurePrograms({ sshd: "openssh-server", ssh: "openssh-client", nc: "netcat-openbsd" });
    folder = scratch("ssh");
    mkdirSync(folder);
    mkdirSync("/run/sshd", { recursive: true });
    const at = (name) => join(folder, name);
    for (const key of ["host", "user"]) await run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", at(key)]);

    const ports = { jump: await freePort(), target: await freePort() };
    for (const [name, port] of Object.entries(ports)) {
      const settings = [
        `ListenAddress 127.0.0.1:${port}`,
        `HostKey ${at("host")}`,
        `AuthorizedKeysFile ${at("user.pub")}`,
        "StrictModes no",
        "PidFile none",
        `SetEnv XDG_RUNTIME_DIR=${at("run")}`,
      ];
      writeFileSync(
        at(`${name}.conf`),
        [...settings, "KbdInteractiveAuthentication no", "PasswordAuthentication no", ""].join("\n"),
      );
      // The target sees the lab's /run/libvirt in place of the machine's.
      const enter = name === "target" ? daemon.enter.filter((word) => !word.startsWith("--net")) : [];
      const sshd = startDaemon("env", [...enter, which("sshd"), "-D", "-e", "-f", at(`${name}.conf`)], {
        log: at(`${name}.log`),
      });
      cleanUps.push(() => sshd.stop());
      await sshd.ready(() => readFileSync(at(`${name}.log`), "utf8").includes("listening"));
    }
    const agent = startDaemon("ssh-agent", ["-D", "-a", at("agent")], { log: at("agent.log") });
    cleanUps.push(() => agent.stop());
    await agent.ready(() => existsSync(at("agent")));
    await run("ssh-add", [at("user")], { env: { SSH_AUTH_SOCK: at("agent") } });

    const hostKey = readFileSync(at("host.pub"), "utf8");
    writeFileSync(
      at("known"),
      Object.values(ports)
        .map((port) => `[127.0.0.1]:${port} ${hostKey}`)
        .join(""),
    );
    const config = [
      ...["Host hypervisor stranger", `Port ${ports.target}`, "ProxyJump jump", "Host jump", `Port ${ports.jump}`],
      ...["Host stranger", "UserKnownHostsFile /dev/null"],
      ...[
        "Host *",
        "HostName 127.0.0.1",
        `UserKnownHostsFile ${at("known")}`,
        "GlobalKnownHostsFile /dev/null",
        "IdentityFile none",
      ],
    ];
    writeFileSync(at("config"), `${config.join("\n")}\n`);
    // ssh finds its config through the password file, so this stands in for ~/.ssh/config.
    mkdirSync(at("bin"));
    writeFileSync(at("bin/ssh"), `#!/bin/sh\nexec ${which("ssh")} -F '${at("config")}' "$@"\n`, { mode: 0o755 });
    env = { PATH: `${at("bin")}:${process.env.PATH}`, SSH_AUTH_SOCK: at("agent") };
  });

  test("an alias behind a jump host, with its key in an agent, takes many volumes at once", async () => {
    await crowd(createStack({ libvirtUri: "qemu+ssh://hypervisor/system" }, { env }));
    expect(readFileSync(join(folder, "jump.log"), "utf8")).toContain("Accepted publickey");
  });

  test.for(["auto", "netcat"])("root reaches the socket that the URI names, with proxy=%s", async (proxy, context) => {
    const other = await startLibvirtProxy(daemon);
    context.onTestFinished(() => other.stop());
    const socket = scratch(`it's a $sock ${proxy}`);
    symlinkSync(other.socket, socket);
    const uri = `qemu+ssh://hypervisor/system?proxy=${proxy}&socket=${encodeURIComponent(socket)}`;
    expect([await hostname(uri, env), other.connections]).toEqual([await virsh("hostname"), 1]);
  });

  test("with virt-ssh-helper alone, root reaches the system's own socket, and is refused any other", async () => {
    const through = (socket) => hostname(`qemu+ssh://hypervisor/system?proxy=native&socket=${socket}`, env);
    expect(await through("/var/run/libvirt/libvirt-sock")).toBe(await virsh("hostname"));
    await expect(through(scratch())).rejects.toThrow("install nc");
  });

  test("a modular daemon that restarts is waited for, though another's socket is there", async (context) => {
    const libvirtUri = "qemu+ssh://hypervisor/session?name=qemu:///system&proxy=netcat";
    expect(await strayDials(context, join(folder, "run/libvirt"), createStack({ libvirtUri }, { env }))).toBe(0);
  });

  test("an unknown host key or a missing user key fails with ssh's own words", async () => {
    await expect(hostname("qemu+ssh://stranger/system", env)).rejects.toThrow("Host key verification failed");
    await expect(hostname("qemu+ssh://hypervisor/system", { PATH: env.PATH })).rejects.toThrow("Permission denied");
    await expect(hostname("qemu+ssh://hypervisor/system", { PATH: folder })).rejects.toThrow("cannot run ssh");
  });
});

describe("qemu+tcp and qemu+tls", () => {
  const pki = tempFolder("pki");
  const ports = {};

  /** A folder as `pkipath` wants it. */
  function credentials(name, authority, client, revoked = undefined) {
    const folder = join(pki.path, name);
    mkdirSync(folder);
    const files = {
      "cacert.pem": authority.certFile,
      "clientcert.pem": client.certFile,
      "clientkey.pem": client.keyFile,
    };
    for (const [file, from] of Object.entries<string>(files)) copyFileSync(from, join(folder, file));
    if (revoked) writeFileSync(join(folder, "cacrl.pem"), revoked);
  }

  beforeAll(async () => {
    const [ours, other] = [await createAuthority(pki.path), await createAuthority(pki.path, "other")];
    const [server, client] = [await ours.issue("server"), await ours.issue("client")];
    credentials("good", ours, client);
    credentials("wrong-authority", other, client);
    credentials("wrong-client", ours, await other.issue("intruder"));
    credentials("revoked", ours, client, (await other.revoke()) + (await ours.revoke(server.certFile)));
    credentials("others-revoked", ours, client, await ours.revoke((await ours.issue("stolen")).certFile));
    credentials("no-list", ours, client, "not a list");
    const inner = { tcp: await freePort(), tls: await freePort() };
    const listening = await startLibvirt({
      args: ["--listen"],
      libvirtdConf: {
        ...{
          listen_addr: "127.0.0.1",
          listen_tcp: 1,
          auth_tcp: "none",
          tcp_port: `${inner.tcp}`,
          tls_port: `${inner.tls}`,
        },
        ...{ ca_file: ours.certFile, cert_file: server.certFile, key_file: server.keyFile },
      },
    });
    cleanUps.push(() => listening.stop().then(pki.remove));

    // The daemon's loopback is in a namespace of its own, so each connection is carried over.
    const carry =
      'process.stdin.pipe(net.connect(process.argv[1], "127.0.0.1").on("close", process.exit)).pipe(process.stdout)';
    for (const [name, port] of Object.entries(inner)) {
      const relay = createServer((socket) => {
        const child = spawn("env", [...listening.enter, process.execPath, "-e", carry, `${port}`], {
          stdio: ["pipe", "pipe", "ignore"],
        });
        child.stdin.on("error", () => {});
        socket.on("error", () => child.stdin.end()).pipe(child.stdin);
        child.stdout.pipe(socket);
      });
      await once(relay.listen(0, "127.0.0.1"), "listening");
      cleanUps.push(() => relay.close());
      ports[name] = relay.address().port;
    }
  });
  const tlsUri = (name) => `qemu://127.0.0.1:${ports.tls}/system?pkipath=${join(pki.path, name)}`;
  const overTls = (name) => hostname(tlsUri(name));

  test("both reach the daemon", async () => {
    const expected = await virsh("hostname");
    expect([await hostname(`qemu+tcp://127.0.0.1:${ports.tcp}/system`), await overTls("good")]).toEqual([
      expected,
      expected,
    ]);
  });

  test("a daemon whose certificate cacrl.pem revokes is refused, as by virsh", async () => {
    const byVirsh = (name) => run("virsh", ["-c", tlsUri(name), "hostname"]);
    await expect(byVirsh("revoked")).rejects.toThrow(/revoked|verify/);
    await expect(overTls("revoked")).rejects.toThrow("cacrl.pem revokes the daemon's certificate");
    expect(await overTls("others-revoked")).toBe((await byVirsh("others-revoked")).trim());
    await expect(overTls("no-list")).rejects.toThrow("cacrl.pem holds no revocation list");
  });

  test("a certificate that is missing, or that either side does not trust, is named as the cause", async () => {
    await expect(overTls("absent")).rejects.toThrow("there is no cacert.pem");
    await expect(overTls("wrong-authority")).rejects.toThrow(/certificate/);
    await expect(overTls("wrong-client")).rejects.toThrow(/certificate/);
  });
});
