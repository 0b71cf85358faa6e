import { join } from "node:path";
import { type Libvirt, startLibvirt } from "../lab/libvirt";

export const POOL = "bench";

/** Gives `work` a fresh libvirtd with one empty pool, and that pool's folder. */
export async function withPool<T>(work: (libvirt: Libvirt, folder: string) => Promise<T>): Promise<T> {
  const libvirt = await startLibvirt();
  try {
    const folder = join(libvirt.scratch, POOL);
    await libvirt.virsh("pool-define-as", POOL, "dir", "--target", folder);
    await libvirt.virsh("pool-start", POOL, "--build");
    // A new daemon probes QEMU once, which a host in use did long ago.
    await libvirt.virsh("capabilities");
    return await work(libvirt, folder);
  } finally {
    await libvirt.stop();
  }
}
