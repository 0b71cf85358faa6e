// The Pulumi program that declares a set of items.
import { IMAGES } from "../../lab/images";
import { type Item, type Round, TYPES } from "./item";

export const imageOf = (version: number) => ({
  source: `${IMAGES}/${version}.qcow2`,
  checksum: `${version}`.repeat(64),
});
export const memoryMiB = (version: number) => 32 + 8 * version;

export interface Place {
  pool: string;
  folder: string;
  sourceOf(version: number): string;
  /** The id by which an item's object is imported or read. */
  idOf(item: Item): string;
}

/** Both pass a preview, and fail in the run. */
const FAILURES = {
  ours: 'new ironic.Node("failing", { driver: "fake-hardware", chassisUuid: "00000000-0000-4000-8000-000000000000" })',
  theirs: `new (class extends pulumi.dynamic.Resource {})({ create: () => Promise.reject(new Error("Out of order")) }, "failing", {})`,
};
const EDITED = { machine: "image", volume: "source", guest: "memory" };

/** Marks a value as code, for `literal`. */
const code = (text: string) => `<<${text}>>`;
const literal = (value: unknown) => JSON.stringify(value).replace(/"<<(.*?)>>"/g, "$1");

function argumentsOf({ kind, name, version, trigger, onChange, nodeLeftOut }: Item, place: Place) {
  if (kind === "machine") {
    const node = nodeLeftOut ? name : code("node.name");
    return { node, image: imageOf(version), onChange, rebuildTrigger: trigger };
  }
  if (kind === "volume")
    return { name, pool: code("pool.name"), format: "raw", source: place.sourceOf(version), onChange };
  const restartOnChange = onChange === "rebuild";
  return { name, type: "qemu", memory: `${memoryMiB(version)}MiB`, restartOnChange, shutdownTimeout: 0 };
}

function declare(item: Item, place: Place): string[] {
  const { kind, name, label, form, options } = item;
  const type = TYPES[kind].replace(":", ".");
  const dependsOn = item.blocked ? [code("failing")] : undefined;
  const lines = [];
  if (kind === "machine" && !item.nodeLeftOut) {
    const { protect, retainOnDelete } = item.nodeKeptToo ? options : ({} as Item["options"]);
    const given = [item.nodeLabel, { name, driver: "fake-hardware" }, { protect, retainOnDelete }];
    lines.push(`const node = new ironic.Node(${given.map(literal)});`);
  }
  if (form === "get") return [...lines, `${type}.get(${[label, place.idOf(item), { dependsOn }].map(literal)});`];
  const engineOptions = {
    ...options,
    dependsOn,
    ignoreChanges: options.ignoreChanges && [EDITED[kind]],
    aliases: item.alias && [{ name: item.alias }],
    import: form === "import" ? place.idOf(item) : undefined,
  };
  return [...lines, `new ${type}(${[label, argumentsOf(item, place), engineOptions].map(literal)});`];
}

export function programOf(items: Item[], { failure }: Round, place: Place): string {
  return [
    'import * as pulumi from "@pulumi/pulumi";',
    `import { ironic, libvirt } from "pulumi-baremetal${items[0].dynamic ? "/dynamic" : ""}";`,
    ...(failure ? [`const failing = ${FAILURES[failure]};`] : []),
    `const pool = new libvirt.Pool("pool", ${literal({ name: place.pool, path: place.folder })});`,
    ...items.filter(({ form }) => form !== "absent").map((item) => `{ ${declare(item, place).join(" ")} }`),
  ].join("\n");
}
