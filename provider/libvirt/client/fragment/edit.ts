import type { Xml } from "../xml";
import { aliasFor, isAddedDevice, isFromFragment, pairs, type Reading, SOLE_DEVICES } from "./pairs";
import { hasValues, TEXT, valuesOf } from "./values";

/** What a fragment may tune but never takes away with it, by path: without its driver's type, a disk would be raw. */
const ESSENTIAL: Record<string, string[]> = {
  "domain/memory": ["unit"],
  "domain/currentMemory": ["unit"],
  "domain/vcpu": ["current"],
  "domain/os": ["firmware"],
  "domain/os/type": ["arch", "machine"],
  disk: ["type", "device"],
  "disk/driver": ["name", "type"],
  "disk/source": ["file", "dev", "protocol", "name", "pool", "volume"],
  "disk/target": ["dev", "bus"],
  interface: ["type"],
  "interface/source": ["network", "bridge", "dev", "mode"],
  "interface/mac": ["address"],
  "interface/model": ["type"],
  "network/forward": ["mode", "dev"],
  "network/bridge": ["name"],
  "network/domain": ["name"],
  "network/ip": ["family", "address", "prefix", "netmask"],
};

export function merge(actual: Xml, wanted: Xml, reading: Reading): void {
  if (!hasValues(actual, wanted, reading.spellings ?? [])) {
    const { [TEXT]: text, ...attributes } = valuesOf(wanted);
    actual.set({ ...(text && { unit: undefined }), ...attributes });
    if (text) actual.text = text;
  }
  for (const { child, counterpart } of pairs(actual, wanted, reading)) {
    if (!counterpart) {
      const copy = actual.append(child.clone());
      if (isAddedDevice(actual, child)) copy.ensure("alias").set({ name: aliasFor(wanted, child) });
    } else if (!isFromFragment(counterpart)) merge(counterpart, child, reading);
  }
}

/** Takes out of `actual` what `earlier` has and `kept` has not. */
export function withdraw(actual: Xml, earlier: Xml, kept: Xml | undefined, reading: Reading, path = actual.name): void {
  for (const name of path.includes("/") || path in ESSENTIAL ? Object.keys(earlier.attributes) : []) {
    if (kept?.get(`@${name}`) === undefined && !ESSENTIAL[path]?.includes(name)) actual.set({ [name]: undefined });
  }
  const staying = kept && pairs(kept, earlier, { spellings: [] });
  for (const [index, { child, counterpart }] of pairs(actual, earlier, reading).entries()) {
    if (!counterpart) continue;
    if (isAddedDevice(actual, child)) {
      if (!kept?.children.some((one) => aliasFor(kept, one) === aliasFor(earlier, child))) counterpart.remove();
      continue;
    }
    const [keptChild, inner] = [staying?.[index]?.counterpart, `${path}/${child.name}`];
    withdraw(counterpart, child, keptChild, reading, inner);
    const bare = counterpart.text.trim() === "" && Object.keys(counterpart.attributes).length === 0;
    const emptied = counterpart.children.length === 0 && (child.children.length === 0 || bare);
    const needed = inner in ESSENTIAL && !bare;
    if (!keptChild && !needed && (emptied || SOLE_DEVICES.includes(child.name))) counterpart.remove();
  }
}
