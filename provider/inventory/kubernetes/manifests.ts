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
export function readManifests(documents: Item[], roster: Roster, source: "file" | "folder"): void {
  const objects = objectsOf(documents);
  const secrets = new Secrets(objects, roster);
  const nmstates = nmstatesByMac(objects);
  for (const object of objects)
    if (kindOf(object) === "BareMetalHost") addBareMetalHost(object, secrets, nmstates, roster);

  // Version 0.1.0 loaded the other hosts of such a file, and an upgrade must not clean those that it passed over.
  const parked = source === "file" && roster.size > 0;
  // A BareMetalHost that was rendered from a cluster's description says more than that does.
  const hosts = objects
    .flatMap((object) => clusterHosts(object, secrets, roster))
    .filter(({ name, mac }) => !roster.has(name, mac));
  for (const { name, where, read } of hosts) {
    if (parked)
      roster.warn(
        "only enrolled, not cleaned or deployed, as it shares its file with hosts of another kind; give it a file of its own, or load the folder",
      );
    roster.add(name, where, { ...read(), parked });
  }
}
