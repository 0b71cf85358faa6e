// The orphans of a stack, on every server that one of its providers reaches.
import { messageOf } from "../../core/runtime/errors";
import { parseUrn } from "../../core/runtime/urn";
import { filterValues, hasUnknown } from "../../core/runtime/values";
import { isDefaultProvider, withCurrentGuards } from "../../core/safety/guards";
import { reveal } from "../../core/schema/secrets";
import { isDynamic, tokenOf, withoutCarried } from "../../hosts/dynamic/context";
import { isOurs, providerName } from "../plan/deletes";
import { attemptPreview } from "../plan/preview";
import { isOurProvider, lastRunEnded, MASK, providerUrn, type ResourceState, stackFlag } from "../pulumi";
import { configured } from "../services";
import type { Stack } from "../stack";
import type { Records } from "./evidence";
import { findOrphans, type Orphan, onSite, type Service, type Site } from "./sites";

const SERVICES: Service[] = ["ironic", "libvirt"];
/** Two providers that agree in these see the same orphans. */
const SITE_SETTINGS = {
  ironic: ["owner", "ironicEndpoint", "cloud", "ironicUsername"],
  libvirt: ["owner", "libvirtUri"],
};
const serviceOf = ({ type }: ResourceState) => tokenOf(type).split(":")[1];

export interface Search {
  orphans: Orphan[];
  /** The servers that could not be searched. A killed run was at work on those that are `suspect`. */
  gaps: { message: string; suspect: boolean }[];
}

async function recordsOf(stack: Stack): Promise<Records> {
  const { resources, pendingCreates } = await stack.state();
  const pending = pendingCreates.filter(isOurs).map(({ type, urn, retainOnDelete, protect, inputs }) => ({
    type: tokenOf(type),
    name: parseUrn(urn).name,
    retained: retainOnDelete || protect,
    onDelete: reveal(inputs?.onDelete),
  }));
  return {
    ...(await stack.names()),
    inState: resources.filter(isOurs).map(({ type, id = "", outputs = {}, retainOnDelete }) => ({
      type: tokenOf(type),
      id,
      state: withoutCarried(outputs),
      retained: retainOnDelete,
    })),
    pending,
    lastRunEnded: pending.length > 0 ? await lastRunEnded(stack.name) : undefined,
  };
}

/** A destroy takes the program's own providers out of state, and then only the program knows their servers. */
async function declaredProviders({ name, configFile }: Stack): Promise<ResourceState[]> {
  const flags = [...stackFlag(name), ...(configFile ? [`--config-file=${configFile}`] : [])];
  const { preview } = await attemptPreview({ destroy: false, flags });
  return preview.steps.flatMap(({ urn, newState }) =>
    newState && isOurProvider(newState) && !isDefaultProvider(parseUrn(urn).name) && !hasUnknown(newState.inputs)
      ? [{ ...newState, inputs: filterValues(newState.inputs ?? {}, (value) => value !== MASK) }]
      : [],
  );
}

export async function searchStack(stack: Stack): Promise<Search> {
  const { resources, pendingCreates } = await stack.state();
  const [used, pending] = [[...resources, ...pendingCreates].filter(isOurs), pendingCreates.filter(isOurs)];
  const isOfStack = (one: ResourceState) => isDynamic(one.type) || isDefaultProvider(providerName(one));
  const providers = resources.filter(isOurProvider);
  const lacksProvider = (one: ResourceState) =>
    !isOfStack(one) && !providers.some(({ urn }) => urn === providerUrn(one.provider));
  if (resources.length === 0 || pending.some(lacksProvider)) providers.push(...(await declaredProviders(stack)));

  const search: Search = { orphans: [], gaps: [] };
  for (const name of new Set(pending.filter(lacksProvider).map(providerName))) {
    const message = `A killed run used the Provider "${name}", which neither the state nor a preview of the program has now. Declare that Provider again, so that its server can be searched.`;
    search.gaps.push({ message, suspect: true });
  }
  const [config, records] = [await stack.dynamicConfig(), await recordsOf(stack)];
  const inState = providers.map(({ urn, inputs = {} }) => ({
    config: withCurrentGuards(inputs, parseUrn(urn).name, config),
    provider: parseUrn(urn).name,
    urn: isDefaultProvider(parseUrn(urn).name) ? undefined : urn,
    serves: (one: ResourceState) => providerUrn(one.provider) === urn,
  }));
  // The stack's config comes first, since it is newer than the default provider in state, which may name another server.
  const provider = inState.find(({ urn }) => !urn)?.provider ?? "";
  const sources = [{ config, provider, urn: undefined, serves: isOfStack }, ...inState];

  const searched = new Set<string>();
  for (const { config, provider, urn, serves } of sources) {
    for (const service of SERVICES) {
      const site: Site = { service, config, env: process.env, provider, providerUrn: urn };
      const isHere = (one: ResourceState) => serves(one) && serviceOf(one) === service;
      const key = JSON.stringify([service, ...SITE_SETTINGS[service].map((setting) => reveal(config[setting]))]);
      try {
        if (searched.has(key)) continue;
        if (!used.some(isHere) && !(await onSite(site, true, configured))[service]) continue;
        searched.add(key);
        const isNew = ({ type, id, mark }: Orphan) =>
          !search.orphans.some((one) => one.type === type && one.id === id && one.mark.claim === mark.claim);
        search.orphans.push(...(await findOrphans(site, records)).filter(isNew));
      } catch (error) {
        const message = `Could not search ${service === "ironic" ? "Ironic" : service} for orphans. ${messageOf(error)}`;
        search.gaps.push({ message, suspect: pending.some(isHere) });
      }
    }
  }
  return search;
}
