// Reads what `pulumi stack export` prints.
import type { StateEntry } from "../core/lifecycle/context";
import { PACKAGE } from "../core/resource/package-schema";
import { type Bag, isBag, mapValues } from "../core/runtime/values";
import { secret } from "../core/schema/secrets";
import { pluginUrn, tokenOf, withoutCarried } from "./dynamic/context";

export interface ExportedResource {
  urn: string;
  type: string;
  id?: string;
  /** The provider's URN and id. */
  provider?: string;
  inputs?: Bag;
  outputs?: Bag;
  parent?: string;
  dependencies?: string[];
  protect?: boolean;
  external?: boolean;
  retainOnDelete?: boolean;
  deletedWith?: string;
}

/** The flags of a command that keep it from some resources. */
export interface Scope {
  /** URNs, which may have Pulumi's wildcards. */
  targets: string[];
  excludes: string[];
  targetDependents: boolean;
  excludeDependents: boolean;
  ignoreProtect: boolean;
}

/** An export holds each secret as JSON within JSON. */
export function decodeSecrets(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(decodeSecrets);
  if (!isBag(value)) return value;
  const isSecret = typeof value.plaintext === "string" && Object.keys(secret("")).some((key) => key in value);
  return isSecret ? secret(decodeSecrets(JSON.parse(value.plaintext as string))) : mapValues(value, decodeSecrets);
}

/** In Pulumi's wildcards, `**` is any text, and `*` any text without a colon. */
function matcher(patterns: string[]): (urn: string) => boolean {
  const translate = (part: string) => (part === "**" ? ".*" : part === "*" ? "[^:]*" : `\\${part}`);
  const expressions = patterns.map((one) => new RegExp(`^${one.replace(/\*\*|[*\\^$.+?()[\]{}|]/g, translate)}$`));
  return (urn) => expressions.some((expression) => expression.test(urn));
}

const providerUrn = ({ provider }: ExportedResource) => provider?.slice(0, provider.lastIndexOf("::"));
const needsOf = (one: ExportedResource) =>
  [one.parent, providerUrn(one), ...(one.dependencies ?? [])].filter((urn) => urn !== undefined);

/** The URNs that a command may leave in state. An export lists each resource after all that it needs. */
function sparedBy(scope: Scope, resources: ExportedResource[]): Set<string> {
  const [isTarget, isExcluded] = [matcher(scope.targets), matcher(scope.excludes)];
  const [targeted, excluded, spared] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const one of resources) {
    const needsAny = (urns: Set<string>) => needsOf(one).some((urn) => urns.has(urn));
    if (scope.targets.length === 0 || isTarget(one.urn) || (scope.targetDependents && needsAny(targeted)))
      targeted.add(one.urn);
    if (isExcluded(one.urn) || excluded.has(one.parent ?? "") || (scope.excludeDependents && needsAny(excluded)))
      excluded.add(one.urn);
  }
  for (const one of resources.toReversed()) {
    const isProtected = one.protect && !scope.ignoreProtect;
    if (!spared.has(one.urn) && !isProtected && targeted.has(one.urn) && !excluded.has(one.urn)) continue;
    for (const urn of [one.urn, ...needsOf(one)]) spared.add(urn);
  }
  return spared;
}

/** Our resources in an export with secrets, as the provider of `asker` may treat them. With no scope, all are out of scope. */
export function entriesOf(resources: ExportedResource[], asker: string, scope: Scope | undefined): StateEntry[] {
  const ours = resources.filter(({ type }) => tokenOf(type).startsWith(`${PACKAGE}:`));
  const spared = scope && sparedBy(scope, resources);
  const provider = ours.find(({ urn }) => pluginUrn(urn) === asker)?.provider;
  return ours.map((one) => ({
    urn: pluginUrn(one.urn),
    id: one.id ?? "",
    state: withoutCarried(decodeSecrets(one.outputs ?? {}) as Bag),
    retained: Boolean(one.retainOnDelete || one.external || one.deletedWith),
    // Another provider has its own login and guards, and deletes its own resources.
    spared: !spared || spared.has(one.urn) || one.provider !== provider,
  }));
}
