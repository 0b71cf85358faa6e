import { expect, test } from "vitest";
import { macsOf, read, readTree, refusal, sample, warningsOf } from "./files";

const logins = (hosts) => hosts.map(({ name, node: { bmc } }) => [name, bmc.address, bmc.username, bmc.password]);

test("a host's variables outrank its group's, and those its parent's", () => {
  const hosts = read(sample("ansible.ini"));
  expect(logins(hosts)).toEqual([
    ["gpu-0", "ipmi://10.0.0.71", "admin", "s3cret"],
    ["gpu-1", "ipmi://10.0.0.72", "admin", "two words"],
  ]);
  expect(hosts[0]).toMatchObject({
    role: "worker",
    node: { ports: [{ address: "52:54:00:aa:bb:71" }], rootDevice: { name: "s== /dev/nvme1n1" } },
    vars: { ansible_host: "192.168.7.10", group_names: ["fleet", "gpu"] },
  });
  expect(warningsOf(sample("ansible.ini"))).toMatch(/^door: skipped/);
});

test("ranges are written out, references are filled in, and nested interfaces give ports", () => {
  const hosts = read(sample("ansible.yaml"));
  expect(logins(hosts)).toEqual([
    ["osd-08", "ipmi://osd-08.oob.example", "admin", "s3cret"],
    ["osd-09", "ipmi://osd-09.oob.example", "admin", "s3cret"],
    ["osd-10", "ipmi://10.0.0.83", "admin", "s3cret"],
  ]);
  expect(macsOf(hosts[2])).toEqual(["52:54:00:aa:bb:83"]);
});

const KAYOBE = {
  groups: "[overcloud:children]\ncompute",
  overcloud: "[compute]\na ipmi_address=10.0.0.1 bmc_type=idrac\nb redfish_address=https://10.0.0.2",
  "group_vars/overcloud/bmc": "ipmi_username: u\nipmi_password: p\nredfish_username: r\nredfish_password: q",
  "host_vars/a.yml": "ipmi_password: own",
};

test("a folder is one inventory, with group_vars and host_vars", () => {
  expect(logins(readTree(KAYOBE))).toEqual([
    ["a", "ipmi://10.0.0.1", "u", "own"],
    ["b", "redfish+https://10.0.0.2", "r", "q"],
  ]);
});

test("a link that leads nowhere is passed over", () => {
  expect(readTree({ ...KAYOBE, "group_vars/compute/gone": { link: "nowhere" } })).toEqual(readTree(KAYOBE));
});

test("a password in a vault is refused, unless the option login stands in", () => {
  const files = {
    hosts: "[g]\na ipmi_address=10.0.0.1 ipmi_user=u",
    "group_vars/all.yml": 'ipmi_password: "{{ vaulted }}"',
    "group_vars/g.yml": "$ANSIBLE_VAULT;1.1;AES256\n3131",
  };
  expect(() => readTree(files, "hosts")).toThrow(/all.yml:1: ipmi_password is an Ansible template/);
  expect(readTree(files, "hosts", { login: { password: "p" } })[0].node.bmc.password).toBe("p");
});

test("the listing of ansible-inventory is an inventory too", () => {
  const listing = {
    _meta: { hostvars: { a: { bmc: { ip4: "10.0.0.1" } } } },
    all: { children: ["g"] },
    g: { hosts: ["a"] },
  };
  expect(read(JSON.stringify(listing))).toMatchObject([
    { node: { bmc: { address: "ipmi://10.0.0.1" } }, vars: { group_names: ["g"] } },
  ]);
});

test.each([
  ["a space in a password", "[g]\na bmc_ip=h bmc_password=x hunter2", /^hosts:2: .*not key=value/],
  ["a # in a password", "[g]\na bmc_ip=h bmc_password=hunter2#x", /^hosts:2: .*starts a comment/],
  ["an open quote", '[g]\na bmc_ip=h bmc_password="hunter2', /^hosts:2: .*never closed/],
  ["a password on a line of its own", "[g:vars]\nbmc_password=\nhunter2", /^hosts:3: .*not key=value/],
  ["a login that may be the system's", "[g]\na bmc_ip=h user=u password=hunter2", /"user" looks like a BMC's user/],
  ["no BMC at all", "[g]\na ansible_host=192.168.0.1 ansible_password=hunter2", /no hosts; a: skipped/],
  ["a circle of groups", "[a:children]\nb\n[b:children]\na\n[a]\nh bmc_ip=h", /its own child/],
  ["too wide a range", "[g]\nn[1:999][1:999] bmc_ip=h", /limit of 200,000 hosts/],
])("%s is refused without the password", (_, text, message) => {
  expect(refusal(text)).toMatch(message);
  expect(refusal(text)).not.toContain("hunter2");
});
