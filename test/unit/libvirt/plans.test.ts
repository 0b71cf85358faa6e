// What each resource's `plan` decides. A row has the object as it is, what the last run applied, and the program now.

import { expect, test } from "vitest";
import { Causes, newBaseline } from "../../../provider/core/resource/causes";
import { verbOf } from "../../../provider/core/resource/effect";
import { shapeOf } from "../../../provider/core/schema/shape";
import { Xml } from "../../../provider/libvirt/client/xml";
import { domain } from "../../../provider/libvirt/resources/domain";
import { byName } from "../../../provider/libvirt/resources/domain/images";
import { planDomain } from "../../../provider/libvirt/resources/domain/plan";
import { draft as draftDomain } from "../../../provider/libvirt/resources/domain/xml/draft";
import { skeleton } from "../../../provider/libvirt/resources/domain/xml/skeleton";
import { network } from "../../../provider/libvirt/resources/network";
import { draft as draftNetwork } from "../../../provider/libvirt/resources/network/draft";
import { planNetwork } from "../../../provider/libvirt/resources/network/plan";
import { pool } from "../../../provider/libvirt/resources/pool";
import { planPool } from "../../../provider/libvirt/resources/pool/plan";
import { volume } from "../../../provider/libvirt/resources/volume";
import { contentOf, triggerOf } from "../../../provider/libvirt/resources/volume/content";
import { planVolume } from "../../../provider/libvirt/resources/volume/plan";

const UUID = "7c0b3c0e-51f4-4a52-9d0c-3f3f0a1b2c3d";

/** How the stack meets the object. "adopted" is any run after the one that adopted it with the same program. */
const MEETINGS = {
  create: { kind: "create", origin: "created" },
  update: { kind: "update", origin: "created" },
  upgrade: { kind: "update", origin: "created", accepts: "upgrade" },
  adopt: { kind: "adopt", origin: "adopted", accepts: "adoption" },
  adopted: { kind: "update", origin: "adopted" },
  rename: { kind: "resume", origin: "created", accepts: "claim" },
};

/** `before` made the object. A value that an adoption leaves unapplied stays accepted, as after a failure. */
function changeOf(resource, meeting, before, inputs, found) {
  const { kind, origin, accepts } = MEETINGS[meeting];
  const { fields } = shapeOf(resource.inputs);
  const causesOf = (inputs, baseline, accepts?) => new Causes({ fields, inputs, tagged: inputs, baseline, accepts });
  const baselines = {
    update: causesOf(before, newBaseline()).afterSuccess({}),
    adopted: causesOf(inputs, newBaseline(), "adoption").afterFailure([]),
  };
  const causes = causesOf(inputs, baselines[meeting] ?? newBaseline(), accepts);
  const mark = { format: 2 as const, owner: "p/dev", resource: "r", origin, claim: UUID };
  const written = { update: before, upgrade: before, adopted: inputs }[meeting] ?? {};
  const common = { kind, mark, inputs, written, causes, digests: causes.digests, unknown: [], unfinished: false };
  return { ...common, found: kind === "create" ? undefined : found, saw() {}, defer() {} };
}

/** The steps, each with its harm, or the refusal. */
function outcome(plan) {
  try {
    const said = ({ do: step, effect }) =>
      effect && effect.harm !== "none" ? `${effect.uncertainty ? "may " : ""}${effect.harm}: ${verbOf(effect)}` : step;
    return plan().steps.map(said);
  } catch (error) {
    return `refused: ${error.message}`;
  }
}

const refused = (words) => expect.stringMatching(new RegExp(`^refused: .*${words}`));

const RESTART = { restartOnChange: true };
const REBOOT = ["define", "interrupt: reboot", "start"];
const LIVE = ["define", "change live"];
const STORED = ["define"];
const TWO_DISKS = { disks: [{ path: "/a" }, { path: "/b" }] };
const ONE_DISK = { disks: [{ path: "/a" }] };
const UEFI = { firmware: "uefi", resetNvram: true, running: false };
const [ROOMY, LESS] = [{ maxMemory: "2GiB" }, { memory: "512MiB" }];

