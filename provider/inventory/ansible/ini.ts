import { InventoryError } from "../errors";
import { Item } from "../item";
import { checkLines } from "../limits";
import { isSecretKey } from "../secrets";
import type { Groups, Variables } from "./groups";

const SECTION = /^\[([^\s:\],"]+)(?::(vars|children|hosts))?\]\s*([#;].*)?$/;
const HOST_LINE = /^[\w.[\]:-]*[\w\]](\s+[\w.-]+=.*)?$/;
/** A word as a shell reads it, or the start of a comment, or a quote that is never closed. */
const WORD = /(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\#])+#?|\S/g;

const isComment = (line: string) => line === "" || /^[#;]/.test(line);

export function isIni(text: string): boolean {
  const lines = text
    .split("\n", 2000)
    .map((line) => line.trim())
    .filter((line) => !isComment(line));
  const opening = lines.slice(0, 20);
  const telling = opening.findIndex((line) => SECTION.test(line) || (HOST_LINE.test(line) && line.includes("=")));
  if (telling < 0 || !opening.slice(0, telling).every((line) => HOST_LINE.test(line))) return false;
  // A sheet may have a title in brackets.
  return !/^[^=]*[,;|][^=]*$/.test(opening[telling + 1]?.replace(/\s[#;].*/, "") ?? "");
}

const unquoted = (word: string) =>
  word.replace(
    /"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)/g,
    (_, double, single, escaped) => double?.replace(/\\(["\\])/g, "$1") ?? single ?? escaped,
  );

/** Ansible reads each value as a Python literal, which takes off one more pair of quotes. */
function valueAt(where: Item, key: string, written: string): Item {
  const [, , inner] = /^(["'])((?:(?!\1).)*)\1(\s*#.*)?$/.exec(written) ?? [];
  const at = new Item(where.file, where.line, key);
  return at.holding(inner ?? written, inner !== undefined);
}

function hostLine(line: string, where: Item): [pattern: string, Variables] {
  const words: string[] = [];
  for (const [word] of line.matchAll(WORD)) {
    if (word === "#" || word === ";") break;
    if (/^["'\\]$/.test(word)) where.fail("has a quote that is never closed");
    if (/(?<!\\)#$/.test(word))
      where.fail("has a # in a value, where Ansible starts a comment; put the value in quotes");
    words.push(unquoted(word));
  }
  const [pattern = "", ...pairs] = words;
  if (pattern.includes("=")) where.fail("sets a variable outside a [group:vars] section");
  const variables: Variables = new Map();
  for (const pair of pairs) {
    const [, key, value = ""] = /^([\w.-]+)=(.*)$/.exec(pair) ?? [];
    if (!key) where.fail("has a word that is not key=value; put quotes around a value that holds a space");
    variables.set(key, valueAt(where, key, value));
  }
  return [pattern, variables];
}

export function readIni(file: string, text: string, groups: Groups): void {
  checkLines(file, text);
  let [group, kind] = ["ungrouped", "hosts"];
  for (const [index, written] of text.split("\n").entries()) {
    const line = written.replaceAll("\u00a0", " ").trim();
    if (isComment(line)) continue;
    const where = new Item(file, index + 1, "this line");
    const section = SECTION.exec(line);
    if (section) [group = "", kind = "hosts"] = section.slice(1);
    else if (/^\[[^\]]*\]?$/.test(line))
      throw new InventoryError(file, index + 1, "a section must be [group], [group:vars] or [group:children]");
    else if (kind === "children") groups.group(line.replace(/\s*[#;].*/, "")).parents.add(group);
    else if (kind === "vars") {
      const [, key, value = ""] = /^([\w.-]+)\s*=\s*(.*)$/.exec(line) ?? [];
      if (!key)
        throw new InventoryError(file, index + 1, "this line is not key=value, as each line of a vars section must be");
      // Ansible keeps all that follows, which may be meant in a password.
      groups
        .group(group)
        .variables.set(
          key,
          valueAt(where, key, isSecretKey(key) || /^["']/.test(value) ? value : value.replace(/\s+#.*/, "")),
        );
    } else {
      const [pattern, variables] = hostLine(line, where);
      groups.addHosts(pattern, where, group, variables);
    }
  }
}
