import * as pulumi from "@pulumi/pulumi";
import { libvirt } from "pulumi-baremetal";

const config = new pulumi.Config();
const sshKey = config.get("sshKey");

const network = new libvirt.Network("k8s", {
  mode: "nat",
  cidrs: ["10.17.3.0/24"],
  dnsDomain: "k8s.test",
  dnsHosts: [{ ip: "10.17.3.10", hostnames: ["api.k8s.test"] }],
});
const pool = new libvirt.Pool("k8s", { path: config.get("poolPath") ?? "/var/lib/libvirt/images/k8s" });

// A cloud image, as a file or a URL. It is uploaded once, and each guest writes to an overlay of its own.
// A base never changes under its overlays, so a new image needs a new `release`. See README.md.
const release = config.get("release");
const base = new libvirt.Volume(release ? `base-${release}.qcow2` : "base.qcow2", {
  pool: pool.name,
  source: config.require("image"),
  checksum: config.get("imageChecksum"),
});

function guest(name: string, ip?: string) {
  const disk = new libvirt.Volume(`${name}.qcow2`, {
    pool: pool.name,
    backingVolume: base.id,
    size: "20GiB",
    onChange: "rebuild",
  });
  const cloudConfig = {
    fqdn: `${name}.k8s.test`,
    ssh_authorized_keys: sshKey && [sshKey],
    // The guest agent tells the provider when cloud-init is done. Most cloud images lack it.
    packages: ["qemu-guest-agent"],
    runcmd: ["pidof qemu-ga || systemctl start qemu-guest-agent"],
  };
  const seed = new libvirt.CloudInitDisk(`${name}-seed.iso`, {
    pool: pool.name,
    metaData: `local-hostname: ${name}\n`,
    // JSON is YAML too.
    userData: `#cloud-config\n${JSON.stringify(cloudConfig)}\n`,
  });
  return new libvirt.Domain(name, {
    memory: config.get("memory") ?? "2GiB",
    vcpus: config.getNumber("vcpus") ?? 2,
    disks: [{ volume: disk.id }],
    cloudInit: seed.id,
    interfaces: [{ network: network.name, ip, waitForIp: true }],
    console: { logFile: `${config.get("logFolder") ?? "/var/log/libvirt/qemu"}/${name}-console.log` },
    restartOnChange: true,
    readyWhen: config.getBoolean("waitForCloudInit") === false ? undefined : { cloudInit: true },
  });
}

export const controlPlane = guest("control-0", "10.17.3.10").ipv4;
export const workers = ["worker-0", "worker-1"].map((name) => guest(name).ipv4);
