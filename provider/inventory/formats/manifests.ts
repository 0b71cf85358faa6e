import { given, type Roster } from "../host";
import { Item } from "../item";
import { readMetal3Node } from "./install-config";

export const isManifest = (root: Item) => root.isMap && root.get("kind").content?.kind === "scalar";

const kindOf = (object: Item) => object.get("kind").text();

/** A Secret is found by name within a namespace. */
const secretKey = (object: Item, name: Item) => `${object.get("metadata").get("namespace").text()}/${name.required()}`;

function secretValue(secret: Item, key: string): Item {
  const plain = secret.get("stringData").get(key);
  const encoded = secret.get("data").get(key);
  if (plain.present || !encoded.present) return plain;
  if (!/^[\w+/\s-]*=*$/.test(encoded.required())) encoded.fail("is not base64; plain text belongs under stringData");
  // Metal3 trims these too: `echo … | base64` leaves a line break in them.
  const text = Buffer.from(encoded.required(), "base64").toString().trim();
  return new Item(encoded.file, encoded.line, key, { kind: "scalar", text, quoted: true });
}

/** Metal3's BareMetalHosts, with the Secrets that hold their logins. Other Kubernetes objects are passed over. */
export function readManifests(documents: Item[], roster: Roster): void {
  const objects = documents.flatMap((item) => (kindOf(item)?.endsWith("List") ? item.get("items").list() : item));
  const secrets = new Map(
    objects
      .filter((object) => kindOf(object) === "Secret")
      .map((secret) => [secretKey(secret, secret.get("metadata").get("name")), secret]),
  );
  for (const host of objects.filter((object) => kindOf(object) === "BareMetalHost")) {
    const [metadata, spec] = [host.get("metadata"), host.get("spec")];
    const credentials = spec.get("bmc").get("credentialsName");
    const secret = secrets.get(secretKey(host, credentials)) ?? credentials.fail("names a Secret that this file lacks");
    const login = { username: secretValue(secret, "username"), password: secretValue(secret, "password") };
    const node = readMetal3Node(spec, login, roster);
    if (spec.get("automatedCleaningMode").text() === "disabled") node.automatedClean = false;
    const image = spec.get("image");
    const source = image.get("url").text();
    const format = image.get("format").text();
    const name = metadata.get("name");
    roster.add(name.required(), name, {
      node,
      deployment:
        format === "live-iso"
          ? { liveIso: source }
          : { image: source && given({ source, checksum: image.get("checksum").text(), format }) },
      vars: { ...given({ labels: metadata.get("labels").bag() }), ...spec.rest() },
    });
  }
}
