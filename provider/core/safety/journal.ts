import { appendFileSync } from "node:fs";
import type { ListedEffect } from "../resource/effect";
import type { Environment } from "../runtime/session";
import type { Bag } from "../runtime/values";

/** Set by `pulumi-baremetal plan` for the plugins of its preview. */
export const JOURNAL_VARIABLE = "BAREMETAL_JOURNAL";
/** Set for that command, beside the journal, by a caller that has run the preview itself. It names a file of the steps. */
export const PREVIEW_VARIABLE = "BAREMETAL_PREVIEW";

/** An object that the program goes on declaring or reading, so that a Delete only drops it from state. */
export interface Hold {
  urn: string;
  token: string;
  id: string;
  /** A diff's hold does not protect the object from a replacement of that same resource, nor a read's from a destroy. */
  by: "diff" | "create" | "preview" | "read";
}

/** `unnamed` marks a removal that neither the command nor the stack's config names. */
export type Entry = { effect: ListedEffect; unnamed?: true } | { hold: Hold } | { guards: Bag };

/** Hears what a preview plans. The engine's own output has neither effects nor the objects that are taken over. */
export type Journal = (entry: Entry) => void;

/** As it is written down. `provider` is the name of the provider's resource, and empty for the dynamic host. */
export type SignedEntry = Entry & { provider: string };

/** One line an entry, appended, since a stack may have several plugins. */
export function journalOf(env: Environment, provider: () => string): Journal | undefined {
  const file = env[JOURNAL_VARIABLE];
  return file ? (entry) => appendFileSync(file, `${JSON.stringify({ ...entry, provider: provider() })}\n`) : undefined;
}
