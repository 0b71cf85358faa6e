import {
  Composer,
  CST,
  type Document,
  isAlias,
  isMap,
  isScalar,
  Lexer,
  LineCounter,
  type ParsedNode,
  Parser,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { InventoryError } from "../errors";
import { type Content, Item } from "../item";
import { LIMITS, spell, TOO_DEEP } from "../limits";
import { isSecretKey } from "../secrets";

const QUOTE_IT = "if it is text, put it in quotes";

/** The parser's own messages quote the file, passwords included, so only its codes are used. */
const SYNTAX: Record<string, string> = {
  TAB_AS_INDENT: "a tab is used to indent; use spaces",
  BAD_INDENT: "the indentation is wrong, or a bracket is not closed",
  MISSING_CHAR: "a quote, bracket, comma or colon is missing",
  BAD_DQ_ESCAPE: "a backslash in double quotes starts an escape; double it, or use single quotes",
  BAD_SCALAR_START: "a value starts with a character that YAML reserves; put it in quotes",
  BLOCK_AS_IMPLICIT_KEY: 'a value holds ": " and needs quotes, or the next line is indented too far',
  MULTILINE_IMPLICIT_KEY: "a key has no colon and space after it",
};

/** A line's indent, and its key if a no-break space follows that. */
const LINE_START = /^[ \u00a0-]*(?:[\w.-]{1,200}:\u00a0)?/gm;

const HARMLESS_TAG =
  /^(tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge|python\/(unicode|str))|!unsafe|!vault)$/;

/** A value, with the size and height that it has once its aliases are written out. */
interface Sized {
  content: Content | undefined;
  size: number;
  height: number;
}

/** A map or list whose entries are still being read. */
interface Collection extends Sized {
  content: Exclude<Content, { kind: "scalar" }>;
  /** The values of a map's merge keys. */
  merged?: Item[];
  /** Where it starts in the file. */
  offset: number;
}

/** How much of a document is parsed before its finished entries are read. The parser's tree is large. */
const BATCH_LENGTH = 4 * 1024;

/** A composer that keeps only its first error. It would make millions for a file that is not YAML at all. */
function createComposer(): Composer {
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false, keepSourceTokens: true });
  const report = Reflect.get(composer, "onError");
  let failed = false;
  Reflect.set(composer, "onError", (where: unknown, code: string, message: string, isWarning?: boolean) => {
    if (isWarning || failed) return;
    failed = true;
    report(where, code, message);
  });
  return composer;
}

/** Whether a text is short for certain. The lexer makes at most two tokens of each word, indent or sign. */
function isShort(source: string): boolean {
  const piece = /[\w.]+| +|./gsy;
  let pieces = 0;
  while (2 * pieces <= LIMITS.tokens && piece.test(source)) pieces++;
  return 2 * pieces <= LIMITS.tokens;
}

/** Counting is far cheaper than parsing, so a file that is too long is refused first. */
function checkLength(file: string, source: string): void {
  if (source.length < LIMITS.tokens / 2 || isShort(source)) return;
  let tokens = 0;
  for (const _ of new Lexer().lex(source)) {
    if (++tokens <= LIMITS.tokens) continue;
    throw new InventoryError(
      file,
      undefined,
      `the file has more than the limit of ${spell(LIMITS.tokens)} YAML tokens; split it`,
    );
  }
}

/** A finished map also has the keys of those that it merges, unless it has its own. */
function withMerged(collection: Collection): Sized {
  const { content, merged } = collection;
  if (content.kind !== "map" || !merged) return collection;
  for (const source of merged.flatMap((item) => item.oneOrMany())) {
    for (const [name, item] of source.fields()) if (!content.fields.has(name)) content.fields.set(name, item);
  }
  return collection;
}

