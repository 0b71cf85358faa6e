import type { Item } from "../item";
import type { Roster } from "../roster";
import { addBareMetalHost } from "./bare-metal-host";
import { clusterHosts } from "./openshift";
import { kindOf, Secrets } from "./secrets";

export const isManifest = (root: Item) => root.isMap && root.peek("kind").isScalar;

export const objectsOf = (documents: Item[]) =>
  documents.flatMap((item) => (kindOf(item)?.endsWith("List") ? item.get("items").list() : item));

function nmstatesByMac(objects: Item[]): Map<string, Item> {
  const specs = objects.filter((object) => kindOf(object) === "NMStateConfig").map((object) => object.get("spec"));
  return new Map(
    specs.flatMap((spec) =>
      spec
        .get("interfaces")
        .list()
        .map((nic) => [nic.get("macAddress").tryMac() ?? "none", spec]),
    ),
  );
}

/** The hosts among Kubernetes objects, with what their Secrets hold. Other objects are passed over. */
export function readManifests(documents: Item[], roster: Roster): void {
  const objects = objectsOf(documents);
  const secrets = new Secrets(objects, roster);
  const nmstates = nmstatesByMac(objects);
  for (const object of objects)
    if (kindOf(object) === "BareMetalHost") addBareMetalHost(object, secrets, nmstates, roster);

  // A BareMetalHost that was rendered from a cluster's description says more than that does.
  const hosts = objects
    .flatMap((object) => clusterHosts(object, secrets, roster))
    .filter(({ name, mac }) => !roster.has(name, mac));
  const kinds = new Set(objects.map(kindOf));
  if (objects.length > 0 && hosts.length === 0 && !kinds.has("BareMetalHost"))
    roster.report(`no BareMetalHost, node or host is in these objects: ${[...kinds].join(", ")}`);
  for (const { name, where, read } of hosts) roster.add(name, where, read());
}
