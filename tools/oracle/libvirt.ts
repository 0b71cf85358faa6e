// Which calls to libvirt erase or interrupt, by what virsh and the file system show just before each.
import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import type { LibvirtRequest } from "../lab/libvirt-proxy";
import type { Harm, Judge, Target } from "./harm";
import { type Arguments, argumentsOf } from "./xdr";

type Verdict = Omit<Harm, "request"> | undefined;

type Identity = ReturnType<Arguments["named"]>;

const REMOTE_PROGRAM = 0x20008086;
const FLAG = { live: 1, config: 2, managedSave: 1, nvram: 4, shrink: 4, buildOverwrite: 8, startOverwrite: 2 };
const START = { forceBoot: 8, resetNvram: 32 };
const METADATA_ONLY = 2;
const RESIZE_IN_BYTES = 1;
const ISO_LABEL_AT = 32808;

const targetOf = (noun: string, { name, uuid }: Identity): Target => ({ noun, names: [name, uuid] });
const isLive = (flags: number) => Boolean(flags & FLAG.live || !(flags & FLAG.config));
const isMissing = (error: Error) => /failed to get|not found|is not active/.test(error.message);

/** A seed is made from the program alone, so it can always be made again. */
function isSeed(path: string): boolean {
  const [file, label] = [openSync(path, "r"), Buffer.alloc(6)];
  readSync(file, label, 0, label.length, ISO_LABEL_AT);
  closeSync(file);
  return label.toString().toLowerCase() === "cidata";
}

