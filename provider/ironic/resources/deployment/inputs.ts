import { z } from "zod";
import type { Change, Values } from "../../../core/resource/contract";
import { parseDigest } from "../../../core/schema/digest";
import { jsonMap, object, optional, parsedBy, type Rule, required, text } from "../../../core/schema/fields";
import { duration } from "../../../core/schema/units";
import { markedMap } from "../../client/marks";
import { reference } from "../../client/names";
import { CREDENTIAL_KEY } from "../../client/patch";
import type { Node } from "../../client/types";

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

const deployStep = object("DeployStep", {
  interface: required(
    z.enum(["bios", "deploy", "firmware", "management", "power", "raid", "vendor"]),
    "The interface that has the step.",
  ),
  step: required(text, "The step's name."),
  priority: required(z.int().min(0), "Higher runs earlier, and 0 turns the step off."),
  args: optional(jsonMap, "The step's arguments.", { secret: CREDENTIAL_KEY }),
});

const rollout = object("Rollout", {
  group: required(text, "The group's name. Its members are this stack's deployments that give the same one."),
  maxUnavailable: optional(z.int().positive(), "The most members that may be down at once.", { default: 1 }),
  maxFailures: optional(z.int().positive(), "After this many members fail in one run, the rest are left untouched.", {
    default: 1,
  }),
});

const httpUrl = text.refine(
  (url) => /^https?:\/\/[^@/]+(\/|$)/i.test(url) && URL.canParse(url),
  "must be an http or https URL without credentials",
);

const readyWhen = object(
  "ReadyWhen",
  {
    tcpPort: optional(z.int().min(1).max(65535), "A port that accepts connections once the machine is ready."),
    host: optional(
      text,
      "The host for `tcpPort`. Defaults to the first address in `networkData`, or else the node's name.",
    ),
    url: optional(httpUrl, "A URL that answers with a status below 400 once the machine is ready."),
    insecure: optional(z.boolean(), "Whether to accept any certificate at `url`."),
    timeout: optional(duration, "How long to wait after Ironic has finished.", { default: "15m" }),
  },
  ({ tcpPort, url, host }, complain) => {
    if ((tcpPort === undefined) === (url === undefined)) complain([], "needs either tcpPort or url");
    else if (url && host) complain("host", "goes with tcpPort, not with url");
  },
);

/** The parts of the config drive. Ironic never shows them again. */
export const driveFields = {
  userData: optional(
    z.union([z.string(), jsonMap], "must be a string or an object"),
    "The user data, for cloud-init or Ignition.",
    { secret: true, local: true },
  ),
  networkData: optional(jsonMap, "Network settings, in OpenStack's network_data format.", {
    local: true,
    secret: CREDENTIAL_KEY,
  }),
  metaData: optional(jsonMap, "Metadata, such as `hostname` and `public_keys`.", {
    local: true,
    secret: CREDENTIAL_KEY,
  }),
  vendorData: optional(jsonMap, "The vendor data.", { secret: true, local: true }),
};

export const deploymentFields = {
  node: required(reference, "The node's UUID or name.", { replaces: true }),
  image: optional(image, "The image to write to the root disk. The same digest at a new URL is no change."),
  liveIso: optional(text, "The URL of an ISO to boot in place of an image. Nothing is written to the disks."),
  ...driveFields,
  deploySteps: optional(z.array(deployStep), "Steps to add to the deployment.", { local: true }),
  instanceInfo: optional(
    markedMap,
    "Further keys of Ironic's `instance_info`, such as `root_gb`. Changing them re-images nothing.",
    { secret: CREDENTIAL_KEY, optIn: true },
  ),
  onChange: optional(
    z.enum(["fail", "defer", "rebuild"]),
    'What a changed image, config drive or deploy step does to a running machine: "fail" the preview, "defer" it to the next re-image, or "rebuild" now.',
    { local: true, default: "fail" },
  ),
  rebuildTrigger: optional(
    z.union([z.string(), z.number()], "must be a string or a number"),
    "Changing this value re-images the machine once, whatever `onChange` says.",
    { local: true },
  ),
  alreadyDeployed: optional(
    z.boolean(),
    'Records a machine that already runs, without touching it. Give a new Node provisionState: "manageable" with this, or it is cleaned first.',
    { local: true },
  ),
  rollout: optional(rollout, "Re-images a group of deployments a few at a time.", { local: true }),
  readyWhen: optional(readyWhen, "When the machine counts as up after it is deployed or re-imaged.", { local: true }),
};

export type DeploymentInputs = Values<typeof deploymentFields>;
export type DeploymentChange = Change<DeploymentInputs, Node>;

export const checkDeployment: Rule<typeof deploymentFields> = ({ image, liveIso, instanceInfo = {} }, complain) => {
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
