import { z } from "zod";
import type { Change, Values } from "../../../core/resource/contract";
import { parseDigest } from "../../../core/schema/digest";
import {
  type HarmRule,
  jsonMap,
  object,
  optional,
  parsedBy,
  type Rule,
  required,
  text,
} from "../../../core/schema/fields";
import { hostNetwork, toNetworkData } from "../../../network";
import { markedMap } from "../../client/marks";
import { reference } from "../../client/names";
import type { Node } from "../../client/types";
import { readyWhen, rollout } from "../rollout/inputs";
import { deployStep } from "../steps";

export const isUrl = (value: string) => /^(https?|file):\/\//i.test(value);

/** A URL as it is, and a digest as bare hexadecimal. */
export const canonicalChecksum = (checksum: string) => (isUrl(checksum) ? checksum : parseDigest(checksum).hex);

const image = object("Image", {
  source: required(text, "The image's URL, or anything else that Ironic takes as `image_source`."),
  checksum: optional(
    parsedBy(canonicalChecksum),
    "Its SHA-256, SHA-512 or MD5 digest, or the URL of a file that lists it.",
    { canonical: canonicalChecksum },
  ),
  format: optional(text, 'Its disk format, such as "qcow2" or "raw".'),
  kernel: optional(text, "The kernel's URL, for a partition image."),
  ramdisk: optional(text, "The ramdisk's URL, for a partition image."),
});

const rescue = object("Rescue", {
  password: required(
    z.string().regex(/\S/, "must not be blank"),
    "The password of the ramdisk's `rescue` user. A new one boots the ramdisk again.",
    { secret: true },
  ),
});

/** For the inputs that reach a running machine only with a re-image. */
const harm: HarmRule[] = [{ may: ["re-image"], when: { policy: "onChange", allows: "rebuild" } }];

/** The parts of the config drive. Ironic never shows them again. */
export const driveFields = {
  userData: optional(
    z.union([z.string(), jsonMap], "must be a string or an object"),
    "The user data, for cloud-init or Ignition: text, which may be gzipped and in base64, or an object.",
    { secret: true, local: true, harm },
  ),
  networkData: optional(jsonMap, "Network settings, in OpenStack's network_data format.", { local: true, harm }),
  metaData: optional(jsonMap, "Metadata, such as `hostname` and `public_keys`.", { local: true, harm }),
  vendorData: optional(jsonMap, "The vendor data.", { secret: true, local: true, harm }),
};

export const deploymentFields = {
  node: required(reference, "The node's UUID or name.", { replaces: true }),
  image: optional(image, "The image to write to the root disk. The same digest at a new URL is no change.", { harm }),
  liveIso: optional(text, "The URL of an ISO to boot in place of an image. Nothing is written to the disks.", { harm }),
  ...driveFields,
  network: optional(hostNetwork, "The network settings of the operating system, in place of `networkData`.", {
    local: true,
    harm,
  }),
  vifs: optional(
    z.array(text).refine((ids) => new Set(ids).size === ids.length, "names a port twice"),
    "The UUIDs of the Neutron ports to attach. Only those given here are managed. Detaching one from a running machine interrupts it.",
    { harm: [{ may: ["detach a VIF from"], when: "always" }] },
  ),
  deploySteps: optional(z.array(deployStep), "Steps to add to the deployment.", { local: true, harm }),
  instanceInfo: optional(
    markedMap,
    "Further keys of Ironic's `instance_info`, such as `root_gb`. Changing them re-images nothing.",
    { optIn: true },
  ),
  onChange: optional(
    z.enum(["fail", "defer", "rebuild"]),
    'What a changed image, config drive or deploy step does to a running machine: "fail" the preview, "defer" it to the next re-image, or "rebuild" now.',
    { local: true, default: "fail" },
  ),
  verifyImage: optional(
    z.boolean(),
    "Whether the machine that runs Pulumi checks that the image exists, before any disk is erased. Before a re-image it also downloads the image, once a run, and compares it with its checksum.",
    { local: true, default: true },
  ),
  rebuildTrigger: optional(
    z.union([z.string(), z.number()], "must be a string or a number"),
    "Changing this value re-images the machine once, whatever `onChange` says.",
    { local: true, harm: [{ may: ["re-image", "clean", "deploy"], when: "trigger" }] },
  ),
  alreadyDeployed: optional(
    z.boolean(),
    "Records a machine that already runs, without touching it. Give a new Node alreadyDeployed too.",
    { local: true },
  ),
  rescue: optional(
    rescue,
    "Boots the machine into Ironic's rescue ramdisk, with its disks untouched. Taking this out boots it from its disk again.",
    {
      local: true,
      harm: [
        { may: ["rescue"], when: "always", drift: true },
        { may: ["unrescue"], when: "always" },
      ],
    },
  ),
  rollout: optional(rollout, "Takes the machines of a group down a few at a time.", { local: true, term: true }),
  readyWhen: optional(readyWhen, "When the machine counts as up after it is deployed or re-imaged.", {
    local: true,
    term: true,
  }),
};

export type DeploymentInputs = Values<typeof deploymentFields>;
export type DeploymentChange = Change<DeploymentInputs, Node>;

export function networkDataOf({ network, networkData }: Partial<DeploymentInputs>) {
  return networkData ?? (network && toNetworkData(network));
}

export const checkDeployment: Rule<typeof deploymentFields> = (inputs, complain) => {
  const { image, liveIso, instanceInfo = {} } = inputs;
  if (inputs.network && inputs.networkData) complain("network", "cannot go with networkData");
  if (image && liveIso) complain("liveIso", "cannot go with image");
  const proper = {
    image_source: "image.source",
    image_checksum: "image.checksum",
    boot_iso: "liveIso",
    configdrive: "userData",
  };
  for (const [key, input] of Object.entries(proper)) {
    if (key in instanceInfo) complain(["instanceInfo", key], `must be given as ${input}`);
  }
};