test.for([
  ["a new one is started", "create", "shut off", {}, {}, ["define", "start"]],
  ["a new one for a BMC is not", "create", "shut off", {}, { managedByBmc: true }, STORED],
  ["a cold edit waits", "update", "running", {}, { vcpus: 2 }, STORED],
  ["a cold edit restarts if allowed", "update", "running", RESTART, { vcpus: 2 }, REBOOT],
  ["so does a new setting", "update", "running", RESTART, { tpm: true }, REBOOT],
  ["a setting that it has already does not", "update", "running", RESTART, { machine: "q35" }, STORED],
  ["a stopped guest is only started", "update", "shut off", RESTART, { vcpus: 2 }, ["define", "start"]],
  ["adoption restarts nothing", "adopt", "running", RESTART, { vcpus: 2 }, STORED],
  ["nor does the run after it", "adopted", "running", RESTART, { vcpus: 2 }, STORED],
  ["nor does a rename", "rename", "running", RESTART, { tpm: true }, STORED],
  ["nor does an upgrade", "upgrade", "running", RESTART, { vcpus: 2 }, STORED],
  ["more memory is harmless", "update", "running", ROOMY, { memory: "2GiB" }, LIVE],
  ["less memory", "update", "running", ROOMY, LESS, ["define", "interrupt: take memory from"]],
  ["less memory at adoption", "adopt", "running", ROOMY, LESS, STORED],
  [
    "fewer vCPUs",
    "update",
    "running",
    { vcpus: 2, maxVcpus: 2 },
    { vcpus: 1 },
    ["define", "interrupt: take vCPUs from"],
  ],
  ["fewer vCPUs after adoption", "adopted", "running", { vcpus: 2, maxVcpus: 2 }, { vcpus: 1 }, STORED],
  ["a disk is added", "update", "running", ONE_DISK, TWO_DISKS, LIVE],
  [
    "a disk is added, and may need a restart",
    "update",
    "running",
    { ...ONE_DISK, ...RESTART },
    TWO_DISKS,
    [...LIVE, "may interrupt: reboot", "start"],
  ],
  ["a disk is taken out", "update", "running", TWO_DISKS, ONE_DISK, ["define", "interrupt: detach the disk vdb from"]],
  ["a disk is not declared, after a rename", "rename", "running", TWO_DISKS, ONE_DISK, STORED],
  ["running is turned off", "update", "running", {}, { running: false }, ["define", "interrupt: shut down"]],
  ["it was started by hand", "update", "running", { running: false }, {}, ["define", "interrupt: shut down"]],
  ["adoption stops nothing", "adopt", "running", {}, { running: false }, STORED],
  ["nor does the run after that", "adopted", "running", {}, { running: false }, STORED],
  ["a crashed guest is restarted", "update", "crashed", {}, {}, REBOOT],
  [
    "secure boot needs resetNvram",
    "update",
    "shut off",
    { firmware: "uefi" },
    { secureBoot: true },
    refused("resetNvram"),
  ],
  [
    "secure boot with resetNvram",
    "update",
    "shut off",
    UEFI,
    { secureBoot: true },
    ["define", "erase: reset the firmware of"],
  ],
  ["secure boot, after a rename", "rename", "shut off", UEFI, { secureBoot: true }, refused("Only an edit")],
  ["a running guest keeps its name", "update", "running", {}, { name: "other" }, refused("cannot be renamed")],
  ["an inline Ignition config", "create", "shut off", {}, { ignition: "{}" }, refused("command line")],
])("Domain: %s", ([, meeting, state, base, edit, expected]) => {
  const guests = [{ arch: "x86_64", types: ["qemu"], kvm: false, machines: [] }];
  const capabilities = { arch: "x86_64", securityModels: [], guests };
  const resolved = { image: byName, networkName: (name) => name };
  const before = { name: "vm", memory: "1GiB", ...base };
  const made = draftDomain(
    skeleton(before, UUID, capabilities),
    changeOf(domain, "create", {}, before, undefined),
    resolved,
  );
  const live = state === "shut off" ? undefined : made.xml.clone();
  const found = { ...made, name: "vm", uuid: UUID, state, live, reservations: {}, addresses: {} };
  const change = changeOf(domain, meeting, before, { ...before, ...edit }, found);
  expect(outcome(() => planDomain(change, { capabilities, resolved, transient: false }))).toEqual(expected);
});

const REBUILD = { onChange: "rebuild" };
const [A, B] = ["a", "b"].map((digit) => `sha256:${digit.repeat(64)}`);

