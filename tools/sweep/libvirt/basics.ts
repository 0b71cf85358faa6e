import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Step, uniqueMac } from "../lifecycle";
import { lifecycle } from "./helpers";

const MIB = 2 ** 20;
let subnets = 0;

export const libvirtLifecycles = [
  lifecycle("Pool", async ({ stack, name, folder: path, shows }) => {
    const moved = `${path}-moved`;
    const pool = stack.resource("libvirt:Pool", name);
    const has = (autostart: string) => () =>
      shows(`pool-info ${name}; secret-list`, [
        pool.id,
        "State: +running",
        `Autostart: +${autostart}`,
        `:pool/${name}`,
      ]);
    return [
      { name: "create", up: [[pool, { path }]], check: has("yes") },
      { name: "update", up: [[pool, { path, autostart: false }]], check: has("no") },
      {
        name: "move",
        up: [[pool, { path: moved, autostart: false }]],
        check: () => has("no")().then(() => shows(`pool-dumpxml ${name}`, [`<path>${moved}<`])),
      },
      {
        name: "delete",
        destroy: pool,
        async check() {
          await shows("pool-list --all; secret-list", [], [name]);
          assert.deepEqual([path, moved].filter(existsSync), []);
        },
      },
    ];
  }),

  lifecycle("Volume", async ({ stack, name, folder, file, shows, poolByHand }) => {
    const holds = await poolByHand();
    const volume = stack.resource("libvirt:Volume", "disk.raw");
    const [one, two] = ["1".repeat(64 * 1024), "2".repeat(64 * 1024)];
    const inputs = { pool: name, source: file("-1.raw", one), size: "1MiB", onChange: "rebuild" };
    const has = (data: string, size: number) => async () => {
      holds("disk.raw");
      const path = join(folder, "disk.raw");
      assert.equal(statSync(path).size, size);
      assert(readFileSync(path, "latin1").startsWith(data), "The volume lacks its data");
      await shows("secret-list", [`:volume/${name}/disk.raw`]);
    };
    return [
      { name: "create", up: [[volume, inputs]], check: has(one, MIB) },
      { name: "update", up: [[volume, { ...inputs, size: "2MiB" }]], check: has(one, 2 * MIB) },
      {
        name: "rebuild",
        up: [[volume, { ...inputs, size: "2MiB", source: file("-2.raw", two) }]],
        check: has(two, 2 * MIB),
      },
      { name: "delete", destroy: volume, check: () => shows("secret-list", [], [name]).then(() => holds()) },
    ];
  }),

  lifecycle("Existing volume", async ({ stack, name, shows, poolByHand }) => {
    const holds = await poolByHand();
    const volume = stack.resource("libvirt:Volume", "theirs");
    return [
      { name: "adopt", up: [[volume, { pool: name }]], check: () => shows("secret-list", [name]).then(() => holds()) },
      { name: "release", destroy: volume, check: () => shows("secret-list", [], [name]).then(() => holds()) },
    ];
  }),

  lifecycle("CloudInitDisk", async ({ stack, name, folder, shows, poolByHand }) => {
    const holds = await poolByHand();
    const seed = stack.resource("libvirt:CloudInitDisk", "seed.iso");
    const saying = (step: string, text: string): Step => ({
      name: step,
      up: [[seed, { pool: name, userData: `#cloud-config\nhostname: ${text}\n` }]],
      async check() {
        holds("seed.iso");
        assert.deepEqual(readFileSync(join(folder, "seed.iso"), "latin1").match(/hostname: \w+/g), [
          `hostname: ${text}`,
        ]);
      },
    });
    return [
      saying("create", "first"),
      saying("update", "second"),
      { name: "delete", destroy: seed, check: () => shows("secret-list", [], [name]).then(() => holds()) },
    ];
  }),

  lifecycle("Network", async ({ stack, name, shows, ours }) => {
    const network = stack.resource("libvirt:Network", name);
    const prefix = `10.${100 + ((++subnets >> 8) % 100)}.${subnets % 256}`;
    const serving = (last: number, more = {}): Omit<Step, "name"> => ({
      up: [
        [network, { mode: "open", cidrs: [`${prefix}.0/24`], dhcpHosts: [{ ip: `${prefix}.${last}`, mac }], ...more }],
      ],
      check: () =>
        shows(
          `net-info ${name}; net-dumpxml ${name}; net-dumpxml --inactive ${name}`,
          [network.id, "Active: +yes", "Autostart: +yes", ours, `(<host [^>]*ip='${prefix}.${last}'[^]*){2}`],
          ["(<host [^]*){3}"],
        ),
    });
    const mac = uniqueMac();
    return [
      { name: "create", effects: ["networkStart"], ...serving(10) },
      { name: "update", ...serving(11) },
      { name: "restart", effects: ["networkDestroy", "networkStart"], ...serving(11, { mtu: 1400 }) },
      {
        name: "delete",
        destroy: network,
        effects: ["networkDestroy"],
        check: () => shows("net-list --all", [], [name]),
      },
    ];
  }),

  lifecycle("Domain", async ({ stack, name, shows, ours }) => {
    const domain = stack.resource("libvirt:Domain", name);
    const inputs = { memory: "32MiB", type: "qemu", restartOnChange: true, shutdownTimeout: 0 };
    const has = (kiB: number, autostart: string) => () =>
      shows(`dominfo ${name}; dumpxml --inactive ${name}`, [
        ...[domain.id, ours, "State: +running", `Autostart: +${autostart}`],
        ...[`Max memory: +${kiB} KiB`, `<memory unit='KiB'>${kiB}<`],
      ]);
    return [
      { name: "create", up: [[domain, inputs]], effects: ["domainStart"], check: has(32768, "disable") },
      {
        name: "update",
        up: [[domain, { ...inputs, memory: "48MiB", autostart: true }]],
        effects: ["domainDestroy", "domainStart"],
        check: has(49152, "enable"),
      },
      { name: "delete", destroy: domain, effects: ["domainDestroy"], check: () => shows("list --all", [], [name]) },
    ];
  }),

  lifecycle("Wired domain", async ({ virsh, stack, name, file, shows, later, poolByHand }) => {
    const holds = await poolByHand();
    const subnet =
      '<ip address="10.99.0.1" prefix="24"><dhcp><range start="10.99.0.100" end="10.99.0.199"/></dhcp></ip>';
    await virsh("net-define", file(".xml", `<network><name>${name}</name>${subnet}</network>`));
    later(() => virsh("net-undefine", name));
    const domain = stack.resource("libvirt:Domain", name);
    const base = { memory: "64MiB", type: "qemu", running: false, disks: [{ volume: `${name}/theirs` }] };
    const at = (step: string, ip: string): Step => ({
      name: step,
      up: [[domain, { ...base, interfaces: [{ network: name, ip }] }]],
      check: () =>
        shows(
          `net-dumpxml ${name}; dumpxml ${name}`,
          [`<host mac='(.*?)'.* ip='${ip}'[^]*<mac address='\\1'`],
          ["(<host [^]*){2}", "(<interface [^]*){2}"],
        ),
    });
    return [
      at("create", "10.99.0.10"),
      at("update", "10.99.0.11"),
      {
        name: "delete",
        destroy: domain,
        async check() {
          await shows(`net-dumpxml ${name}; list --all`, [], ["<host ", ` ${name} `]);
          holds();
        },
      },
    ];
  }),

  lifecycle("Existing domain", async ({ virsh, stack, name, file, shows, ours, later }) => {
    const os = "<memory>65536</memory><os><type>hvm</type></os>";
    await virsh("define", file(".xml", `<domain type="qemu"><name>${name}</name>${os}</domain>`));
    later(() => virsh("undefine", name));
    const look = `dumpxml ${name}; domstate ${name}`;
    const before = await virsh(look);
    const domain = stack.resource("libvirt:Domain", name);
    return [
      { name: "adopt", up: [[domain, { memory: "64MiB" }]], check: () => shows(look, [ours, "shut off"]) },
      {
        name: "release",
        destroy: domain,
        // libvirt keeps the element that held the mark.
        check: async () => assert.equal((await virsh(look)).replace("  <metadata/>\n", ""), before),
      },
    ];
  }),
];
