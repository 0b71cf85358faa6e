// Pulumi does not tell a provider why it gets a Delete, so a Delete may do harm only where somebody has named it.
import { z } from "zod";
import { type ListedEffect, phraseOf } from "../resource/effect";
import { ProviderError, Refusal } from "../runtime/errors";
import { parseUrn } from "../runtime/urn";
import { type Bag, filterValues } from "../runtime/values";
import { readConfig } from "../schema/config";
import { optional, text } from "../schema/fields";
import { describeFailures, validate } from "../schema/validate";
import { shellWord } from "./ownership";

export const removalConfig = z.object({
  remove: optional(
    z.array(text, 'must be a list, such as ["m1", "Volume::db.raw"]'),
    'The resources that `pulumi up` may delete even if that erases or interrupts something, each as the end of its URN: "m1" or "Volume::db.raw". It counts only in the stack\'s config, and there for every provider.',
  ),
  writeOff: optional(
    z.array(z.guid("must be a node's UUID"), "must be a list of node UUIDs"),
    "The UUIDs of the nodes whose machines will never answer again. Deleting one takes it out of Ironic, and cleans no disk. Set it in the stack's config, where it applies to every provider.",
  ),
  allowRemovals: optional(
    z.boolean(),
    "Whether `pulumi up` may erase whatever the program no longer declares, as other providers do. Set it in the stack's config, where it applies to every provider.",
    { default: false },
  ),
});

export type RemovalSettings = z.output<typeof removalConfig>;

export function removalSettings(stackConfig: Bag = {}): RemovalSettings {
  const settings = readConfig(
    removalConfig,
    filterValues(stackConfig, (_, key) => key in removalConfig.shape),
  );
  const failures = validate(removalConfig, settings);
  if (failures.length > 0) throw new ProviderError(`baremetal:${describeFailures(failures)}`);
  return settings;
}

/** The entry of `baremetal:remove` that names a resource: its name, or a longer end of its URN. */
export function entryNaming(urn: string, { remove = [] }: RemovalSettings): string | undefined {
  const { name } = parseUrn(urn);
  const isEnd = (entry: string) => urn.endsWith(entry) && /^$|[:$]$/.test(urn.slice(0, -entry.length));
  return remove.find((entry) => entry === name || (entry.endsWith(`::${name}`) && isEnd(entry)));
}

/** Such as "Volume::db.raw". */
export function shortUrn(urn: string): string {
  const { token, name } = parseUrn(urn);
  return `${token.split(":").at(-1)}::${name}`;
}

/** What is known of one Delete. */
export interface RemovalRequest {
  /** The command is `pulumi destroy`, or the stack's config allows this removal. */
  named: boolean;
  /** If this Delete is part of a replacement: what changed, or "" if the provider did not ask for it. */
  replacedFor?: string;
}

export function unnamedRemoval(effect: ListedEffect, { replacedFor }: RemovalRequest): Refusal {
  const refused = `Refused to ${phraseOf({ ...effect, because: [], purpose: undefined })}`;
  const { name } = parseUrn(effect.resource);
  if (replacedFor !== undefined) {
    return new Refusal(
      `${refused}: Pulumi replaces "${name}"${replacedFor && `, because ${replacedFor}`}, and nobody has confirmed that loss. It stays in state.\n` +
        "If you did not intend the replacement, undo the change. If you did, run `pulumi-baremetal apply`, or set baremetal:allowRemovals to true.",
    );
  }
  return new Refusal(
    `${refused}: Pulumi asks to delete "${name}", and nobody has named that removal. It stays in state.\n` +
      "If you renamed it in code, put the old name back: it is too late to add an alias. If it is still declared, check whether the program ended early.\n" +
      "To remove it, do one of these:\n" +
      `  add ${JSON.stringify(shortUrn(effect.resource))} to the list baremetal:remove in the stack's config\n` +
      "  pulumi-baremetal apply\n" +
      `  pulumi destroy --target ${shellWord(effect.resource)}\n` +
      "  pulumi config set baremetal:allowRemovals true   (allows every removal)",
  );
}
