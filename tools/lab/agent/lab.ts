// A lab with no fake hardware: Ironic, its agent, a Redfish emulator, and libvirtd for the machines.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type IronicConfig, mergeConfig } from "../../../provider/site/ironic-config";
import { debianPackagesFor } from "../../../provider/site/programs";
import { ensureDebianPackages } from "../install";
import { ensureIronic, startIronic } from "../ironic";
import { ensureLibvirt, startLibvirt } from "../libvirt";
import { freePort, which } from "../process";
import { ensurePulumi, pulumiPath } from "../pulumi";
import { ensureBmcEmulators, type RedfishOptions, startRedfish } from "../redfish";
import { agentConfig } from "./config";
import { ensureAgentImages, ensureDebianImage } from "./images";
import { createNetwork, GATEWAY } from "./network";
import { FILES_URL, startWebServer } from "./web-server";

export type RealLab = Awaited<ReturnType<typeof startRealLab>>;

async function install() {
  if (process.getuid?.() !== 0) {
    throw new Error("The real lab makes a network namespace and builds its images with chroot. Run it as root.");
  }
  const [agent, guest] = await Promise.all([
    ensureAgentImages(),
    ensureDebianImage(),
    ensureDebianPackages([...debianPackagesFor("running"), "ovmf", "socat"]),
    ...[ensurePulumi(), ensureIronic(), ensureLibvirt(), ensureBmcEmulators()],
  ]);
  return { agent, guest };
}

/** A PATH whose `pulumi` runs on the provisioning network, where it reaches images and machines as on a real site. */
function pathInside(enter: string[], folder: string): string {
  const path = [...pulumiPath(), ...(process.env.PATH ?? "").split(delimiter)];
  mkdirSync(folder);
  const script = `#!/bin/sh\nexec ${enter.join(" ")} "$BAREMETAL_LAB_PULUMI" "$@"\n`;
  writeFileSync(join(folder, "pulumi"), script, { mode: 0o755 });
  return [folder, ...path].join(delimiter);
}

export interface RealLabOptions {
  /** Overrides of ironic.conf. */
  config?: IronicConfig;
  /** What the machines' BMCs ask for. */
  login?: RedfishOptions["login"];
}

export async function startRealLab({ config = {}, login }: RealLabOptions = {}) {
  const images = await install();
  const libvirt = await startLibvirt();
  const stops: (() => Promise<unknown>)[] = [];
  const stop = () => Promise.all(stops.map((one) => one())).then(libvirt.stop);
  const folder = (name: string) => join(libvirt.scratch, name);

  try {
    const network = await createNetwork(libvirt, libvirt.scratch);
    const { enter } = network;

    await libvirt.virsh("pool-create-as", "media", "dir", "--target", folder("media"), "--build");
    const redfish = await startRedfish({ libvirt: { uri: libvirt.uri, pool: "media" }, login, enter });
    stops.push(redfish.stop);

    const port = await freePort();
    const api = new URL(`http://${GATEWAY}:${port}`);
    stops.push(network.relay(port));
    const media = { endpoint: api.origin, filesUrl: FILES_URL, agentFolder: images.agent };
    mkdirSync(folder("http"));
    const ironic = await startIronic({ port, enter, config: mergeConfig(agentConfig(media, folder("http")), config) });
    stops.push(ironic.stop);
    const web = await startWebServer(network, folder("http"), ironic);
    stops.push(web.stop);

    return {
      ironic,
      libvirt,
      redfish,
      web,
      /** Put before a command to run it on the provisioning network. */
      enter,
      /** Debian with cloud-init, as a Deployment's `image`. */
      image: web.publish("debian.qcow2", readFileSync(images.guest)),
      /** For `createProject`. */
      env: {
        PATH: pathInside(enter, folder("bin")),
        BAREMETAL_LAB_PULUMI: which("pulumi", pulumiPath()) ?? which("pulumi"),
        IRONIC_ENDPOINT: api.origin,
        LIBVIRT_DEFAULT_URI: libvirt.uri,
      },
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
