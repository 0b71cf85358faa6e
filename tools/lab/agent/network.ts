// The provisioning network lies in libvirtd's namespace, which has no way out. What serves the machines runs there too.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startDaemon } from "../daemon";
import type { Libvirt } from "../libvirt";
import { run } from "../process";

export const NETWORK = "provisioning";
/** The lab's own address on it. */
export const GATEWAY = "192.0.2.1";

const DEFINITION = `<network><name>${NETWORK}</name><bridge stp="off"/><dns enable="no"/>
<ip address="${GATEWAY}" prefix="24"><dhcp><range start="192.0.2.10" end="192.0.2.99"/></dhcp></ip></network>`;

export type ProvisioningNetwork = Awaited<ReturnType<typeof createNetwork>>;

export async function createNetwork(libvirt: Libvirt, folder: string) {
  const enter = ["nsenter", ...libvirt.enter.filter((word) => word.startsWith("--net="))];
  if (await run("env", [...enter, "sh", "-c", "ip route show default; ip -6 route show default"])) {
    throw new Error("libvirtd's network namespace has a default route, so guests could leave the lab.");
  }
  writeFileSync(join(folder, "network.xml"), DEFINITION);
  await libvirt.virsh("net-create", join(folder, "network.xml"));

  /** Makes a port of the gateway answer at the same port of this machine's loopback. Returns what ends that. */
  function relay(port: number) {
    const socket = join(folder, `${port}.sock`);
    const log = join(folder, "relay.log");
    const ends = [
      startDaemon("env", [...enter, "socat", `UNIX-LISTEN:${socket},fork`, `TCP:${GATEWAY}:${port}`], { log }),
      startDaemon("socat", [`TCP-LISTEN:${port},bind=127.0.0.1,reuseaddr,fork`, `UNIX-CONNECT:${socket}`], { log }),
    ];
    return () => Promise.all(ends.map((end) => end.stop()));
  }

  return { enter, relay };
}