/** Builds items in one pass. The library's own alias and duplicate handling take quadratic time. */
class Reader {
  private readonly lines = new LineCounter();
  /** By the offset of their document. The composer holds a document back while the next is parsed. */
  private readonly anchorsByDocument = new Map<number, Map<string, Sized>>();
  private anchors = new Map<string, Sized>();
  /** The collections of which earlier batches have read a part. */
  private readonly begun = new Map<CST.Token | undefined, Collection>();
  private aliased = 0;

  constructor(
    private readonly file: string,
    private readonly source: string,
    private readonly batchLength: number,
  ) {}

  documents(): Item[] {
    const items: Item[] = [];
    for (const document of createComposer().compose(this.tokens())) {
      const contents = this.contentsOf(document);
      this.anchors = this.anchorsByDocument.get(document.range[0]) ?? new Map();
      const { content } = this.read(contents, "the document");
      if (content && contents)
        items.push(new Item(this.file, this.lineAt(this.startOf(contents)), "the document", content));
    }
    return items;
  }

  private contentsOf({ errors: [error], contents }: Document.Parsed): ParsedNode | null {
    if (!error) return contents;
    const cause = SYNTAX[error.code] ?? "check its quotes, brackets and indentation";
    this.fail(Math.min(error.pos[0], this.source.trimEnd().length), `this is not valid YAML or JSON: ${cause}`);
  }

  /** Parses, and stops at the token that is nested too deep. */
  private *tokens(): Generator<CST.Token> {
    const parser = new Parser(this.lines.addNewLine);
    this.lines.addNewLine(0);
    let batchStart = 0;
    for (const lexeme of new Lexer().lex(this.source)) {
      for (const token of parser.next(lexeme)) {
        batchStart = parser.offset;
        yield token;
      }
      // Besides maps and lists, the stack holds the document and the current value.
      if (parser.stack.length > LIMITS.depth + 2) this.fail(parser.offset, TOO_DEEP);
      if (parser.offset - batchStart < this.batchLength) continue;
      this.readFinishedEntries(parser.stack);
      batchStart = parser.offset;
    }
    yield* parser.end();
  }

  /** Takes all entries but the last out of each open map and list, and reads them in the order of the file. */
  private readFinishedEntries([document, ...open]: CST.Token[]): void {
    if (!document) return;
    this.anchors = this.anchorsByDocument.get(document.offset) ?? new Map();
    this.anchorsByDocument.set(document.offset, this.anchors);
    let label = "the document";
    for (const token of open) {
      if (token.type !== "block-map" && token.type !== "block-seq") return;
      if (token.items.length > 1) this.readAllButLast(token, label);
      const key = CST.resolveAsScalar(token.items[0]?.key, false, () => {})?.value;
      label = token.type === "block-map" ? (key ?? "") : `an entry of ${label}`;
    }
  }

  private readAllButLast(token: CST.BlockMap | CST.BlockSequence, label: string): void {
    const value = { ...token, items: token.items.splice(0, token.items.length - 1) } as typeof token;
    for (const part of createComposer().compose([{ type: "document", offset: token.offset, start: [], value }])) {
      const node = this.contentsOf(part) as YAMLMap.Parsed | YAMLSeq.Parsed;
      this.begun.set(token, this.readEntries(node, label, token));
      // The composer measures a first key's length from this offset.
      token.offset = node.range[1];
    }
  }

  private startOf(node: ParsedNode): number {
    return this.begun.get(node.srcToken)?.offset ?? node.range[0];
  }

