// The part of libvirt's remote_protocol.x that this provider calls. Values at the end of a reply that nothing reads
// are left out, and a reply of one value is that value.
import { PROGRAM } from "./packet";
import { bool, type Codec, fixed, hyper, int, list, maybe, nothing, string, struct, uint, uuid } from "./xdr";

/** A domain, network or pool. libvirt goes by the UUID; the name is for messages. */
export interface Ref {
  name: string;
  uuid: string;
}

/** libvirt goes by the pool's and the volume's name. */
export interface VolumeRef {
  pool: string;
  name: string;
}

/** libvirt goes by the snapshot's name and the domain's UUID. */
export interface SnapshotRef {
  name: string;
  domain: Ref;
}

/** Sends `filler` in the fields that the protocol has but the daemon ignores. */
function filled<T extends object, Filler>(codec: Codec<T & Filler>, filler: Filler): Codec<T> {
  return { encode: (value) => codec.encode({ ...value, ...filler }), decode: codec.decode };
}

const network: Codec<Ref> = struct({ name: string, uuid });
const pool = network;
const domain = filled<Ref, { id: number }>(struct({ name: string, uuid, id: int }), { id: -1 });
const volume = filled<VolumeRef, { key: string }>(struct({ pool: string, name: string, key: string }), { key: "" });
const secret = struct({ uuid, usageType: int, usageId: string });
const snapshot: Codec<SnapshotRef> = struct({ name: string, domain });
const flags = uint;
/** For a call whose other flags would shrink, format or overwrite. */
const only = <Flags extends number>(..._allowed: Flags[]) => uint as Codec<number> as Codec<Flags>;
const text = maybe(string);

// Each of its 32 characters takes four bytes.
const cpuModel = fixed(
  128,
  () => {},
  (bytes) => bytes.toString("latin1").replaceAll("\0", ""),
);
const addresses = list(struct({ family: int, address: string, prefix: uint }));

type Kind = "read" | "write" | "harmful";

export interface Procedure<Args extends unknown[] = unknown[], Result = unknown, K extends Kind = Kind> {
  number: number;
  /** Absent for those of remote_protocol.x. */
  program?: number;
  /** Completes "libvirt could not …". */
  action: string;
  /** Whether it changes anything on the host. */
  writes: boolean;
  /** A "harmful" one can erase or interrupt, and is sent only with a permit. */
  kind: K;
  encode(args: Args): Buffer;
  result: Codec<Result>;
}

const procedure =
  <K extends Kind>(kind: K) =>
  <Args extends unknown[], Result = undefined>(
    number: number,
    action: string,
    codecs: { [Index in keyof Args]: Codec<Args[Index]> } & unknown[],
    result = nothing as Codec<Result>,
  ): Procedure<Args, Result, K> => ({
    number,
    action,
    writes: kind !== "read",
    kind,
    encode: (args) => Buffer.concat((codecs as Codec<unknown>[]).map((codec, index) => codec.encode(args[index]))),
    result,
  });
const read = procedure("read");
const write = procedure("write");
const harmful = procedure("harmful");

