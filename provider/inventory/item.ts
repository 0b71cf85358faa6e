import type { Bag } from "../core/runtime/values";
import { tryMac } from "../core/schema/mac";
import { whyNoCard } from "./addresses";
import { InventoryError } from "./errors";
import { whyPlaceholder } from "./placeholders";
import { isSecretKey } from "./secrets";

/** A value as the file has it. A scalar keeps its text, so a password such as 0123 never turns into a number. */
export type Content = { anchored?: boolean } & (
  | { kind: "scalar"; text: string; quoted: boolean }
  | { kind: "list"; items: Item[] }
  | { kind: "map"; fields: Map<string, Item> }
);

/** Each host has the same keys again. */
const FOLDED = new Map<string, string>();
const MOST_FOLDED = 10_000;

const NO_FIELDS: ReadonlyMap<string, Item> = new Map();

/** "bootMACAddress", "boot_mac_address" and "Boot MAC Address" are one key. */
function fold(key: string): string {
  let folded = FOLDED.get(key);
  if (folded === undefined) {
    folded = key.toLowerCase().replace(/[\s_-]/g, "");
    if (FOLDED.size < MOST_FOLDED) FOLDED.set(key, folded);
  }
  return folded;
}

/** Any part of an inventory, with where it stands. A key that is absent is an empty item, so look-ups can be chained. */
export class Item {
  private taken?: Item[];
  private used?: Item[];

  constructor(
    readonly file: string,
    readonly line: number,
    /** What messages call it: its key or its column. */
    readonly label: string,
    readonly content?: Content,
  ) {}

  get present(): boolean {
    return this.content !== undefined;
  }

  get isMap(): boolean {
    return this.content?.kind === "map";
  }

  get isList(): boolean {
    return this.content?.kind === "list";
  }

  get isScalar(): boolean {
    return this.content?.kind === "scalar";
  }

  /** Whether it is absent, or an empty text, map or list. */
  get isEmpty(): boolean {
    return this.isMap ? this.fields().size === 0 : this.isList ? this.list().length === 0 : !this.loose();
  }

  /** Another text, or none, in the same place. */
  holding(text: string | undefined, quoted = true): Item {
    return new Item(this.file, this.line, this.label, text ? { kind: "scalar", text, quoted } : undefined);
  }

  fail(cause: string): never {
    throw new InventoryError(this.file, this.line, `${this.label} ${cause}`);
  }

  repeatedBy(twin: Item): never {
    return twin.fail(`is given twice, on line ${this.line} and line ${twin.line}`);
  }

  /** The value under the first of these keys that has one, in any letter case. */
  get(...keys: [string, ...string[]]): Item {
    this.taken ??= [];
    return this.find(keys, this.taken);
  }

  /** Like `get`, but the key stays in `rest`. */
  use(...keys: [string, ...string[]]): Item {
    this.used ??= [];
    return this.find(keys, this.used);
  }

  /** Like `get`, but the key stays in `rest` and in `unused`. */
  peek(...keys: [string, ...string[]]): Item {
    return this.find(keys);
  }

  private find(keys: [string, ...string[]], taken?: Item[]): Item {
    let empty: Item | undefined;
    for (const key of keys) {
      const item = this.field(fold(key));
      if (!item) continue;
      if (taken && !taken.includes(item)) taken.push(item);
      if (item.present) return item;
      empty ??= item;
    }
    return empty ?? new Item(this.file, this.line, keys[0]);
  }

  private field(folded: string): Item | undefined {
    let found: Item | undefined;
    for (const [key, item] of this.fields()) {
      if (fold(key) !== folded) continue;
      found?.repeatedBy(item);
      found = item;
    }
    return found;
  }

  fields(): ReadonlyMap<string, Item> {
    if (!this.content) return NO_FIELDS;
    return this.content.kind === "map" ? this.content.fields : this.fail("must be a map of keys to values");
  }

  list(): Item[] {
    if (!this.content) return [];
    return this.content.kind === "list"
      ? this.content.items.filter((item) => item.present)
      : this.fail("must be a list");
  }

