import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Handlers } from "../../../provider/core/lifecycle/handlers";
import { libvirt } from "../../../provider/libvirt";
import { sshArguments } from "../../../provider/libvirt/client/transport/ssh";
import { parseUri } from "../../../provider/libvirt/client/transport/uri";
import { explainStartFailure } from "../../../provider/libvirt/resources/domain/denials";
import {
  contains,
  defaultRange,
  formatIp,
  formatSubnet,
  parseIp,
  parseSubnet,
} from "../../../provider/libvirt/resources/network/ip";

const failures = async (type, inputs) =>
  (await new Handlers(libvirt, {}).check(`urn:pulumi:s::p::baremetal:libvirt:${type}::x`, inputs)).failures;

test.each([
  ["Pool", { name: "a/b" }, "name", '"/"'],
  ["Pool", { path: "images" }, "path", "absolute"],
  ["Pool", { extraXml: "<name>y</name>" }, "extraXml", "<name>"],
  ["Volume", { pool: "p", name: ".." }, "name", "file"],
  ["Volume", { pool: "p", size: "lots" }, "size", "not a size"],
  ["Volume", { pool: "p", size: 20 }, "size", "give a unit"],
  ["Volume", { pool: "p", source: "ftp://x/y" }, "source", "http"],
  ["Volume", { pool: "p", source: "a", checksum: "abc" }, "checksum", "digits"],
  ["Volume", { pool: "p", source: "a", backingVolume: "p/b" }, "backingVolume", "together"],
  ["Domain", { name: "two\nlines" }, "name", "control"],
  ["Domain", { memory: 2048 }, "memory", "give a unit"],
  ["Domain", { vcpus: 0 }, "vcpus", ">=1"],
  ["Domain", { vcpus: 3, cpu: { sockets: 2 } }, "cpu", "topology"],
  ["Domain", { disks: [{ volume: "disk.qcow2" }] }, "disks[0].volume", "pool/name"],
  ["Domain", { disks: [{ path: "/a" }, { path: "/a" }] }, "disks[1]", "twice"],
  ["Domain", { interfaces: [{ network: "n", mac: "52:54" }] }, "interfaces[0].mac", "not a MAC"],
  ["Domain", { interfaces: [{ network: "n", mac: "53:54:00:00:00:01" }] }, "interfaces[0].mac", "multicast"],
  ["Domain", { interfaces: [{ bridge: "br0", ip: "10.0.0.2" }] }, "interfaces[0].ip", "libvirt network"],
  ["Domain", { extraXml: "<watchdog" }, "extraXml", "well-formed"],
  ["Domain", { ignition: "{secret" }, "ignition", "not valid JSON"],
  ["Domain", { secureBoot: true, firmware: "bios" }, "secureBoot", "uefi"],
  ["Network", { cidrs: ["10.0.0.0"] }, "cidrs[0]", "not a subnet"],
  ["Network", { cidrs: ["10.0.0.0/16", "10.0.3.0/24"] }, "cidrs[1]", "overlaps"],
  ["Network", { cidrs: ["10.0.0.0/24"], dhcpHosts: [{ ip: "10.0.1.2", hostname: "a" }] }, "dhcpHosts[0].ip", "outside"],
  ["Network", { dnsHosts: [{ ip: "10.0.0.2", hostname: "a,b" }] }, "dnsHosts[0].hostname", "not a host name"],
  ["Network", { dnsmasqOptions: ["a\nb"] }, "dnsmasqOptions[0]", "control"],
  ["Network", { mode: "bridge" }, "bridge", "required"],
])("%s %j is refused at %s", async (type, inputs, property, reason) => {
  expect(await failures(type, inputs)).toEqual([{ property, reason: expect.stringContaining(reason) }]);
});

describe("connection URIs", async () => {
  test.each([
    ["localhost", "not a libvirt URI"],
    ["qemu://system", 'did you mean "qemu:///system"'],
    ["xen:///system", 'only "qemu"'],
    ["qemu+libssh2://h/system", "use unix, ssh, tcp or tls"],
    ["qemu+ssh:///system", "needs a host"],
    ["qemu+unix://h/system", "is local"],
    ["qemu+ssh://u:pw@h/system", "password"],
    ["qemu:///system?sokcet=/x", '"sokcet"'],
    ["qemu:///system?mode=fast", "auto, direct, legacy"],
    ["qemu:///system?keepalive_count=0", "above 0"],
  ])("%s is an error", async (uri, reason) => expect(() => parseUri(uri)).toThrow(reason));

  test("one daemon is one server, however it is reached", async () => {
    const uris = [
      "qemu+ssh://root@Host/system?keyfile=/k",
      "qemu://host/system",
      "qemu+tcp://host/system?keepalive_count=2",
    ];
    expect(uris.map((uri) => parseUri(uri).server)).toEqual(Array(3).fill("qemu://host/system"));
  });

  test("a host can never become an option of ssh", async () => {
    expect(sshArguments(parseUri("qemu+ssh://me@[::1]:2222/system")).slice(-7, -1)).toEqual([
      "-p",
      "2222",
      "-l",
      "me",
      "--",
      "::1",
    ]);
    expect(sshArguments(parseUri("qemu+ssh://-v/system")).slice(-3, -1)).toEqual(["--", "-v"]);
  });
});

test("a subnet has one spelling, and its default range lies inside it and spares the host", async () => {
  const cidr = fc.oneof(
    fc.tuple(fc.ipV4(), fc.integer({ min: 8, max: 29 })),
    fc.tuple(fc.ipV6(), fc.integer({ min: 48, max: 124 })),
  );
  const property = fc.property(cidr, ([address, prefix]) => {
    const subnet = parseSubnet(`${address}/${prefix}`);
    fc.pre(subnet.gateway !== subnet.last);
    expect(parseSubnet(formatSubnet(subnet))).toEqual(subnet);
    const { start, end } = defaultRange(subnet);
    const [from, to] = [parseIp(start).value, parseIp(end).value];
    expect([contains(subnet, start), contains(subnet, end), from <= to]).toEqual([true, true, true]);
    expect(subnet.gateway < from || subnet.gateway > to, formatIp(subnet.family, subnet.gateway)).toBe(true);
  });
  fc.assert(property, { seed: 20261225, numRuns: 500 });
});

test.each([
  ["apparmor", '"/srv/my pool/**" rwk,'],
  ["selinux", "virt_image_t '/srv/my pool(/.*)?'"],
])("a denial under %s names the file and the mend, and never says to turn protection off", async (model, mend) => {
  const reason = `process exited while connecting to monitor: qemu-system-x86_64: -blockdev {"driver":"file","filename":"/srv/my pool/a.qcow2"}: Could not open '/srv/my pool/a.qcow2': Permission denied`;
  const explanation = explainStartFailure(reason, { securityModels: [model, "dac"] }).join("\n");
  expect(explanation).toContain("may not open /srv/my pool/a.qcow2.");
  expect(explanation).toContain(mend);
  expect(explanation).not.toMatch(/disable|security_driver|setenforce|complain/);
});
