import { version } from "../../../package.json";
import { catalog } from "../../catalog";
import { Handlers } from "../../core/lifecycle/handlers";
import { packageSchema } from "../../core/resource/package-schema";
import { type Bag, compact } from "../../core/runtime/values";
import { keptGuards, leavesGuardsUnset, withCurrentGuards, withRecordedGuards } from "../../core/safety/guards";
import { currentConfig, inState } from "../pulumi-cli";
import { assertValidStackConfig, describeKept, predecessorsOf } from "../stack-guards";
import type { Backend } from "./service";

/** The engine gives each plugin that it launches its package's part of the stack's config, as it is now. */
async function stackConfig(urn: string): Promise<Bag | undefined> {
  const atLaunch = process.env.PULUMI_CONFIG;
  if (atLaunch) return JSON.parse(atLaunch);
  return urn ? currentConfig(urn) : undefined;
}

const handlers = new Handlers(catalog, process.env, { inState });

export const backend: Backend = {
  handlers,
  // `pulumi package add` needs the version, which schema.json leaves out.
  schema: () => JSON.stringify({ ...packageSchema(catalog), version }),

  async checkConfig({ urn, log }, olds, news) {
    const current = (await stackConfig(urn)) ?? {};
    const said = { ...current, ...compact(news) };
    const isNew = Object.keys(olds).length === 0;
    const recorded = urn && isNew && leavesGuardsUnset(said) ? ((await predecessorsOf(urn, news)) ?? []) : [olds];
    for (const message of describeKept(keptGuards(said, recorded))) log?.("warning", message);
    return handlers.checkConfig(withRecordedGuards(news, current, recorded));
  },

  async configure(given, name, urn) {
    const current = (await stackConfig(urn)) ?? {};
    assertValidStackConfig(handlers, current);
    handlers.configure(withCurrentGuards(given, name, current), name);
  },
};
