import { isDeepStrictEqual } from "node:util";
import { catalog } from "../../catalog";
import { Handlers } from "../../core/lifecycle/handlers";
import { packageSchema } from "../../core/resource/package-schema";
import { type Bag, compact } from "../../core/runtime/values";
import { keptGuards, leavesGuardsUnset, withCurrentGuards, withRecordedGuards } from "../../core/safety/guards";
import { removalConfig } from "../../core/safety/removals";
import { readConfig } from "../../core/schema/config";
import type { Failure } from "../../core/schema/validate";
import { currentConfig, surroundings } from "../pulumi-cli";
import { assertValidStackConfig, describeKept, predecessorsOf } from "../stack-guards";
import type { Backend } from "./service";

/** The engine gives each plugin that it launches its package's part of the stack's config, as it is now. */
async function stackConfig(urn: string): Promise<Bag | undefined> {
  const atLaunch = process.env.PULUMI_CONFIG;
  if (atLaunch) return JSON.parse(atLaunch);
  return urn ? currentConfig(urn) : undefined;
}

/** The default provider's inputs are the stack's config, so a removal setting that differs is a `Provider`'s own. */
function ownRemovalSettings(news: Bag, current: Bag): Failure[] {
  const [own, ofStack] = [readConfig(removalConfig, news), readConfig(removalConfig, current)];
  const reason = (key: string) =>
    `counts only in the stack's config, where it holds for every provider. Take it off the Provider, and set baremetal:${key}.`;
  return Object.keys(removalConfig.shape)
    .filter((key) => key in own && !isDeepStrictEqual(own[key], ofStack[key]))
    .map((key) => ({ property: key, reason: reason(key) }));
}

const handlers = new Handlers(catalog, process.env, { ...surroundings, stackConfig });

export const backend: Backend = {
  handlers,
  schema: () => JSON.stringify(packageSchema(catalog)),

  async checkConfig({ urn, log }, olds, news) {
    const known = await stackConfig(urn);
    const current = known ?? {};
    const said = { ...current, ...compact(news) };
    const isNew = Object.keys(olds).length === 0;
    const recorded = urn && isNew && leavesGuardsUnset(said) ? ((await predecessorsOf(urn, news)) ?? []) : [olds];
    for (const message of describeKept(keptGuards(said, recorded))) log?.("warning", message);
    const { inputs, failures } = handlers.checkConfig(withRecordedGuards(news, current, recorded));
    return { inputs, failures: [...failures, ...(known ? ownRemovalSettings(news, known) : [])] };
  },

  async configure(given, name, urn) {
    const current = (await stackConfig(urn)) ?? {};
    assertValidStackConfig(handlers, current);
    handlers.configure(withCurrentGuards(given, name, current), name);
  },
};
