// cloud-init runs anew whenever the `instance-id` in a seed's meta data changes, appears or goes.
import { withIdFirst } from "../migrations";

/** The first line that is no comment, directive or marker. */
const FIRST_LINE = /^(\uFEFF?(?:---[ \t]+(?=\{))?[ \t]*)(?![#%\s]|---|$)/m;

/** As YAML spells it. A key further in, as under `tags:`, is not it. */
export function instanceIdIn(metaData = ""): string | undefined {
  if (!metaData.includes("instance-id")) return undefined;
  // Loaded only now, to keep it out of the plugin's start-up.
  const { isMap, isNode, parseDocument }: typeof import("yaml") = require("yaml");
  const { contents } = parseDocument(metaData);
  if (!isMap(contents) || !contents.has("instance-id")) return undefined;
  const id = contents.get("instance-id", true);
  return (isNode(id) && id.range && metaData.slice(id.range[0], id.range[1]).trim()) || "null";
}

/** Adds `id`, spelled as YAML, unless there is one. All else stays as it was typed. */
export function withInstanceId(metaData = "", id: string | undefined = undefined): string {
  if (id === undefined || instanceIdIn(metaData) !== undefined) return metaData;
  const first = FIRST_LINE.exec(metaData);
  if (!first) return `${metaData.replace(/[ \t]*$/, "").replace(/[^\n]$/, "$&\n")}instance-id: ${id}\n`;
  const [indent, at] = [first[0], first.index + first[0].length];
  const [before, rest] = [metaData.slice(0, at), metaData.slice(at)];
  if (!rest.startsWith("{")) return `${before}instance-id: ${id}\n${indent.replace("\uFEFF", "")}${rest}`;
  return `${before}{"instance-id": ${id}${rest.slice(1).trim() === "}" ? "" : ", "}${rest.slice(1)}`;
}

/** Whether the seed's meta data is what was declared, apart from an id that the provider added. */
export function isDeclared(stored: string | undefined, declared: string | undefined): boolean {
  if (stored === undefined) return false;
  const id = instanceIdIn(stored);
  const asReleased = withIdFirst(declared ?? "", id);
  return stored === withInstanceId(declared, id) || (stored === asReleased && !FIRST_LINE.exec(declared ?? "")?.[0]);
}