test.for([
  ["a new one is made", "create", {}, {}, ["look", "make"]],
  ["it grows", "update", {}, { size: "2MiB" }, ["keep"]],
  ["it never shrinks", "update", {}, { size: "1KiB" }, refused("never shrinks")],
  ["it keeps its name", "update", {}, { name: "other" }, refused("neither renames nor moves")],
  ["another source fails by default", "update", {}, { source: "/b" }, refused("another source")],
  ["another source is deferred", "update", { onChange: "defer" }, { source: "/b" }, ["keep"]],
  ["another source rebuilds if allowed", "update", REBUILD, { source: "/b" }, ["erase: rebuild"]],
  ["the same image at another address", "update", { ...REBUILD, checksum: A }, { source: "/b" }, ["keep"]],
  ["another checksum", "update", { ...REBUILD, checksum: A }, { checksum: B }, ["erase: rebuild"]],
  ["another source, after a rename", "rename", REBUILD, { source: "/b" }, ["keep"]],
  ["another source at an upgrade", "upgrade", REBUILD, { source: "/b" }, ["keep"]],
  ["another login", "update", { ...REBUILD, source: "http://me:1@host/a" }, { source: "http://me:2@host/a" }, ["keep"]],
  ["a changed trigger", "update", { rebuildTrigger: 1 }, { rebuildTrigger: 2 }, ["erase: rebuild"]],
  ["a new trigger", "update", {}, { rebuildTrigger: 1 }, ["keep"]],
  ["a changed trigger, after a rename", "rename", { rebuildTrigger: 1 }, { rebuildTrigger: 2 }, ["keep"]],
  [
    "it is not made from itself",
    "update",
    REBUILD,
    { source: undefined, cloneOf: "pool/disk" },
    refused("from itself"),
  ],
])("Volume: %s", ([, meeting, base, edit, expected]) => {
  const before = { pool: "pool", name: "disk", source: "/a", ...base };
  const inputs = { ...before, ...edit };
  const facts = { key: "/p/disk", path: "/p/disk", type: "file", format: "raw", capacity: 1 << 20, length: 1 << 20 };
  const made = changeOf(volume, "create", {}, before, undefined);
  const notes = { content: contentOf(made, {}), trigger: triggerOf(made) };
  const change = changeOf(volume, meeting, before, inputs, {
    pool: "pool",
    name: "disk",
    facts,
    record: { secret: UUID, notes },
  });
  expect(outcome(() => planVolume(change, { wanted: inputs }))).toEqual(expected);
});

test.for([
  ["a new one is started", "create", [], {}, {}, ["start"]],
  ["nat needs a subnet", "create", [], {}, { cidrs: [] }, refused("needs `cidrs`")],
  ["an entry applies live", "update", ["vm"], RESTART, { dnsHosts: [{ ip: "10.0.0.5", hostnames: ["a"] }] }, []],
  ["an unused one is restarted", "update", [], {}, { mtu: 1400 }, ["restart"]],
  ["one with a guest waits", "update", ["vm"], {}, { mtu: 1400 }, []],
  ["one with a guest is restarted if allowed", "update", ["vm"], RESTART, { mtu: 1400 }, ["interrupt: restart"]],
  ["adoption restarts nothing", "adopt", ["vm"], RESTART, { mtu: 1400 }, []],
  ["nor does the run after it", "adopted", ["vm"], RESTART, { mtu: 1400 }, []],
  ["nor does a rename", "rename", ["vm"], RESTART, { mtu: 1400 }, []],
])("Network: %s", ([, meeting, guests, base, edit, expected]) => {
  const before = { name: "net", cidrs: ["10.0.0.0/24"], ...base };
  const { xml, notes } = draftNetwork(changeOf(network, "create", {}, before, undefined), undefined);
  const found = { name: "net", uuid: UUID, xml, notes, live: xml.clone() };
  expect(outcome(() => planNetwork(changeOf(network, meeting, before, { ...before, ...edit }, found), guests))).toEqual(
    expected,
  );
});

test.for([
  ["a new one needs a folder", "create", "dir", [], { path: undefined }, refused("needs a `path`")],
  ["no edit", "update", "dir", [], {}, []],
  ["an empty folder moves", "update", "dir", [], { path: "/b" }, ["move"]],
  ["an empty mount moves", "update", "fs", [], { path: "/b" }, ["interrupt: stop"]],
  ["one with volumes stays", "update", "dir", ["disk"], { path: "/b" }, refused("left behind")],
  ["adoption moves nothing", "adopt", "dir", [], { path: "/b" }, refused("never moves")],
  ["a rename unmounts nothing", "rename", "fs", [], { path: "/b" }, refused("only an edit")],
  ["it keeps its name", "update", "dir", [], { name: "other" }, refused("cannot rename")],
])("Pool: %s", ([, meeting, type, volumes, edit, expected]) => {
  const before = { name: "pool", type, path: "/a" };
  const xml = Xml.of("pool", { type }).put("name", "pool").put("target/path", "/a");
  const change = changeOf(
    pool,
    meeting,
    before,
    { ...before, ...edit },
    { name: "pool", uuid: UUID, xml, active: true },
  );
  expect(outcome(() => planPool(change, volumes))).toEqual(expected);
});