  /** A list, where one value may also stand alone. */
  oneOrMany(): Item[] {
    return this.isList || !this.present ? this.list() : [this];
  }

  /** Exactly what was written. */
  verbatim(): string | undefined {
    if (!this.content) return undefined;
    return this.content.kind === "scalar" ? this.content.text : this.fail("must be text; put it in quotes");
  }

  /** Without the spaces and invisible characters that come with pasting. */
  loose(): string | undefined {
    return (
      this.verbatim()
        ?.replace(/[\u200b\u200e\u200f\u2060\ufeff]/g, "")
        .trim() || undefined
    );
  }

  /** Whether it has no value, or only stands for one. */
  get isBlank(): boolean {
    return !this.present || (this.isScalar && whyPlaceholder(this.loose() ?? "") !== undefined);
  }

  /** Like `loose`, for a value that is acted on: a placeholder is refused. */
  text(): string | undefined {
    const text = this.loose();
    const fault = text && whyPlaceholder(text);
    return fault ? this.fail(fault) : text;
  }

  required(): string {
    return this.text() ?? this.fail("is missing");
  }

  username(): string | undefined {
    const text = this.loose();
    const fault = text && whyPlaceholder(text);
    return fault ? this.fail(`${fault}, or give the option login with a username`) : text;
  }

  password(): string | undefined {
    const text = this.verbatim();
    const fault = text && whyPlaceholder(text.trim());
    if (fault) this.fail(`${fault}, or give the option login`);
    if (/\ufffd|[ÂÃ][\xa0-\xbf]|â[€‚]/.test(text ?? ""))
      this.fail("has garbled characters; save the whole file as UTF-8");
    return text || undefined;
  }

  boolean(): boolean | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    if (/^(true|yes|y|on|1)$/i.test(text)) return true;
    return /^(false|no|n|off|0)$/i.test(text) ? false : this.fail("must be true or false");
  }

  number(): number | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    return /^\d{1,15}(\.\d+)?$/.test(text) ? Number(text) : this.fail("must be a plain number, with no unit");
  }

  tryMac(): string | undefined {
    return this.isScalar ? tryMac(this.loose() ?? "") : undefined;
  }

  mac(): string {
    const text = this.required().replace(/^('|0x)/i, "");
    const address = tryMac(text);
    const fault = address && whyNoCard(address);
    if (fault) this.fail(`is ${address}, ${fault}, which no network card has; give the card's own MAC, or none`);
    if (address) return address;
    if (/^(\d{7,11}|\d[.,]\d+e\+?\d+)$/i.test(text)) {
      this.fail("was saved as a number, which lost some of its digits; write it with colons, like 52:54:00:aa:bb:01");
    }
    return this.fail("is not a MAC address; write it like 52:54:00:aa:bb:01");
  }

  /** As plain data. Unquoted text becomes a number only if the number reads the same, and never under a secret's key. */
  data(): unknown {
    const { content } = this;
    if (!content) return null;
    if (content.kind === "list") return content.items.map((item) => item.data());
    if (content.kind === "map") return this.bag();
    const { text, quoted } = content;
    if (isSecretKey(this.label) && (quoted || /pass(word|wd)?$/i.test(this.label))) return text;
    if (quoted) return text;
    if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
    const staysText = isSecretKey(this.label) || /mac|serial|user/i.test(this.label.replace(/machine/i, ""));
    return !staysText && /^-?\d/.test(text) && String(Number(text)) === text ? Number(text) : text;
  }

  /** A map as plain data. */
  bag(): Bag | undefined {
    return this.content && Object.fromEntries([...this.fields()].map(([key, item]) => [key, item.data()]));
  }

  /** The part of a map that `get` has not been asked for, as plain data. */
  rest(): Bag {
    return Object.fromEntries(this.left().map(([key, item]) => [key, item.data()]));
  }

  left(): [string, Item][] {
    const left: [string, Item][] = [];
    for (const field of this.fields()) if (!this.taken?.includes(field[1])) left.push(field);
    return left;
  }

  /** The part of a map that neither `get` nor `use` has been asked for. */
  unused(): [string, Item][] {
    return this.left().filter(([, item]) => !this.used?.includes(item));
  }
}
