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

/** The status is kept in an annotation while a host moves between clusters. */
function isRunning(host: Item): boolean {
  const spec = host.get("spec");
  const moved = host.get("metadata").get("annotations").get("baremetalhost.metal3.io/status");
  const statuses = [host.get("status"), ...(moved.loose() ? [parseEmbedded(moved)] : [])];
  return (
    spec.peek("externallyProvisioned").boolean() ||
    spec.peek("consumerRef").peek("name").present ||
    statuses.some((status) => isInUse(status.get("provisioning").get("state").loose()))
  );
}

/** The config drive, from the Secrets that a host names. */
function readDrive(host: Item, secrets: Secrets, roster: Roster): Bag {
  const part = (key: "userData" | "networkData" | "metaData") => {
    const reference = host.get("spec").peek(key);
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
  const early = spec.peek("preprovisioningNetworkDataName");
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
  const [raid, online] = [spec.peek("raid"), spec.peek("online")];
  if (raid.present && !running) roster.refuse("raid", raid, "Metal3's raid is not carried over");
  if (source && online.boolean() === false) roster.refuse("powerState", online, "online: false is not carried over");
  const lost = ["firmware", "customDeploy", ...(running ? ["raid"] : [])].filter((key) => spec.peek(key).present);
  if (lost.length > 0) roster.warn(`this is not carried over: ${lost.join(", ")}`);
  checkLeftovers(spec, node, roster);

  roster.add(name.required(), name, {
    node,
    deployment:
      format === "live-iso"
        ? { ...drive, liveIso: source }
        : { ...drive, image: source && given({ source, checksum: image.get("checksum").text(), format }) },
    network,
    running,
    vars: { ...given({ labels: metadata.get("labels").bag() }), ...spec.rest() },
  });
}
