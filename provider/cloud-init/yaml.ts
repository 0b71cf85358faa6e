import type { YAMLError } from "yaml";

export interface Parsed {
  value?: unknown;
  /** Why cloud-init cannot read the text. It quotes none of it, since the text may be secret. */
  flaw?: string;
}

/** cloud-init's parser, unlike ours, lets a quoted string or a bracket go on in a line that is not indented. */
function isTolerated({ message, pos: [at] }: YAMLError, text: string): boolean {
  const quote = /Missing closing (.)quote/.exec(message)?.[1];
  if (quote) return text.includes(quote, at);
  if (message.includes("sufficiently indented")) return /[\]}]/.test(text.slice(at));
  return message.includes("Comments must be separated");
}

/** Reads YAML 1.1, as cloud-init does. The result is empty for a text that only cloud-init's parser may understand. */
export function parseYaml(given: string): Parsed {
  const text = given.replace(/\r\n?/g, "\n");
  // Loaded only now, to keep it out of the plugin's start-up.
  const { LineCounter, parseDocument }: typeof import("yaml") = require("yaml");
  const lineCounter = new LineCounter();
  const options = { version: "1.1", uniqueKeys: false, prettyErrors: false, logLevel: "error", lineCounter } as const;
  const document = parseDocument(text, options);
  const isUnknownTag = ({ code, pos }: YAMLError) => code === "TAG_RESOLVE_FAILED" && !text.startsWith("!!", pos[0]);
  const problem = document.errors[0] ?? document.warnings.find(isUnknownTag);
  if (problem && isTolerated(problem, text)) return {};
  if (problem) return { flaw: `is not valid YAML in line ${lineCounter.linePos(problem.pos[0]).line}` };
  try {
    return { value: document.toJS({ maxAliasCount: 10_000 }) };
  } catch {
    return { flaw: "is not valid YAML: a value that begins with * needs quotes, or an anchor of that name" };
  }
}
