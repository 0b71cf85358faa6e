import { dirname, join, resolve } from "node:path";
import { InventoryError } from "../errors";
import { documentsOf, type Files, kindAt } from "../folder";
import { Item } from "../item";
import type { Roster } from "../roster";
import { isManifest, objectsOf } from "./manifests";
import { kindOf } from "./secrets";

const WANTED = /\bkind["']?\s*:\s*["']?(BareMetalHost|SiteConfig|ClusterInstance|AgentConfig|NMStateConfig|Secret)\b/i;
const OF_HOSTS = /BareMetalHost|SiteConfig|ClusterInstance/;
const KUSTOMIZATIONS = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const BUILD_IT = "run `kustomize build`, and load what that prints";

const mapAt = ({ file, line, label }: Item, fields: Record<string, Item>) =>
  new Item(file, line, label, { kind: "map", fields: new Map(Object.entries(fields)) });

/** Collects a folder's objects: those that its kustomization lists, or else all. */
class Collector {
  private readonly seen = new Set<string>();
  readonly documents: Item[] = [];
  readonly kustomized: string[] = [];

  constructor(
    private readonly files: Files,
    private readonly roster: Roster,
  ) {}

  add(path: string): void {
    if (this.seen.has(resolve(path))) return;
    this.seen.add(resolve(path));
    if (kindAt(path) !== "folder") {
      for (const document of this.read(path)) this.documents.push(document);
      return;
    }
    const kustomization = KUSTOMIZATIONS.map((name) => join(path, name)).find(kindAt);
    if (kustomization) this.follow(kustomization);
    else for (const entry of this.files.list(path)) if (isCandidate(entry)) this.add(entry);
  }

  /** Secrets are often applied by hand, beside a kustomization that leaves them out. */
  addUnlisted(): void {
    const unlisted = this.kustomized.flatMap((folder) => this.files.list(folder));
    for (const file of unlisted.filter(
      (path) => kindAt(path) === "file" && isCandidate(path) && !this.seen.has(resolve(path)),
    )) {
      if (KUSTOMIZATIONS.some((name) => file.endsWith(name))) continue;
      const objects = objectsOf(this.read(file));
      for (const object of objects) if (kindOf(object) === "Secret") this.documents.unshift(object);
      if (objects.some((object) => OF_HOSTS.test(kindOf(object) ?? "")))
        this.roster.report("skipped, as its kustomization does not list it", file);
    }
  }

  /** Other files are not even parsed, since a template among them is no fault of the hosts. */
  private read(file: string): Item[] {
    const text = this.files.text(file);
    return WANTED.test(text) ? documentsOf(file, text).filter(isManifest) : [];
  }

  private follow(file: string): void {
    const folder = dirname(file);
    const [root = new Item(file, 1, "the document")] = documentsOf(file, this.files.text(file));
    this.kustomized.push(folder);
    for (const entry of ["resources", "bases", "generators", "components"].flatMap((key) => root.get(key).list())) {
      const path = join(folder, entry.required());
      if (kindAt(path)) this.add(path);
      else if (/:\/\/|^git@|^github\.com\/|\n/.test(entry.required()))
        this.roster.report("lists a remote or inline resource, which is skipped", file);
      else if (/secret|cred|login/i.test(path)) this.roster.report("listed in a kustomization, but not there", path);
      else entry.fail("names a file that is not there");
    }
    // A patch may be what says that a host is running.
    for (const patch of ["patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "transformers"].flatMap(
      (key) => root.get(key).list(),
    )) {
      const path = join(folder, (patch.isMap ? patch.get("path") : patch).loose() ?? "");
      const text = JSON.stringify(patch.data()) + (kindAt(path) === "file" ? this.files.text(path) : "");
      if (OF_HOSTS.test(text) || /externallyProvisioned/.test(text))
        throw new InventoryError(file, patch.line, `this kustomization patches hosts; ${BUILD_IT}`);
    }
    for (const key of ["namePrefix", "nameSuffix"])
      if (root.get(key).present) root.get(key).fail(`renames the hosts; ${BUILD_IT}`);
    for (const generator of root.get("secretGenerator").list()) this.documents.push(this.generated(generator, folder));
  }

  private generated(generator: Item, folder: string): Item {
    const contentOf = (path: string) =>
      kindAt(join(folder, path)) === "file" ? this.files.text(join(folder, path)) : "";
    const texts = (key: string) =>
      generator
        .get(key)
        .list()
        .map((item) => item.verbatim() ?? "");
    const pairs = [...texts("literals"), ...texts("envs").flatMap((path) => contentOf(path).split("\n"))].map(
      (line) => {
        const [, key = "", , value] = /^([^=]*)=(["']?)(.*)\2$/s.exec(line) ?? [];
        return [key, generator.holding(value)];
      },
    );
    for (const entry of texts("files")) {
      const [key = "", path = key] = entry.split("=");
      pairs.push([key.replace(/.*\//, ""), generator.holding(contentOf(path).replace(/^([^\n]*)\n$/, "$1"))]);
    }
    return mapAt(generator, {
      kind: generator.holding("Secret"),
      metadata: generator,
      stringData: mapAt(generator, Object.fromEntries(pairs)),
    });
  }
}

const isCandidate = (path: string) => /\.(ya?ml|json)$/i.test(path) || kindAt(path) === "folder";

/** The manifests in a folder, if any of them describes a host. */
export function manifestsIn(folder: string, files: Files, roster: Roster): Item[] | undefined {
  const collector = new Collector(files, roster);
  collector.add(folder);
  collector.addUnlisted();
  const hasHosts = objectsOf(collector.documents).some(
    (object) => !["Secret", "NMStateConfig"].includes(kindOf(object) ?? ""),
  );
  return hasHosts ? collector.documents : undefined;
}
