// The Pulumi program that declares a set of items.
import { IMAGES } from "../../lab/images";
import { anchorLabel, type Item, type Round, TYPES } from "./item";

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

const NO_SUCH_CHASSIS = '{ driver: "fake-hardware", chassisUuid: "00000000-0000-4000-8000-000000000000" }';
/** Each passes a preview, and fails in the run. */
const FAILURES = {
  ours: `new ironic.Node("failing", ${NO_SUCH_CHASSIS})`,
  second: `new plugin.ironic.Node("failing", ${NO_SUCH_CHASSIS}, { provider: new plugin.Provider("second", {}) })`,
  theirs: 'new Theirs({ create: () => Promise.reject(new Error("Out of order")) }, "failing", {})',
};
const ANCHORS = `{
  create: async ({ generation }) => ({ id: \`anchor-\${generation}\`, outs: { generation } }),
  diff: async (_, old, { generation }) => (old.generation === generation ? { changes: false } : { changes: true, replaces: ["generation"] }),
}`;
/** Node has nothing left to wait for, and ends with status 0. */
const EARLY_END = "await new Promise(() => {});";
const EDITED = { machine: "image", volume: "source", guest: "memory" };

/** Marks a value as code, for `literal`. */
const code = (text: string) => `<<${text}>>`;
const literal = (value: unknown) => JSON.stringify(value).replace(/"<<(.*?)>>"/g, "$1");
const unlessLabel = (name: string, label?: string) => (name === label ? undefined : name);

function argumentsOf(item: Item, place: Place) {
  const { kind, version, trigger: rebuildTrigger, onChange } = item;
  const name = unlessLabel(item.name, item.label);
  if (kind === "machine") {
    const node = item.nodeLeftOut ? item.name : code("node.name");
    return { node, image: imageOf(version), userData: code("userData"), onChange, rebuildTrigger };
  }
  if (kind === "volume")
    return { name, pool: code("pool.name"), format: "raw", source: place.sourceOf(version), onChange, rebuildTrigger };
  const restartOnChange = onChange === "rebuild";
  return { name, type: "qemu", memory: `${memoryMiB(version)}MiB`, restartOnChange, shutdownTimeout: 0 };
}

function declare(item: Item, round: Round, place: Place): string {
  const { kind, name, label, form, options } = item;
  const type = TYPES[kind].replace(":", ".");
  const blocked = round.failure && item.blocked;
  const dependsOn = blocked === "dependsOn" ? [code("failing")] : undefined;
  const customTimeouts = round.writesFail && { create: "5s", update: "5s" };
  const lines = [];
  if (kind === "machine" && !item.nodeLeftOut) {
    const { protect, retainOnDelete } = item.nodeKeptToo ? options : ({} as Item["options"]);
    // The trigger never changes, so no reboot has a cause.
    const inputs = { name: unlessLabel(name, item.nodeLabel), driver: "fake-hardware", rebootTrigger: 1 };
    const given = [item.nodeLabel, inputs, { protect, retainOnDelete, customTimeouts }];
    lines.push(`const node = new ironic.Node(${given.map(literal)});`);
  }
  if (options.replaceWith) {
    const { generation, deletesFirst } = item.anchor;
    const given = [code("anchors"), anchorLabel(item), { generation }, { deleteBeforeReplace: deletesFirst }];
    lines.push(`const anchor = new Theirs(${given.map(literal)});`);
  }
  const engineOptions = {
    ...options,
    dependsOn,
    customTimeouts,
    ignoreChanges: options.ignoreChanges && [EDITED[kind]],
    replaceOnChanges: options.replaceOnChanges && [EDITED[kind]],
    replaceWith: options.replaceWith && [code("anchor")],
    aliases: item.alias && [{ name: item.alias }],
    import: form === "import" ? place.idOf(item) : undefined,
  };
  const resource =
    form === "get"
      ? `${type}.get(${[label, place.idOf(item), { dependsOn }].map(literal)});`
      : `new ${type}(${[label, argumentsOf(item, place), engineOptions].map(literal)});`;
  return `{ ${lines.join(" ")} ${blocked === "apply" ? `failing.id.apply(() => { ${resource} });` : resource} }`;
}

export function programOf(items: Item[], round: Round, place: Place): string {
  const endBefore = (next: Item | "all") => (round.endsBefore === next ? [EARLY_END] : []);
  return [
    'import * as pulumi from "@pulumi/pulumi";',
    'import * as plugin from "pulumi-baremetal";',
    `import { ironic, libvirt } from "pulumi-baremetal${items[0]!.dynamic ? "/dynamic" : ""}";`,
    "class Theirs extends pulumi.dynamic.Resource {}",
    `const anchors = ${ANCHORS};`,
    'const userData = pulumi.secret("#cloud-config\\npassword: a-secret\\n");',
    "(async () => {",
    ...endBefore("all"),
    ...(round.failure ? [`const failing = ${FAILURES[round.failure]};`] : []),
    `const pool = new libvirt.Pool("pool", ${literal({ name: place.pool, path: place.folder })});`,
    ...items.flatMap((item) => [...endBefore(item), ...(item.form === "absent" ? [] : [declare(item, round, place)])]),
    "})();",
  ].join("\n");
}
