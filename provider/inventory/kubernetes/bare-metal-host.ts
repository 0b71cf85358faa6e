import type { Bag } from "../../core/runtime/values";
import { readMetal3Node } from "../formats/metal3-node";
import { isInUse } from "../formats/states";
import { given } from "../host";
import type { Item } from "../item";
import { macsByName, readNmstate } from "../networks/nmstate";
import { checkLeftovers } from "../records/leftovers";
import type { Roster } from "../roster";
import { parseEmbedded } from "../syntax/yaml";
import { namespaceOf, type Secrets, secretValue } from "./secrets";

/** The status is kept in an annotation while a host moves between clusters. ZTP detaches a host that it has installed. */
function isRunning(host: Item): boolean {
  const spec = host.get("spec");
  const annotations = host.get("metadata").get("annotations");
  const moved = annotations.get("baremetalhost.metal3.io/status");
  const statuses = [host.get("status"), ...(moved.loose() ? [parseEmbedded(moved)] : [])];
  return [
    spec.use("externallyProvisioned").boolean(),
    spec.use("consumerRef").peek("name").present,
    [...annotations.fields().keys()].includes("baremetalhost.metal3.io/detached"),
    ...statuses.map((status) => isInUse(status.get("provisioning").get("state").loose())),
  ].some(Boolean);
}

/** The config drive, from the Secrets that a host names. */
function readDrive(host: Item, secrets: Secrets, roster: Roster): Bag {
  const part = (key: "userData" | "networkData" | "metaData") => {
    const reference = host.get("spec").use(key);
    if (!reference.get("name").present) return undefined;
    const secret = secrets.find(reference.get("name"), reference.get("namespace").loose() ?? namespaceOf(host));
    const value = secret && secretValue(secret, key, "value");
    if (!value?.present) roster.refuse(key, reference, "its Secret is not among the files read");
    return value?.present ? value : undefined;
  };
  const [userData, networkData, metaData] = [part("userData"), part("networkData"), part("metaData")];
  return {
    userData: userData?.verbatim(),
    networkData: networkData && parseEmbedded(networkData).bag(),
    metaData: metaData && parseEmbedded(metaData).bag(),
  };
}

/** Some annotations instruct Metal3 or OpenShift's installer. The rest are for other tools. */
function readAnnotations(annotations: Item, running: boolean, roster: Roster): void {
  for (const [key, value] of annotations.unused()) {
    if (!running && /^bmac\..*\/(installer-args|ignition-config-overrides)$/.test(key))
      roster.refuse("userData", value, `the annotation ${key} is not carried over`);
    else if (/metal3\.io|^bmac\./.test(key) && !key.endsWith("/detached")) roster.noteUnused(key, value.holding("set"));
  }
}

/** `nmstates` holds the specs of NMStateConfigs, by each MAC that they name. */
export function addBareMetalHost(host: Item, secrets: Secrets, nmstates: Map<string, Item>, roster: Roster): void {
  const [metadata, spec] = [host.get("metadata"), host.get("spec")];
  const name = metadata.get("name");
  const bmc = spec.get("bmc");
  const items = {
    address: bmc.get("address"),
    ...secrets.login(bmc.get("credentialsName"), namespaceOf(host)),
    insecure: bmc.get("disableCertificateVerification").boolean(),
  };
  const node = readMetal3Node(spec, items, roster);
  if (spec.get("automatedCleaningMode").text() === "disabled") node.automatedClean = false;
  const image = spec.get("image");
  const source = image.get("url").text();
  const format = image.get("format").text();

  const drive = readDrive(host, secrets, roster);
  const early = spec.use("preprovisioningNetworkDataName");
  const earlySecret = secrets.find(early, namespaceOf(host));
  const earlyState = earlySecret && secretValue(earlySecret, "nmstate");
  const nmstate = nmstates.get(spec.get("bootMACAddress").tryMac() ?? "");
  const network = nmstate
    ? readNmstate(nmstate.get("config"), roster, macsByName(nmstate.get("interfaces")))
    : earlyState && readNmstate(earlyState, roster);
  if (early.present && !nmstate && !earlyState?.present && !drive.networkData)
    roster.refuse("network", early, `${early.label} names no Secret with an nmstate among the files read`);

  // Applying these would be a cleaning or a power cut, which no file may bring about unasked.
  const running = isRunning(host);
  const [raid, online, method] = [spec.peek("raid"), spec.peek("online"), roster.optional(spec, "customDeploy")];
  if (raid.present && !running) roster.refuse("raid", spec.use("raid"), "Metal3's raid is not carried over");
  if (source && online.boolean() === false) roster.refuse("powerState", online, "online: false is not carried over");
  if (source || online.boolean()) spec.use("online");
  if (running) roster.noteUnused(method.label, method);
  else if (method.present) roster.refuse("deploySteps", method, "customDeploy is not carried over");
  readAnnotations(metadata.get("annotations"), running, roster);
  // The checksum's length tells its algorithm.
  image.get("checksumType");
  const checksum = image.get("checksum").text();
  roster.noteUnread(image, "image.");
  checkLeftovers(bmc, node, roster, "bmc ");
  checkLeftovers(spec, node, roster);

  roster.add(name.required(), name, {
    node,
    deployment:
      format === "live-iso"
        ? { ...drive, liveIso: source }
        : { ...drive, image: source && given({ source, checksum, format }) },
    network,
    running,
    vars: { ...given({ labels: metadata.get("labels").bag() }), ...spec.rest() },
  });
}
