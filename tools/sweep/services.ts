// The servers that a sweep runs against, and how each one's requests are read.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Bag } from "../../provider/core/runtime/values";
import { procedures } from "../../provider/libvirt/client/rpc/procedures";
import type { FaultPlan } from "../lab/faults";
import { HTTP_FAULTS, type HttpProxy, type HttpRequest, startHttpProxy } from "../lab/http-proxy";
import { type IronicOptions, startIronic } from "../lab/ironic";
import type { Json } from "../lab/ironic-api";
import { startLibvirt } from "../lab/libvirt";
import { LIBVIRT_FAULTS, type LibvirtProxy, type LibvirtRequest, startLibvirtProxy } from "../lab/libvirt-proxy";
import { startNeutron } from "../lab/neutron";
import { REAL_DRIVERS, type Redfish, startRedfish } from "../lab/redfish";
import type { Judge } from "../oracle/harm";
import { ironicJudge } from "../oracle/ironic";
import { libvirtJudge } from "../oracle/libvirt";
import type { Case } from "./cases";
import { uniqueMac } from "./lifecycle";
import { virshSessions } from "./virsh";

export type Request = HttpRequest | LibvirtRequest;
export type FaultProxy = FaultPlan<Json, Json> & { stop(): Promise<unknown> };

export interface Server<P = FaultProxy> {
  witnesses: Bag;
  startProxy(): Promise<P>;
  config(proxy: P, impatient?: boolean): Bag;
  checkBystanders(): Promise<void>;
  inventory(name: string): Promise<Bag>;
  leftovers(): Promise<string[]>;
  stop(): Promise<unknown>;
}

export interface Service<R = Request, P = FaultProxy> {
  provided: "ironic" | "libvirt";
  adoptionEdits?: boolean;
  faults: readonly string[];
  width: number;
  share: number;
  describe(request: R): { label: string; writes: boolean };
  bounced(request: R): boolean;
  effectOf(request: R): string | undefined;
  mayFail(one: Case): boolean;
  judge(witnesses: Json): Judge<R>;
  start(options?: IronicOptions): Promise<Server<P>>;
}

export const BMC_LOGIN = { username: "admin", password: "the-right-password" };

const DRIVERS: IronicOptions = {
  ...REAL_DRIVERS,
  config: {
    ...REAL_DRIVERS.config,
    DEFAULT: { ...REAL_DRIVERS.config.DEFAULT, enabled_firmware_interfaces: "fake,no-firmware,redfish" },
  },
};

const COLLECTIONS = ["nodes", "ports", "portgroups", "allocations", "runbooks", "deploy_templates"];
/** What no run may change for good on an object that is not the stack's. */
const LASTING = ["name", "address", "extra", "instance_uuid", "provision_state", "maintenance"];

/** Ironic copies an allocation's traits into its node's `instance_info`, and leaves them when the allocation goes. */
function lastingOf({ instance_info: { traits, ...info } = { traits: [] }, ...object }: Json) {
  return { ...Object.fromEntries(LASTING.map((key) => [key, object[key]])), instance_info: info };
}

const ironic: Service<HttpRequest, HttpProxy> = {
  /** The provider's own name for it. */
  provided: "ironic",
  /** Its lifecycles adopt nodes in order to name them or change their state. */
  adoptionEdits: true,
  faults: HTTP_FAULTS,
  /** How many runs one server takes at once. On SQLite, Ironic's writers can starve each other for minutes. */
  width: 1,
  /** The part of `parallel` that this service's lifecycles get. */
  share: 1,

  describe({ method, path, json }) {
    const general = path
      .replace(/^\/v1\/?/, "/")
      .replace(/^(\/\w+)\/(?!detail$)[^/]+/, "$1/*")
      .replace(/\/vifs\/.+/, "/vifs/*");
    return { label: [method, general, json?.target].filter(Boolean).join(" "), writes: method !== "GET" };
  },
  /** A write that met a lock is sent again, and is then the same request. */
  bounced: ({ status, fault }) => status === 409 && !fault,
  effectOf: ({ json, status, forwarded }) => (forwarded && status === 202 ? json?.target : undefined),
  mayFail: () => false,
  judge: ({ api }) => ironicJudge(api),

  async start(options = DRIVERS) {
    const server = await startIronic(options);
    let redfish: Promise<Redfish> | undefined;
    const { api } = server;
    const bystander = await api.createNode({ name: "bystander" }, "active");
    const port = await api.post("/v1/ports", { node_uuid: bystander.uuid, address: uniqueMac() });
    const everything = async () => {
      const lists = COLLECTIONS.map(
        async (kind) => (await api.get(`/v1/${kind}${kind === "allocations" ? "" : "?detail=true"}`))[kind],
      );
      return (await Promise.all(lists)).flat();
    };
    return {
      witnesses: { api, bmc: () => (redfish ??= startRedfish({ login: BMC_LOGIN })) },
      startProxy: () => startHttpProxy(server.endpoint),
      config: (proxy, impatient) => ({ ironicEndpoint: proxy.endpoint, ...(impatient && { ironicRequestTimeout: 3 }) }),
      async checkBystanders() {
        assert.deepEqual(await api.node("bystander"), bystander);
        assert.deepEqual(await api.get(`/v1/ports/${port.uuid}`), port);
      },
      /** Every object, since one run at a time uses the server. */
      inventory: async () => Object.fromEntries((await everything()).map((one) => [one.uuid, lastingOf(one)])),
      async leftovers() {
        const strays = (await everything()).filter(({ uuid }) => uuid !== bystander.uuid && uuid !== port.uuid);
        return strays.map(({ name, address, uuid }) => name ?? address ?? uuid);
      },
      stop: () => Promise.all([server.stop(), redfish?.then(({ stop }) => stop())]),
    };
  },
};

