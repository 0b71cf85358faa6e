import assert from "node:assert/strict";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { utils, write } from "@e965/xlsx";
import { stringify } from "yaml";
import { CHECKOUT } from "../../lab/paths";
import { run, tempFolder } from "../../lab/process";
import { interleave, type Row, type Sample, sized } from "../row";

const hostsOf = (count: number) =>
  Array.from({ length: count }, (_, index) => ({
    name: `host-${index}`,
    bmc_address: `10.${index >> 16}.${(index >> 8) & 255}.${index & 255}`,
    bmc_user: "admin",
    bmc_password: `word-${index}`,
    mac: `525400${index.toString(16).padStart(6, "0")}`.replace(/..(?!$)/g, "$&:"),
  }));

type Hosts = ReturnType<typeof hostsOf>;

const rowsOf = (hosts: Hosts) => [Object.keys(hosts[0]!), ...hosts.map(Object.values)];

const manifestsOf = ({ name, bmc_address: address, bmc_user: username, bmc_password: password, mac }: Hosts[0]) => [
  { kind: "Secret", metadata: { name }, stringData: { username, password } },
  { kind: "BareMetalHost", metadata: { name }, spec: { bmc: { address, credentialsName: name }, bootMACAddress: mac } },
];

const iniLine = ({ name, ...rest }: Hosts[0]) =>
  [name, ...Object.entries(rest).map((pair) => pair.join("="))].join(" ");

const FORMATS: Record<string, (hosts: Hosts) => string | Buffer> = {
  CSV: (hosts) => rowsOf(hosts).join("\n"),
  workbook: (hosts) => write(utils.book_new(utils.aoa_to_sheet(rowsOf(hosts))), { type: "buffer", bookType: "xlsx" }),
  JSON: (hosts) => JSON.stringify(hosts, null, 2),
  Ansible: (hosts) => ["[fleet]", ...hosts.map(iniLine)].join("\n"),
  manifests: (hosts) =>
    hosts
      .flatMap(manifestsOf)
      .map((object) => stringify(object))
      .join("---\n"),
};

/** One static address on one interface, with a route and a name server. */
const nmstateOf = (index: number) => ({
  interfaces: [
    {
      name: "eno1",
      type: "ethernet",
      state: "up",
      ipv4: { enabled: true, address: [{ ip: `172.16.${(index >> 8) + 1}.${index & 255}`, "prefix-length": 16 }] },
    },
  ],
  "dns-resolver": { config: { server: ["172.16.0.2"] } },
  routes: { config: [{ destination: "0.0.0.0/0", "next-hop-address": "172.16.0.1", "next-hop-interface": "eno1" }] },
});

function installConfigOf(all: Hosts): string {
  const hosts = all.map(({ name, bmc_address: address, bmc_user: username, bmc_password: password, mac }, index) => ({
    name,
    bmc: { address, username, password },
    bootMACAddress: mac,
    networkConfig: nmstateOf(index),
  }));
  return stringify({ apiVersion: "v1", baseDomain: "example.com", platform: { baremetal: { hosts } } });
}

// A file of one host is read first, so that loading the libraries is not counted.
const PROGRAM = `
const { loadInventory } = require("./dist/sdk/inventory.js");
loadInventory(process.argv[1]);
const [started, before] = [performance.now(), process.resourceUsage().maxRSS];
const { length } = loadInventory(process.argv[2]);
const [seconds, peak] = [(performance.now() - started) / 1000, process.resourceUsage().maxRSS];
console.log(JSON.stringify({ length, seconds, peakMiB: peak / 1024, addedMiB: (peak - before) / 1024 }));`;

const COUNTS = [1000, 10_000];
const label = (format: string, count: number) => `${format}, ${count.toLocaleString("en-US")} hosts`;

const worstGrowth = (metric: string) => (median: (contender: string, metric: string) => number) =>
  Math.max(
    ...Object.keys(FORMATS).map(
      (format) => median(label(format, 10_000), metric) / median(label(format, 1000), metric),
    ),
  );

/** Loads `count` hosts in a new process each time. */
function contender(folder: string, format: (hosts: Hosts) => string | Buffer, count: number): () => Promise<Sample> {
  const own = mkdtempSync(join(folder, "files"));
  const paths = [1, count].map((size) => {
    const path = join(own, `hosts-${size}`);
    writeFileSync(path, format(hostsOf(size)));
    return path;
  });
  return async () => {
    const { length, ...sample } = JSON.parse(await run("node", ["-e", PROGRAM, ...paths], { cwd: CHECKOUT }));
    assert.equal(length, count);
    return sample;
  };
}

export const inventory: Row = {
  name: "inventory",
  work: "`loadInventory` from 1,000 to 10,000 hosts, in the worst of five formats",
  async measure(scale) {
    const folder = tempFolder("bench-inventory");
    try {
      const contenders = Object.entries(FORMATS).flatMap(([name, format]) =>
        COUNTS.map((count) => [label(name, count), contender(folder.path, format, sized(count, scale))]),
      );
      return await interleave(Object.fromEntries(contenders), { runs: 3 }, scale);
    } finally {
      folder.remove();
    }
  },
  targets: [
    { what: "growth of time", value: worstGrowth("seconds"), atMost: 11 },
    { what: "growth of added memory", value: worstGrowth("addedMiB"), atMost: 11 },
  ],
};

const [INSTALL_CONFIG, MANIFESTS] = ["install-config with NMState", "manifests"];

const overManifests = (metric: string) => (median: (contender: string, metric: string) => number) =>
  median(INSTALL_CONFIG, metric) / median(MANIFESTS, metric);

export const installConfig: Row = {
  name: "install-config",
  work: "`loadInventory` of 10,000 hosts in an install-config with NMState",
  async measure(scale) {
    const folder = tempFolder("bench-install-config");
    try {
      const count = sized(10_000, scale);
      const contenders = {
        [INSTALL_CONFIG]: contender(folder.path, installConfigOf, count),
        [MANIFESTS]: contender(folder.path, FORMATS.manifests!, count),
      };
      return await interleave(contenders, { runs: 5 }, scale);
    } finally {
      folder.remove();
    }
  },
  targets: [
    { what: "time over the manifests'", value: overManifests("seconds"), atMost: 1.5 },
    { what: "peak memory over the manifests'", value: overManifests("peakMiB"), atMost: 1.5 },
  ],
};
