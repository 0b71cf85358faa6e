import { createHash } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { Node, type NodeArgs } from "./generated/ironic";
import { Domain, type DomainArgs, Volume } from "./generated/libvirt";

/** The Redfish emulator, such as sushy-tools, that serves the libvirt host's domains. */
export interface RedfishEmulator {
  /** Its URL as Ironic's conductor reaches it, such as "http://192.168.122.1:8000". */
  url: pulumi.Input<string>;
  username?: pulumi.Input<string>;
  password?: pulumi.Input<string>;
  disableCertificateVerification?: pulumi.Input<boolean>;
  /** The file on Ironic's conductor with the CA that signed the emulator's certificate. */
  caPath?: pulumi.Input<string>;
}

export interface VirtualBareMetalHostArgs {
  /** The name of both the domain and the node. Defaults to the Pulumi name. */
  name?: string;
  redfish: RedfishEmulator;
  /** Whether Ironic boots it from virtual media or from the network. Defaults to "virtual-media". */
  boot?: "virtual-media" | "network";
  /** Sets the domain's firmware and the node's boot mode alike. Defaults to "bios", as UEFI needs OVMF on the host. */
  bootMode?: "bios" | "uefi" | "uefi-secure";
  /** Such as "4GiB". */
  memory?: DomainArgs["memory"];
  vcpus?: DomainArgs["vcpus"];
  /** An empty root disk to create. Without it, the host has only what `domain.disks` lists. */
  disk?: { pool: pulumi.Input<string>; size: pulumi.Input<string | number> };
  /** The libvirt network of its interface. */
  network?: pulumi.Input<string>;
  /** A bridge of the libvirt host, in place of `network`. */
  bridge?: pulumi.Input<string>;
  /** The interface's MAC address. Defaults to one that is derived from the name. */
  mac?: pulumi.Input<string>;
  /** Further arguments of the domain. They override those that the component sets. */
  domain?: Partial<DomainArgs>;
  /** Further arguments of the node. They override those that the component sets. */
  node?: Partial<NodeArgs>;
}

const SCHEMES = { "virtual-media": "redfish-virtualmedia", network: "redfish" };

/** A locally administered address that every run derives alike, so that a run without state finds the same port. */
function macFor(name: string): string {
  const bytes = createHash("sha256").update(name).digest().subarray(0, 5);
  return `52${bytes.toString("hex").replace(/../g, ":$&")}`;
}

/** The BMC address of a system, up to its id. */
function systemsOf(scheme: string, emulator: string): string {
  const url = URL.parse(emulator);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || !/^\/(redfish\/v1\/?)?$/.test(url.pathname)) {
    throw new pulumi.RunError('redfish.url must be like "http://192.168.122.1:8000", with no login and no path.');
  }
  return `${scheme}+${url.protocol}//${url.host}/redfish/v1/Systems/`;
}

/** A libvirt domain that stands in for a physical machine, and the Ironic node that drives it over Redfish. */
export class VirtualBareMetalHost extends pulumi.ComponentResource {
  readonly domain: Domain;
  readonly node: Node;
  /** The root disk, if `disk` was given. */
  readonly volume: Volume | undefined;

  constructor(resourceName: string, args: VirtualBareMetalHostArgs, options?: pulumi.ComponentResourceOptions) {
    super("baremetal:index:VirtualBareMetalHost", resourceName, {}, options);
    const { name = resourceName, boot = "virtual-media", bootMode = "bios", disk, network, bridge } = args;
    if (!args.redfish?.url) throw new pulumi.ResourceError("redfish.url is required.", this, true);
    if (!Object.hasOwn(SCHEMES, boot)) {
      throw new pulumi.ResourceError('boot must be "virtual-media" or "network".', this, true);
    }
    const { url, ...login } = args.redfish;
    const mac = network || bridge || args.mac ? (args.mac ?? macFor(name)) : undefined;
    const parent = { parent: this };

    this.volume = disk && new Volume(resourceName, { name: `${name}.qcow2`, ...disk }, parent);
    this.domain = new Domain(
      resourceName,
      {
        name,
        managedByBmc: true,
        memory: args.memory,
        vcpus: args.vcpus,
        firmware: bootMode === "bios" ? "bios" : "uefi",
        secureBoot: bootMode === "uefi-secure" || undefined,
        disks: this.volume && [{ volume: this.volume.id }],
        interfaces: mac === undefined ? undefined : [{ network, bridge, mac }],
        ...args.domain,
      },
      parent,
    );

    // The emulator knows a domain by its UUID, which is the resource's id. The URL is checked in a preview already.
    const systems = pulumi.output(url).apply((emulator) => systemsOf(SCHEMES[boot], emulator));
    this.node = new Node(
      resourceName,
      {
        name,
        bmc: { ...login, address: pulumi.interpolate`${systems}${this.domain.id}` },
        bootMode,
        ports: mac === undefined ? undefined : [{ address: mac }],
        ...args.node,
      },
      parent,
    );
    this.registerOutputs({ domain: this.domain.id, node: this.node.id });
  }
}
