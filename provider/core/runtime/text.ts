// Text from Ironic, a BMC or libvirt must not drive the terminal, forge a line or flood the screen.

/** Control characters but tab and line feed, bidi marks, half a surrogate pair, and the "%" that opens a colour code of Pulumi's. */
const UNSAFE = /(?![\t\n])[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]|(?<=<\{)%/gu;
const LONGEST_LINE = 4000;
const LONGEST_MESSAGE = 20_000;

/** Spells unsafe characters as JSON does, such as `\u001b`. A JSON document therefore keeps its meaning. */
export function escapeControls(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** A server's text as a message quotes it: on one line. It is not cut here, since secrets in it are not blanked yet. */
export const flatten = (text: string): string => escapeControls(text.replace(/\s+/g, " ").trim());

/** Shortens a text in the middle, since a message names its object first and its remedy last. */
export function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const [head, tail] = [text.slice(0, (limit * 2) / 3), text.slice(-limit / 3)];
  return `${head} [… ${text.length - head.length - tail.length} more characters …] ${tail}`.replace(/\p{Cs}/gu, "");
}

/** A whole message, ready to show. Blank its secrets first: half of a secret is no longer recognised. */
export function printable(message: string): string {
  const lines = escapeControls(message).split("\n");
  return cut(lines.map((line) => cut(line, LONGEST_LINE)).join("\n"), LONGEST_MESSAGE);
}
