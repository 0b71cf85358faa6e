// Finds Ironic in Keystone's service catalogue, by the rules of openstacksdk.
import { z } from "zod";
import { ProviderError } from "../../../core/runtime/errors";
import type { Settings } from "./settings";

const endpoint = z.object({ interface: z.string(), url: z.string(), region_id: z.string().nullish() });
export const catalogue = z.array(
  z.object({ type: z.string(), name: z.string().nullish(), endpoints: z.array(endpoint) }),
);
export type Catalogue = z.output<typeof catalogue>;

type Entry = z.output<typeof endpoint> & { name?: string | null };

const ALIASES = ["baremetal", "bare-metal"];

const serviceType = (settings: Settings) => settings.value("service_type") ?? "baremetal";
const interfaces = (settings: Settings) =>
  (settings.value("interface") ?? "public").split(",").map((one) => one.trim().replace(/URL$/, ""));

/** Every endpoint of an Ironic, as one list for each name of the service's type. */
export function ironicsIn(services: Catalogue = [], settings: Settings): Entry[][] {
  const wanted = serviceType(settings);
  return (wanted === "baremetal" ? ALIASES : [wanted]).map((alias) =>
    services
      .filter(({ type }) => type === alias)
      .flatMap(({ name, endpoints }) => endpoints.map((entry) => ({ ...entry, name }))),
  );
}

/** The endpoints that the settings select, on the first of their interfaces that has any. */
export function selectedIn(services: Catalogue | undefined, settings: Settings): Entry[] {
  const [region, name] = [settings.value("region_name"), settings.value("service_name")];
  const fits = (entry: Entry) =>
    (!region || entry.region_id === region) && (!name || !entry.name || entry.name === name);
  const choices = ironicsIn(services, settings).flatMap((entries) =>
    interfaces(settings).map((wanted) => entries.filter((entry) => entry.interface === wanted && fits(entry))),
  );
  return choices.find((entries) => entries.length > 0) ?? [];
}

/** The URL of the Ironic that the settings select. `keystone` is Keystone's address, for messages. */
export function locateIn(services: Catalogue | undefined, settings: Settings, keystone: string): string {
  const selected = selectedIn(services, settings);
  const [first] = selected;
  if (first && selected.every((entry) => entry.region_id === first.region_id)) return first.url;

  const subject = `The catalogue of Keystone at ${keystone}`;
  const [region, name] = [settings.value("region_name"), settings.value("service_name")];
  const list = (entries: Entry[]) =>
    entries.map((entry) => `${entry.interface} in ${entry.region_id}${name ? ` named ${entry.name}` : ""}`).join(", ");
  const set = (...keys: string[]) => `Set ${keys.map((key) => settings.howToSet(key)).join(", or ")}.`;
  if (first)
    throw new ProviderError(`${subject} has Ironic in several regions (${list(selected)}). ${set("region_name")}`);

  const all = ironicsIn(services, settings).flat();
  const selectors = ["interface", "region_name", ...(name ? ["service_name"] : [])];
  let remedy = all.length > 0 ? `It has: ${list(all)}. ${set(...selectors)}` : set("baremetal_endpoint_override");
  if (!services) remedy = `The login names no project. ${set("project_name", "system_scope")}`;
  const sought = `${interfaces(settings).join(" or ")} "${serviceType(settings)}" endpoint`;
  throw new ProviderError(
    `${subject} has no ${sought}${name ? ` named ${name}` : ""}${region ? ` in ${region}` : ""}. ${remedy}`,
  );
}