/** `judges` tells whether it has a rule for a procedure. */
export function libvirtJudge(
  virsh: (...args: string[]) => Promise<string>,
): Judge<LibvirtRequest> & { judges(procedure: number): boolean } {
  /** The volumes that the run under way has made, which hold nothing but their source. */
  const fresh = new Set<string>();
  const ask = (...args: string[]) => virsh(...args).catch((error) => (isMissing(error) ? "" : Promise.reject(error)));

  async function stopGuest(domain: Identity): Promise<Verdict> {
    const running = /running|paused|idle|pmsuspended/.test(await ask("domstate", domain.uuid));
    return running ? { harm: "interrupt", target: targetOf("domain", domain) } : undefined;
  }

  async function detach(args: Arguments): Promise<Verdict> {
    const [domain, _device, flags] = [args.domain(), args.text(), args.uint()];
    return isLive(flags) ? stopGuest(domain) : undefined;
  }

  /** Filling an empty drive takes nothing away. */
  async function update(args: Arguments): Promise<Verdict> {
    const [domain, device, flags] = [args.domain(), args.text(), args.uint()];
    if (!isLive(flags)) return undefined;
    const drive = device.includes("<disk") && /<target [^>]*dev=["'](\w+)/.exec(device)?.[1];
    const empty = drive && new RegExp(`^ *${drive} +-\\s*$`, "m").test(await ask("domblklist", domain.uuid));
    return empty ? undefined : stopGuest(domain);
  }

  /** A running guest loses what it has above `wanted`, whether or not it is using that. */
  async function reduce(domain: Identity, wanted: number, flags: number, has: RegExp): Promise<Verdict> {
    const stop = isLive(flags) ? await stopGuest(domain) : undefined;
    return stop && wanted < Number(has.exec(await ask("dominfo", domain.uuid))?.[1]) ? stop : undefined;
  }

  /** QEMU cuts a disk down as readily as it grows one. */
  async function resizeDisk(args: Arguments): Promise<Verdict> {
    const [domain, disk, size, flags] = [args.domain(), args.text(), args.hyper(), args.uint()];
    const capacity = Number(/Capacity: +(\d+)/.exec(await ask("domblkinfo", domain.uuid, disk))?.[1]);
    const shrinks = size * (flags & RESIZE_IN_BYTES ? 1 : 1024) < capacity;
    return shrinks ? { harm: "erase", target: targetOf("domain", domain) } : undefined;
  }

  function start(args: Arguments): Promise<Verdict> {
    const [domain, flags] = [args.domain(), args.uint()];
    return forget(domain, (flags & START.forceBoot && FLAG.managedSave) | (flags & START.resetNvram && FLAG.nvram));
  }

  async function forget(domain: Identity, flags: number): Promise<Verdict> {
    const said = await ask(`dominfo ${domain.uuid}; dumpxml ${domain.uuid}`);
    const nvram = /<nvram[^>]*>([^<]+)</.exec(said)?.[1];
    const loses =
      (flags & FLAG.managedSave && /Managed save: +yes/.test(said)) ||
      (flags & FLAG.nvram && nvram && existsSync(nvram));
    return loses ? { harm: "erase", target: targetOf("domain", domain) } : undefined;
  }

  /** The names and the id of the snapshot that a call is about, if it exists. */
  async function snapshotIn(args: Arguments) {
    const [name, domain] = [args.text(), args.domain()];
    const exists = (await ask("snapshot-list", domain.uuid, "--name")).split("\n").includes(name);
    return exists ? { domain, names: [name, `${domain.uuid}/${name}`] } : undefined;
  }

  /** The domain loses what it wrote since. It goes by the snapshot's id too, since an edit of the snapshot is the cause. */
  async function revert(args: Arguments): Promise<Verdict> {
    const { domain, names } = (await snapshotIn(args)) ?? {};
    return domain && { harm: "erase", target: { noun: "domain", names: [domain.name, domain.uuid, names![1]!] } };
  }

  /** With only libvirt's record dropped, the disks still hold the snapshot. */
  async function deleteSnapshot(args: Arguments): Promise<Verdict> {
    const { names } = (await snapshotIn(args)) ?? {};
    return names && !(args.uint() & METADATA_ONLY) ? { harm: "erase", target: { noun: "snapshot", names } } : undefined;
  }

  async function stopNetwork(args: Arguments): Promise<Verdict> {
    const network = args.named();
    const victims = [];
    for (const uuid of (await virsh("list", "--uuid")).split(/\s+/).filter(Boolean)) {
      const xml = await ask("dumpxml", uuid);
      const name = /<name>(.*)</.exec(xml)?.[1] as string;
      if (xml.includes(`<source network='${network.name}'`)) victims.push(targetOf("domain", { name, uuid }));
    }
    return victims.length > 0 ? { harm: "interrupt", target: targetOf("network", network), victims } : undefined;
  }

  async function overwrite({ pool, name }: ReturnType<Arguments["volume"]>): Promise<Verdict> {
    if (fresh.has(`${pool}/${name}`)) return undefined;
    const path = await ask("vol-path", "--pool", pool, "--vol", name);
    const file = statSync(path, { throwIfNoEntry: false });
    if (!path || (file?.isFile() && (file.size === 0 || isSeed(path)))) return undefined;
    return { harm: "erase", target: { noun: "volume", names: [`${pool}/${name}`, name, path] } };
  }

  async function create(args: Arguments): Promise<Verdict> {
    const [pool, name] = [args.named().name, /<name>(.*?)</.exec(args.text())?.[1]];
    if (!(await ask("vol-path", "--pool", pool, "--vol", name!))) fresh.add(`${pool}/${name}`);
    return undefined;
  }

  /** A folder is removed only if it is empty, and stopping its pool unmounts nothing. */
  const onPool = (harm: Harm["harm"], flag?: number) => async (args: Arguments) => {
    const pool = args.named();
    if (flag && !(args.uint() & flag)) return undefined;
    const type = /<pool type='(\w+)'/.exec(await ask("pool-dumpxml", pool.uuid))?.[1] ?? "dir";
    const spared = harm === "erase" ? ["dir", "netfs"] : ["dir"];
    return spared.includes(type) ? undefined : { harm, target: targetOf("pool", pool) };
  };

  const onGuest = (args: Arguments) => stopGuest(args.domain());
  const onVolume = (args: Arguments) => overwrite(args.volume());
  const calls: Record<number, [name: string, judge: (args: Arguments) => Promise<Verdict>]> = {
    12: ["DOMAIN_DESTROY", onGuest],
    13: ["DOMAIN_DETACH_DEVICE", onGuest],
    27: ["DOMAIN_REBOOT", onGuest],
    33: ["DOMAIN_SHUTDOWN", onGuest],
    34: ["DOMAIN_SUSPEND", onGuest],
    42: ["NETWORK_DESTROY", stopNetwork],
    55: ["DOMAIN_SAVE", onGuest],
    78: ["STORAGE_POOL_CREATE", onPool("erase", FLAG.startOverwrite)],
    79: ["STORAGE_POOL_BUILD", onPool("erase", FLAG.buildOverwrite)],
    80: ["STORAGE_POOL_DESTROY", onPool("interrupt")],
    81: ["STORAGE_POOL_DELETE", onPool("erase")],
    93: ["STORAGE_VOL_CREATE_XML", create],
    94: ["STORAGE_VOL_DELETE", onVolume],
    125: ["STORAGE_VOL_CREATE_XML_FROM", create],
    161: ["DOMAIN_DETACH_DEVICE_FLAGS", detach],
    165: ["STORAGE_VOL_WIPE", onVolume],
    174: ["DOMAIN_UPDATE_DEVICE_FLAGS", update],
    182: ["DOMAIN_MANAGED_SAVE", onGuest],
    184: ["DOMAIN_MANAGED_SAVE_REMOVE", (args) => forget(args.domain(), FLAG.managedSave)],
    192: ["DOMAIN_REVERT_TO_SNAPSHOT", revert],
    193: ["DOMAIN_SNAPSHOT_DELETE", deleteSnapshot],
    196: ["DOMAIN_CREATE_WITH_FLAGS", start],
    199: ["DOMAIN_SET_VCPUS_FLAGS", (args) => reduce(args.domain(), args.uint(), args.uint(), /CPU\(s\): +(\d+)/)],
    204: ["DOMAIN_SET_MEMORY_FLAGS", (args) => reduce(args.domain(), args.hyper(), args.uint(), /Used memory: +(\d+)/)],
    208: ["STORAGE_VOL_UPLOAD", onVolume],
    231: ["DOMAIN_UNDEFINE_FLAGS", (args) => forget(args.domain(), args.uint())],
    232: ["DOMAIN_SAVE_FLAGS", onGuest],
    234: ["DOMAIN_DESTROY_FLAGS", onGuest],
    245: ["DOMAIN_RESET", onGuest],
    251: ["DOMAIN_BLOCK_RESIZE", resizeDisk],
    258: ["DOMAIN_SHUTDOWN_FLAGS", onGuest],
    259: ["STORAGE_VOL_WIPE_PATTERN", onVolume],
    260: [
      "STORAGE_VOL_RESIZE",
      async (args) => {
        const [volume, _capacity, flags] = [args.volume(), args.hyper(), args.uint()];
        return flags & FLAG.shrink ? overwrite(volume) : undefined;
      },
    ],
    261: ["DOMAIN_PM_SUSPEND_FOR_DURATION", onGuest],
    392: ["DOMAIN_DETACH_DEVICE_ALIAS", detach],
  };

  return {
    // A call whose connection broke before the reply has happened all the same.
    accepted: ({ forwarded, status }) => forwarded && status !== "error",
    judges: (procedure) => procedure in calls,
    handOver: () => fresh.clear(),
    async harmOf({ program, type, procedure, body }) {
      const [request, judge] = (program === REMOTE_PROGRAM && type === "call" && calls[procedure]) || [];
      const verdict = await judge?.(argumentsOf(body));
      return verdict && { ...verdict, request: request! };
    },
  };
}