  private read(node: ParsedNode | null, label: string): Sized {
    if (!node) return { content: undefined, size: 1, height: 0 };
    const [offset] = node.range;
    if (isAlias(node)) {
      const target = this.anchors.get(node.source);
      if (!target) this.fail(offset, `${label} starts with *, but no anchor of that name ends before it; ${QUOTE_IT}`);
      this.aliased += target.size;
      if (this.aliased > LIMITS.values) {
        this.fail(offset, `aliases expand to more than the limit of ${spell(LIMITS.values)} values`);
      }
      return target;
    }
    if (node.tag && !HARMLESS_TAG.test(node.tag)) this.fail(offset, `${label} starts with !, a YAML tag; ${QUOTE_IT}`);

    let value: Sized;
    if (isScalar(node)) {
      const text = node.source;
      const quoted = node.type !== "PLAIN" || /(str|unicode|unsafe)$/.test(node.tag ?? "");
      if (!quoted && !text && isSecretKey(label) && (node.anchor || node.comment)) {
        this.fail(offset, `${label} is empty, since YAML gives a leading # or & another meaning; ${QUOTE_IT}`);
      }
      const isNull = !quoted && /^(|~|null|Null|NULL)$/.test(text);
      value = { content: isNull ? undefined : { kind: "scalar", text, quoted }, size: 1, height: 0 };
    } else value = withMerged(this.readEntries(node, label, node.srcToken));
    if (value.height > LIMITS.depth) this.fail(offset, TOO_DEEP);
    if (node.anchor) this.anchors.set(node.anchor, value);
    if (node.anchor && value.content) value.content.anchored = true;
    return value;
  }

  /** Adds a node's entries to those that earlier batches gave. */
  private readEntries(node: YAMLMap.Parsed | YAMLSeq.Parsed, label: string, token: CST.Token | undefined): Collection {
    const collection: Collection = this.begun.get(token) ?? {
      content: isMap(node) ? { kind: "map", fields: new Map() } : { kind: "list", items: [] },
      size: 1,
      height: 1,
      offset: node.range[0],
    };
    const { content } = collection;
    if (content.kind === "map") this.readPairs(node as YAMLMap.Parsed, collection, content.fields);
    else {
      for (const inner of (node as YAMLSeq.Parsed).items)
        content.items.push(this.child(collection, inner, `an entry of ${label}`, this.startOf(inner)));
    }
    return collection;
  }

  private readPairs(node: YAMLMap.Parsed, map: Collection, fields: Map<string, Item>): void {
    for (const { key, value } of node.items) {
      const offset = (key ?? node).range[0];
      const name = this.read(key, "a key").content;
      if (name?.kind !== "scalar") this.fail(offset, `a key must be text; a value that starts with { needs quotes`);
      if (node.flow && !value) this.fail(offset, "a key has no value; a value that holds a comma or { needs quotes");
      const item = this.child(map, value, name.text, offset);
      fields.get(name.text)?.repeatedBy(item);
      if (name.text !== "<<" || name.quoted) fields.set(name.text, item);
      else if (map.merged) map.merged.push(item);
      else map.merged = [item];
    }
  }

  private child(parent: Sized, node: ParsedNode | null, label: string, offset: number): Item {
    const { content, size, height } = this.read(node, label);
    parent.size += size;
    parent.height = Math.max(parent.height, height + 1);
    return new Item(this.file, this.lineAt(offset), label, content);
  }

  private lineAt(offset: number): number {
    return this.lines.linePos(offset).line;
  }

  private fail(offset: number, cause: string): never {
    throw new InventoryError(this.file, this.lineAt(offset), cause);
  }
}

/** The documents of a YAML file, without the empty ones. */
export function parseYaml(file: string, source: string): Item[] {
  checkLength(file, source);
  // Text from a web page has no-break spaces where YAML needs real ones.
  const mended = source.includes("\u00a0")
    ? source.replace(LINE_START, (start) => start.replaceAll("\u00a0", " "))
    : source;
  try {
    return new Reader(file, mended, BATCH_LENGTH).documents();
  } catch (error) {
    if (!(error instanceof InventoryError) || mended.length < BATCH_LENGTH) throw error;
    // A batch may show only what follows from an earlier mistake. Reading the whole finds the first.
    return new Reader(file, mended, Infinity).documents();
  }
}

/** The map in a value that is itself a YAML or JSON document. */
export function parseEmbedded(item: Item): Item {
  try {
    const [document] = parseYaml(item.file, item.verbatim() ?? "");
    if (document?.isMap) return document;
  } catch (error) {
    if (!(error instanceof InventoryError)) throw error;
  }
  return item.fail("does not hold a map in YAML or JSON");
}
