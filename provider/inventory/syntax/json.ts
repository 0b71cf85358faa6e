import { visit } from "jsonc-parser";
import { InventoryError } from "../errors";
import { type Content, Item } from "../item";
import { LIMITS, TOO_DEEP, TOO_MANY } from "../limits";

class NotJson extends Error {}

/**
 * A JSON document, which may have comments and trailing commas, or `undefined` if the text is none.
 * The YAML reader would give the same items, at ten times the cost.
 */
export function parseJson(file: string, source: string): Item | undefined {
  const open: Item[] = [];
  let root: Item | undefined;
  let key = { name: "", line: 0 };
  let values = 0;

  function add(content: Content | undefined, line: number): Item {
    if (++values > LIMITS.values) throw new InventoryError(file, line, TOO_MANY);
    const parent = open.at(-1);
    if (parent?.content?.kind === "map") {
      const item = new Item(file, key.line, key.name, content);
      parent.content.fields.get(key.name)?.repeatedBy(item);
      parent.content.fields.set(key.name, item);
      return item;
    }
    const item = new Item(file, line, parent ? `an entry of ${parent.label}` : "the document", content);
    if (parent?.content?.kind === "list") parent.content.items.push(item);
    root ??= item;
    return item;
  }

  function begin(content: Content, line: number): void {
    if (open.push(add(content, line)) > LIMITS.depth) throw new InventoryError(file, line, TOO_DEEP);
  }

  try {
    visit(
      source,
      {
        onObjectBegin: (_offset, _length, line) => begin({ kind: "map", fields: new Map() }, line + 1),
        onArrayBegin: (_offset, _length, line) => begin({ kind: "list", items: [] }, line + 1),
        onObjectEnd: () => open.pop(),
        onArrayEnd: () => open.pop(),
        onObjectProperty(name, _offset, _length, line) {
          key = { name, line: line + 1 };
        },
        onLiteralValue(value, offset, length, line) {
          const quoted = typeof value === "string";
          const text = quoted ? value : source.slice(offset, offset + length);
          add(value === null ? undefined : { kind: "scalar", text, quoted }, line + 1);
        },
        onError() {
          throw new NotJson();
        },
      },
      { allowTrailingComma: true },
    );
  } catch (error) {
    if (error instanceof NotJson) return undefined;
    throw error;
  }
  return root;
}