const neutron: typeof ironic = {
  ...ironic,
  // Few lifecycles need it, and each server takes long to start.
  share: 0.25,
  async start() {
    const ports = await startNeutron();
    const server = await ironic.start({ config: ports.ironicConfig });
    const witnesses = { ...server.witnesses, neutron: ports };
    return { ...server, witnesses, stop: () => Promise.all([server.stop(), ports.stop()]) };
  },
};

const byNumber = new Map(Object.entries(procedures).map(([name, { number, writes }]) => [number, { name, writes }]));
const HANDSHAKE = ["authList", "open", "supportsFeature"];
const PHYSICAL = ["domainStart", "domainDestroy", "networkStart", "networkDestroy", "snapshotRevert"];

const libvirt: Service<LibvirtRequest, LibvirtProxy> = {
  provided: "libvirt",
  faults: LIBVIRT_FAULTS,
  // Runs that share a host meet each other's pools and guests, and each one more makes every search longer.
  width: 2,
  share: 1,

  describe({ procedure, type }) {
    const { name, writes } = byNumber.get(procedure)!;
    return { label: type === "stream" ? `${name} data` : name, writes };
  },
  bounced: () => false,
  effectOf({ procedure, status }) {
    const { name } = byNumber.get(procedure)!;
    return status === "ok" && PHYSICAL.includes(name) ? name : undefined;
  },
  /** A daemon that has never answered is given up on, and so is one that does not speak the protocol. */
  mayFail: ({ request, fault }) =>
    fault === "oversized" || (fault.startsWith("stall") && HANDSHAKE.some((name) => request.startsWith(`${name} `))),
  judge: ({ virsh }) => libvirtJudge(virsh),

  async start() {
    const server = await startLibvirt();
    const { scratch } = server;
    const { virsh, close } = virshSessions(server.uri);
    const folder = join(scratch, "bystander");
    mkdirSync(folder);
    writeFileSync(join(folder, "bystander"), "precious");
    const os = "<memory>65536</memory><os><type>hvm</type></os>";
    writeFileSync(join(scratch, "domain.xml"), `<domain type="qemu"><name>bystander</name>${os}</domain>`);
    writeFileSync(join(scratch, "network.xml"), "<network><name>bystander</name></network>");
    await virsh(`define ${scratch}/domain.xml; net-define ${scratch}/network.xml`);
    await virsh(`pool-define-as bystander dir --target ${folder}; pool-start bystander`);
    const look = () => virsh("dumpxml bystander; net-dumpxml bystander; pool-dumpxml --inactive bystander");
    // A pool's figures are those of the whole file system.
    const settled = async () => (await look()).replace(/<(capacity|allocation|available).*/g, "");
    const before = await settled();
    async function everything() {
      const all = await virsh("list --all --name; net-list --all --name; pool-list --all --name; secret-list");
      return all.split("\n").map((line) => line.trim());
    }
    return {
      witnesses: { virsh, scratch },
      startProxy: () => startLibvirtProxy(server),
      config: (proxy, impatient) => ({
        libvirtUri: proxy.uri + (impatient ? "&keepalive_interval=0.4&keepalive_count=3" : ""),
      }),
      async checkBystanders() {
        assert.equal(await settled(), before);
        assert.equal(readFileSync(join(folder, "bystander"), "utf8"), "precious");
      },
      /** The objects, marks and files of one run, all of which have its name in theirs. */
      async inventory(name: string) {
        const [all, files] = [await everything(), readdirSync(scratch).filter((file) => file.startsWith(name))];
        const found: Bag = { objects: all.filter((line) => line.includes(name)).sort() };
        for (const dump of ["dumpxml", "net-dumpxml"]) {
          const xml = await virsh(dump, "--inactive", name).catch(() => "");
          // libvirt keeps the element that held a mark.
          found[dump] = xml.replace("  <metadata/>\n", "");
        }
        const inside = (path: string): string[] =>
          statSync(path).isDirectory()
            ? [path, ...readdirSync(path).flatMap((file) => inside(join(path, file)))]
            : [path];
        for (const path of files.flatMap((file) => inside(join(scratch, file))))
          found[path] = statSync(path).isFile() && hash("sha256", readFileSync(path));
        return found;
      },
      leftovers: async () => (await everything()).filter((line) => !["", "bystander", "default"].includes(line)),
      stop: () => close().then(server.stop),
    };
  },
};

export const services: Record<"ironic" | "neutron" | "libvirt", Service> = { ironic, neutron, libvirt };
