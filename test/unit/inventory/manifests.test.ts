import { expect, test } from "vitest";
import { stringify } from "yaml";
import { IMAGE, mac, read, readTree, sample, warningsOf } from "./files";

const yaml = (...objects) => objects.map((object) => stringify(object)).join("---\n");
const secret = (name, stringData) => ({ kind: "Secret", metadata: { name }, stringData });
const LOGIN = secret("login", { username: "u", password: "p" });
const host = (name, spec = {}, more = {}) => ({
  kind: "BareMetalHost",
  metadata: { name },
  spec: { bmc: { address: `ipmi://${name}.example`, credentialsName: "login" }, ...spec },
  ...more,
});
const CLUSTER = {
  kind: "ClusterInstance",
  spec: {
    nodes: [
      { hostName: "z", role: "worker", bmcAddress: "redfish://z.example", bmcCredentialsName: { name: "login" } },
    ],
  },
};

test("a SiteConfig gives its nodes with ZTP's defaults", () => {
  expect(read(sample("site.yaml"))).toMatchObject([
    { name: "du-0", role: "master", node: { bmc: { username: "admin", password: "s3cret" }, automatedClean: false } },
  ]);
});

test("a ClusterInstance beside BareMetalHosts is read as it is alone", () => {
  const [alone] = read(yaml(CLUSTER, LOGIN), { image: IMAGE });
  expect(alone).toMatchObject({ role: "worker", node: { bmc: { password: "p" } }, deployment: { image: IMAGE } });
  const [, beside] = read(yaml(CLUSTER, LOGIN, host("a")), { image: IMAGE });
  expect(beside).toEqual(alone);
});

test("an agent-config.yaml gives hosts without a BMC", () => {
  const [sno] = read(sample("agent-hosts.yaml"));
  expect(sno.node).toEqual({ name: "sno", ports: [{ address: "52:54:00:aa:bb:a1" }] });
  expect(sno.network).toEqual({ interfaces: [{ name: "enp3s0", mac: "52:54:00:aa:bb:a1", dhcp4: true }] });
});

test.each([
  ["externallyProvisioned", { externallyProvisioned: true }, {}],
  ["a consumer", { consumerRef: { name: "machine-0" } }, {}],
  ["its status", {}, { status: { provisioning: { state: "provisioned" } } }],
])("a BareMetalHost that runs something by %s is spared", (_, spec, more) => {
  expect(read(yaml(host("a", spec, more), LOGIN), { image: IMAGE })).toMatchObject([
    { node: { alreadyDeployed: true }, deployment: { alreadyDeployed: true } },
  ]);
});

test("the config drive comes from Secrets, and a lesser setting that is not carried over is reported", () => {
  const spec = { image: { url: IMAGE.source }, userData: { name: "user" }, firmware: { x: 1 } };
  const text = yaml(host("a", spec), LOGIN, secret("user", { value: "#cloud-config\n" }));
  expect(read(text)[0].deployment).toEqual({ image: IMAGE, userData: "#cloud-config\n" });
  expect(warningsOf(text)).toMatch(/not used: "firmware"/);
});

test("a kind may be in any letter case", () => {
  const text = yaml(host("a"), LOGIN, CLUSTER);
  expect(read(text.replace(/kind: \w+/g, (line) => line.toLowerCase()))).toEqual(read(text));
});

const summary = (hosts) => hosts.map(({ name, node }) => `${name} ${node.bmc.password}`);

test("a folder gives the hosts at any depth, whatever else it holds", () => {
  const files = {
    "rack1/a.yaml": yaml(host("a", { bootMACAddress: mac(1) })),
    "rack2/b.json": JSON.stringify(host("b")),
    "login.yml": yaml(LOGIN),
    "chart/broken.yaml": "{{ if }}: [",
    "README.md": "kind: BareMetalHost",
  };
  expect(summary(readTree(files))).toEqual(["a p", "b p"]);
});

test("a kustomization says which files count, and may generate the Secret", () => {
  const secretGenerator = [{ name: "login", literals: ["username=u", "password=q=1"] }];
  const files = { "a.yaml": yaml(host("a")), "retired.yaml": yaml(host("b")) };
  const kustomized = (more) => readTree({ ...files, "kustomization.yaml": yaml({ resources: ["a.yaml"], ...more }) });
  expect(summary(kustomized({ secretGenerator }))).toEqual(["a q=1"]);
  expect(() => kustomized({ patches: [{ target: { kind: "BareMetalHost" } }] })).toThrow(/kustomize build/);
  expect(() => kustomized({ resources: ["a.yaml", "gone.yaml"] })).toThrow(/not there/);
});

test("a folder without hosts, or nested past the limit, is refused", () => {
  expect(() => readTree({ "notes.txt": "x" })).toThrow(/neither manifests of hosts nor an Ansible inventory/);
  expect(() => readTree({ [`${"d/".repeat(20)}a.yaml`]: yaml(host("a")) })).toThrow(/limit of 16 levels/);
});
