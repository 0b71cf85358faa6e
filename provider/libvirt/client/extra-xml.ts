// `extraXml`: a fragment that is merged into the definition which the typed inputs give.
import { ProviderError } from "../../core/runtime/errors";
import { parsedBy } from "../../core/schema/fields";
import { merge, withdraw } from "./fragment/edit";
import { holds, type Reading } from "./fragment/pairs";
import { NAMESPACE } from "./metadata";
import { Xml } from "./xml";

const DEVICES = new Set(
  `audio channel console controller crypto disk emulator filesystem graphics hostdev hub input interface iommu lease
   memballoon panic parallel redirdev redirfilter rng serial shmem smartcard sound tpm video vsock watchdog`.split(
    /\s+/,
  ),
);

export { digestOf } from "./fragment/values";

/** Takes a whole `<root>` element, or only what goes inside. In a domain, devices need no `<devices>` around them. */
export function parseFragment(root: string, text: string): Xml {
  const body = text.replace(/^\s*<\?xml.*?\?>/s, "");
  const prefixes = ["qemu=domain/qemu", "dnsmasq=network/dnsmasq", "fs=storagepool/fs"].map((entry) =>
    entry.replace(/(.*)=(.*)/, ' xmlns:$1="http://libvirt.org/schemas/$2/1.0"'),
  );
  const wrapper = Xml.parse(`<${root}${prefixes.join("")}>${body}</${root}>`);
  if (wrapper.children.length === 0) throw new ProviderError("holds no XML element");
  const fragment = (wrapper.children.length === 1 && wrapper.find(root)) || wrapper;
  for (const name of ["name", "uuid"]) {
    if (fragment.find(name)) throw new ProviderError(`must not set <${name}>, by which the object is found again`);
  }
  if (fragment.all("metadata").some(({ children }) => children.some(({ namespace }) => namespace === NAMESPACE))) {
    throw new ProviderError("must not hold an ownership mark");
  }
  if (root === "domain") {
    for (const device of fragment.children.filter(({ name }) => DEVICES.has(name))) {
      fragment.ensure("devices").append(device);
    }
  }
  return fragment;
}

export const fragmentOf = (root: string) => parsedBy((text) => parseFragment(root, text));

/** Whether the element holds all of the fragment, allowing for how libvirt respells what it is given. */
export function holdsFragment(element: Xml, text: string, reading: Reading = {}): boolean {
  return holds(element, parseFragment(element.name, text), reading);
}

/** Takes out what only the earlier fragment had. Call it before the typed inputs are applied, which may restore it. */
export function withdrawFragment(element: Xml, earlier?: string, text?: string, reading: Reading = {}): void {
  if (earlier === undefined || earlier === text) return;
  const kept = text === undefined ? undefined : parseFragment(element.name, text);
  withdraw(element, parseFragment(element.name, earlier), kept, reading);
}

export function mergeFragment(element: Xml, text: string, reading: Reading = {}): void {
  merge(element, parseFragment(element.name, text), reading);
}