export const procedures = {
  authList: read(66, "list its ways to log in", [], list(int)),
  authPolkit: read(70, "let this user in", [], int),
  open: read(1, "open its driver", [text, flags]),
  supportsFeature: read(60, "report its features", [int], bool),
  capabilities: read(7, "report its capabilities", [], string),
  cpuBaseline: read(162, "list the host CPU's features", [list(string), flags], string),
  hostname: read(59, "report its host name", [], string),
  sysinfo: read(203, "describe its host's firmware", [flags], string),
  libraryVersion: read(157, "report its version", [], hyper),
  hypervisorVersion: read(4, "report the hypervisor's version", [], hyper),
  nodeInfo: read(6, "describe its host", [], struct({ model: cpuModel, memoryKiB: hyper, cpus: int })),
  freeMemory: read(102, "report free memory", [], hyper),
  domainCapabilities: read(342, "report what a guest can have", [text, text, text, text, flags], string),
  deviceList: read(285, "list the host's devices", [bool, flags], list(string)),
  deviceXml: read(114, "read the host's device", [string, flags], string),

  domainList: read(273, "list domains", [bool, flags], list(domain)),
  domainByName: read(23, "look up domain", [string], domain),
  domainByUuid: read(24, "look up domain", [uuid], domain),
  domainXml: read(14, "read domain", [domain, flags], string),
  domainStateReason: read(212, "read the state of domain", [domain, flags], struct({ state: int, reason: int })),
  domainState: read(212, "read the state of domain", [domain, flags], int),
  domainPersistent: read(151, "read domain", [domain], bool),
  domainHasSavedState: read(183, "read domain", [domain, flags], bool),
  domainSavedXml: read(388, "read the saved state of domain", [domain, flags], string),
  domainAutostart: read(15, "read autostart of domain", [domain], bool),
  domainAddresses: read(
    353,
    "read the addresses of domain",
    [domain, uint, flags],
    list(struct({ name: string, mac: text, addresses })),
  ),
  domainTraffic: read(
    65,
    "count the packets of domain",
    [domain, string],
    struct({
      received: struct({ bytes: hyper, packets: hyper, errors: hyper, dropped: hyper }),
      sentBytes: hyper,
      sentPackets: hyper,
    }),
  ),
  domainCommandLine: read(136, "show QEMU's command line", [string, string, flags], string),
  // From qemu_protocol.x. It can run a program in the guest.
  agentCommand: {
    ...write(3, "ask the guest agent of domain", [domain, string, int, flags], text),
    program: PROGRAM.qemu,
  },
  snapshotList: read(274, "list the snapshots of domain", [domain, bool, flags], list(snapshot)),
  snapshotXml: read(186, "read snapshot", [snapshot, flags], string),
  snapshotCreate: write(185, "take a snapshot of domain", [domain, string, flags], snapshot),
  snapshotRevert: harmful(192, "go back to snapshot", [snapshot, flags]),
  snapshotDelete: harmful(193, "delete snapshot", [snapshot, only(0)]),
  // The flag is METADATA_ONLY: libvirt drops its record, and touches no disk.
  snapshotForget: harmful(193, "drop the record of snapshot", [snapshot, only(2)]),
  domainDefine: write(350, "define the domain", [string, flags], domain),
  domainUndefine: harmful(231, "undefine domain", [domain, flags]),
  domainRename: write(358, "rename domain", [domain, text, flags]),
  domainStart: write(9, "start domain", [domain]),
  domainStartWith: harmful(196, "start domain", [domain, flags], domain),
  domainResume: write(28, "resume domain", [domain]),
  domainWake: write(267, "wake domain", [domain, flags]),
  domainShutdown: harmful(33, "shut down domain", [domain]),
  domainDestroy: harmful(12, "power off domain", [domain]),
  domainSetAutostart: write(29, "set autostart of domain", [domain, bool]),
  domainSetMetadata: write(264, "mark domain", [domain, int, text, text, text, flags]),
  domainSetMemory: harmful(204, "set the memory of domain", [domain, hyper, flags]),
  domainSetVcpus: harmful(199, "set the vCPUs of domain", [domain, uint, flags]),
  domainAttach: write(160, "attach a device to domain", [domain, string, flags]),
  domainDetach: harmful(161, "detach a device from domain", [domain, string, flags]),
  domainUpdateDevice: harmful(174, "change a device of domain", [domain, string, flags]),
  domainResizeDisk: write(251, "grow a disk of domain", [domain, string, hyper, flags]),

  networkList: read(283, "list networks", [bool, flags], list(network)),
  networkByName: read(46, "look up network", [string], network),
  networkByUuid: read(47, "look up network", [uuid], network),
  networkXml: read(43, "read network", [network, flags], string),
  networkActive: read(152, "read the state of network", [network], bool),
  networkAutostart: read(44, "read autostart of network", [network], bool),
  networkLeases: read(
    341,
    "read the leases of network",
    [network, text, bool, flags],
    list(
      struct({
        bridge: string,
        expires: hyper,
        family: int,
        mac: text,
        iaid: text,
        address: string,
        prefix: uint,
        hostname: text,
        clientId: text,
      }),
    ),
  ),
  networkDefine: write(41, "define the network", [string], network),
  networkDefineWith: write(432, "define the network", [string, flags], network),
  networkUndefine: write(49, "undefine network", [network]),
  networkStart: write(39, "start network", [network]),
  networkDestroy: harmful(42, "stop network", [network]),
  networkSetAutostart: write(48, "set autostart of network", [network, bool]),
  networkUpdate: write(291, "update network", [network, uint, uint, int, string, flags]),

  poolList: read(281, "list pools", [bool, flags], list(pool)),
  poolByName: read(84, "look up pool", [string], pool),
  poolByUuid: read(85, "look up pool", [uuid], pool),
  poolXml: read(88, "read pool", [pool, flags], string),
  poolState: read(87, "read the state of pool", [pool], uint),
  poolSpace: read(87, "read the size of pool", [pool], struct({ state: uint, size: hyper, used: hyper, free: hyper })),
  poolAutostart: read(89, "read autostart of pool", [pool], bool),
  poolVolumes: read(282, "list the volumes of pool", [pool, bool, flags], list(volume)),
  // It stops a pool whose folder cannot be read.
  poolRefresh: write(83, "rescan pool", [pool, flags]),
  poolDefine: write(77, "define the pool", [string, flags], pool),
  poolCreate: write(76, "list the files of a folder", [string, only(0)], pool),
  poolUndefine: write(82, "undefine pool", [pool]),
  poolBuild: write(79, "make the folder of pool", [pool, only(0)]),
  poolDelete: harmful(81, "remove the folder of pool", [pool, flags]),
  poolStart: write(78, "start pool", [pool, only(0)]),
  poolDestroy: harmful(80, "stop pool", [pool]),
  poolSetAutostart: write(90, "set autostart of pool", [pool, bool]),

  volumeByPath: read(97, "look up volume", [string], volume),
  volumeXml: read(99, "read volume", [volume, flags], string),
  volumeDownload: read(209, "download volume", [volume, hyper, hyper, flags]),
  volumeCreate: write(93, "create a volume in pool", [pool, string, flags], volume),
  volumeClone: write(125, "copy a volume into pool", [pool, string, volume, flags], volume),
  volumeDelete: harmful(94, "delete volume", [volume, flags]),
  volumeResize: write(260, "grow volume", [volume, hyper, only(0)]),
  volumeUpload: harmful(208, "upload to volume", [volume, hyper, hyper, flags]),

  secretList: read(287, "list ownership marks (secret objects)", [bool, flags], list(secret)),
  secretByUsage: read(147, "look up an ownership mark (a secret object)", [int, string], secret),
  secretXml: read(143, "read an ownership mark (a secret object)", [secret, flags], string),
  secretDefine: write(142, "store an ownership mark (a secret object)", [string, flags], secret),
  secretUndefine: write(146, "remove an ownership mark (a secret object)", [secret]),
};

export type ProcedureName = keyof typeof procedures;
type NameOf<K extends Kind> = {
  [Name in ProcedureName]: (typeof procedures)[Name]["kind"] extends K ? Name : never;
}[ProcedureName];
export type ReadName = NameOf<"read">;
export type WriteName = NameOf<"write">;
export type HarmfulName = NameOf<"harmful">;
export type ArgsOf<Name extends ProcedureName> = Parameters<(typeof procedures)[Name]["encode"]>[0];
export type ResultOf<Name extends ProcedureName> = ReturnType<(typeof procedures)[Name]["result"]["decode"]>;
