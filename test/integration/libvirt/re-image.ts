// A running guest on an overlay, for the tests of its re-image.
import { startLibvirtProxy } from "../../../tools/lab/libvirt-proxy";
import { useGuests } from "./guests";
import { BARE } from "./support";

export function useRunningGuests() {
  const lab = useGuests();
  const { daemon, virsh, withPool, created, xml } = lab;
  async function running({ onTestFinished }, settings: object = { ...BARE, restartOnChange: true }) {
    const proxy = await startLibvirtProxy(daemon);
    const site = await withPool({ libvirtUri: proxy.uri });
    const [old, next] = [await site.volume({ size: "1MiB" }), await site.volume({ size: "1MiB" })];
    const on = (base) => ({ pool: site.pool, backingVolume: base.id, onChange: "rebuild" });
    const disk = await site.volume(on(old));
    const inputs = { ...settings, disks: [{ volume: disk.id }] };
    const guest = await created(inputs, site.stack);
    onTestFinished(() =>
      virsh("destroy", guest.name)
        .catch(() => {})
        .then(() => proxy.stop()),
    );
    return { ...site, proxy, old, next, on, disk, guest, inputs };
  }

  const baseOf = async ({ name }) => (await xml("dumpxml", name)).get("devices/disk/backingStore/source@file");
  return { ...lab, running, baseOf };
}
