import { DOMImplementation, DOMParser, type Element, XMLSerializer } from "@xmldom/xmldom";
import { ProviderError } from "../../core/runtime/errors";

/** An attribute that is `undefined` is left out, or removed. */
export type Attributes = Record<string, string | number | undefined>;

type Content = Xml | string | number | false | undefined;

const factory = new DOMImplementation().createDocument(null, "");

/** An element of a document that is edited in place, so that whatever is not touched stays as it was. */
export class Xml {
  private constructor(private readonly element: Element) {}

  static parse(text: string): Xml {
    let problem: string | undefined;
    const parser = new DOMParser({
      locator: false,
      // By default, line separators that XML 1.0 leaves alone would be changed too.
      normalizeLineEndings: (source) => source,
      onError(_, message) {
        if (!message.includes("replacement character")) problem ??= message;
      },
    });
    try {
      const root = parser.parseFromString(text, "text/xml").documentElement;
      if (root && !problem) return new Xml(root);
    } catch {
      // `onError` has been told why.
    }
    throw new ProviderError(`is not well-formed XML: ${problem?.split("\n")[0] ?? "it has no element"}`);
  }

  static of(name: string, attributes: Attributes = {}, ...content: Content[]): Xml {
    return new Xml(factory.createElement(name)).set(attributes).add(...content);
  }

  static namespaced(namespace: string, name: string, ...content: Content[]): Xml {
    return new Xml(factory.createElementNS(namespace, name)).add(...content);
  }

  get name(): string {
    return this.element.tagName;
  }

  get namespace(): string | undefined {
    return this.element.namespaceURI ?? undefined;
  }

  /** The name, whatever prefix the document happens to use for its namespace. */
  get kind(): string {
    return this.namespace ? `{${this.namespace}}${this.element.localName}` : this.name;
  }

  get text(): string {
    return this.element.textContent ?? "";
  }

  set text(value: string) {
    this.element.textContent = value;
  }

  get attributes(): Record<string, string> {
    const own = [...this.element.attributes].filter(({ name }) => !/^xmlns(:|$)/.test(name));
    return Object.fromEntries(own.map(({ name, value }) => [name, value]));
  }

  get children(): Xml[] {
    const found: Xml[] = [];
    for (let node = this.element.firstChild; node; node = node.nextSibling) {
      if (node.nodeType === node.ELEMENT_NODE) found.push(new Xml(node as Element));
    }
    return found;
  }

  /** The elements at a path such as "devices/disk". */
  all(path: string): Xml[] {
    let found = [this.element];
    for (const name of path.split("/")) {
      const parents = found;
      found = [];
      for (const parent of parents) {
        for (let node = parent.firstChild; node; node = node.nextSibling) {
          if (node.nodeName === name && node.nodeType === node.ELEMENT_NODE) found.push(node as Element);
        }
      }
    }
    return found.map((element) => new Xml(element));
  }

  find(path: string): Xml | undefined {
    return this.all(path)[0];
  }

  /** The text at "os/kernel", or the attribute at "os/type@arch" or "@type". */
  get(path: string): string | undefined {
    const [elements, attribute] = path.split("@");
    const target = elements ? this.find(elements) : this;
    return attribute ? (target?.element.getAttribute(attribute) ?? undefined) : target?.text;
  }

  number(path: string): number | undefined {
    const value = this.get(path);
    return value === undefined ? undefined : Number(value);
  }

  /** The element at the path, made if it is missing. */
  ensure(path: string): Xml {
    return path.split("/").reduce((parent: Xml, name) => parent.find(name) ?? parent.append(Xml.of(name)), this);
  }

  set(attributes: Attributes): this {
    for (const [name, value] of Object.entries(attributes)) {
      if (value === undefined) this.element.removeAttribute(name);
      else this.element.setAttribute(name, String(value));
    }
    return this;
  }

  /** Sets the text at the path. `undefined` removes the element. */
  put(path: string, text: string | number | undefined): this {
    if (text === undefined) this.drop(path);
    else if (this.get(path) !== String(text)) this.ensure(path).text = String(text);
    return this;
  }

  add(...content: Content[]): this {
    for (const item of content) {
      if (item instanceof Xml) this.append(item);
      else if (item !== undefined && item !== false) this.element.appendChild(factory.createTextNode(String(item)));
    }
    return this;
  }

  /** Returns the child. */
  append(child: Xml): Xml {
    this.element.appendChild(child.element);
    return child;
  }

  drop(...paths: string[]): this {
    for (const element of paths.flatMap((path) => this.all(path))) element.remove();
    return this;
  }

  remove(): void {
    this.element.parentNode?.removeChild(this.element);
  }

  is(other: Xml | undefined): boolean {
    return this.element === other?.element;
  }

  clone(): Xml {
    return new Xml(this.element.cloneNode(true) as Element);
  }

  toString(): string {
    // A parser would turn a bare carriage return into a line feed.
    return new XMLSerializer().serializeToString(this.element).replaceAll("\r", "&#13;");
  }
}
