import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, ProviderError } from "../../../core/runtime/errors";
import type { Environment } from "../../../core/runtime/session";
import { type Bag, child, filterValues, isBag, valueAt } from "../../../core/runtime/values";

/** One key of a cloud. A list is given as its items, with commas between them. */
export interface CloudValue {
  value: string;
  file: string;
}

/** A cloud in one region. Keys are spelt with underscores. */
export interface Cloud {
  top: Map<string, CloudValue>;
  /** The keys under `auth`. */
  auth: Map<string, CloudValue>;
  /** The names in its list of `regions`. */
  regions: string[];
}

/** What one file says of a cloud, a profile or a region. */
interface Layer {
  file: string;
  keys: Bag;
}

const FILE_VARIABLES: Record<string, string> = { clouds: "OS_CLIENT_CONFIG_FILE", secure: "OS_CLIENT_SECURE_FILE" };

function folders(env: Environment): string[] {
  const usual = join(env.HOME || homedir(), ".config");
  return [
    ...new Set([
      process.cwd(),
      ...[env.XDG_CONFIG_HOME || usual, usual, env.XDG_CONFIG_DIRS || "/etc/xdg", "/etc"].map((base) =>
        join(base, "openstack"),
      ),
    ]),
  ];
}

/** As in the OpenStack clients, the first file of each kind is the only one read. */
function findFile(kind: string, env: Environment): string | undefined {
  const variable = FILE_VARIABLES[kind];
  const named = variable && env[variable];
  if (named && !existsSync(named))
    throw new ProviderError(
      `${variable} names ${named}, which does not exist. Correct the path, or unset the variable.`,
    );
  if (named) return resolve(named);
  return folders(env)
    .flatMap((folder) => ["yaml", "yml", "json"].map((extension) => join(folder, `${kind}.${extension}`)))
    .find((path) => existsSync(path));
}

/** What a line that is not valid YAML may show of the cause. */
const CAUSES: [RegExp, string][] = [
  [/^ *\t/, "indent it with spaces, not tabs"],
  [/\u00A0/, "replace its non-breaking spaces with plain ones"],
  [/^\s*(```|\/\/)/, "take this line out"],
];

async function parseFile(file: string): Promise<unknown> {
  const { LineCounter, parseDocument, visit } = await import("yaml");
  let source: string;
  try {
    source = readFileSync(file, "utf8").replace(/\r\n?/g, "\n");
  } catch (error) {
    throw new ProviderError(`Cannot read ${file}: ${messageOf(error)}`);
  }
  const lineCounter = new LineCounter();
  // The failsafe schema keeps a password such as 0123 as it was typed.
  const document = parseDocument(source, { schema: "failsafe", merge: true, uniqueKeys: false, lineCounter });
  // The parser's own messages quote the file, passwords included.
  const invalid = (offset = 0) => {
    const { line } = lineCounter.linePos(offset);
    const [, cause = "a value may need quotes"] =
      CAUSES.find(([sign]) => sign.test(source.split("\n")[line - 1] ?? "")) ?? [];
    return new ProviderError(`${file}:${line}: this is not valid YAML; ${cause}.`);
  };
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) throw invalid(problem.pos[0]);
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document)) throw invalid(alias.range?.[0]);
    },
    Scalar(role, scalar) {
      if (role === "value" && scalar.type === "PLAIN" && /^(~|null|Null|NULL)$/.test(String(scalar.value)))
        scalar.value = "";
    },
  });
  return document.toJS({ maxAliasCount: 10_000 });
}

async function load(kind: string, env: Environment): Promise<{ file: string; content: unknown }[]> {
  const file = findFile(kind, env);
  return file ? [{ file, content: await parseFile(file) }] : [];
}

function layersAt(files: { file: string; content: unknown }[], path: string[]): Layer[] {
  return files.flatMap(({ file, content }) => {
    const keys = valueAt(content, path);
    return isBag(keys) ? [{ file, keys: underscored(keys) }] : [];
  });
}

const underscored = (keys: Bag): Bag =>
  Object.fromEntries(Object.entries(keys).map(([key, value]) => [key.replaceAll("-", "_"), value]));

/** Later layers win, and an empty value takes an earlier one away. */
function merge(layers: Layer[]): Map<string, CloudValue> {
  const merged = new Map<string, CloudValue>();
  for (const { file, keys } of layers) {
    for (const [key, given] of Object.entries(keys)) {
      // To the OpenStack clients, an empty auth_type means no login.
      const value = isBag(given) ? "" : [given].flat().join(",") || (key === "auth_type" ? "none" : "");
      if (value) merged.set(key, { value, file });
      else merged.delete(key);
    }
  }
  return merged;
}

async function profileOf(name: string, layers: Layer[], env: Environment): Promise<Layer[]> {
  const own = merge(layers);
  const profile = own.get("profile") ?? own.get("cloud");
  if (!profile) return [];
  const files = await load("clouds-public", env);
  const found = layersAt(files, ["public-clouds", profile.value]);
  if (found.length > 0) return found;
  const why = files[0] ? `${files[0].file} does not have it` : "there is no clouds-public.yaml";
  throw new ProviderError(
    `The cloud "${name}" in ${profile.file} has the profile "${profile.value}", but ${why}. Profiles that are built into openstacksdk or fetched from a URL are not supported. Put the profile into clouds-public.yaml, or replace it with its keys.`,
  );
}

/** The entries of `regions`, or of a `region_name` that lists several. A cloud's own hide those of its profile. */
function regionsOf(own: Layer[], profile: Layer[]): (Layer & { name: string })[] {
  const [holder] = [own, profile].flatMap((layers) =>
    ["regions", "region_name"].flatMap((key) => layers.findLast(({ keys }) => keys[key]) ?? []),
  );
  if (!holder) return [];
  const { file, keys } = holder;
  const entries = [keys.regions || `${keys.region_name}`.split(",")].flat();
  if (!keys.regions && entries.length === 1) return [];
  return entries.map((entry) => {
    const { name, values = {}, ...others } = isBag(entry) ? entry : { name: entry };
    if (typeof name === "string" && Object.keys(others).length === 0)
      return { name, file, keys: { ...filterValues(underscored(values as Bag), Boolean), region_name: name } };
    throw new ProviderError(
      `An entry of "regions" in ${file} has ${Object.keys(others).join(", ") || "no name"}. Give each a name, and put its other keys under "values".`,
    );
  });
}

/**
 * Reads a cloud as openstacksdk does: its profile, then clouds.yaml, then secure.yaml, then the values of one region.
 * The result gives the cloud in the region of that name, or else in its first region.
 */
export async function readCloud(name: string, namedBy: string, env: Environment): Promise<(region?: string) => Cloud> {
  const files = [...(await load("clouds", env)), ...(await load("secure", env))];
  const own = layersAt(files, ["clouds", name]);
  if (own.length === 0) {
    const [main] = files;
    const known = Object.keys(child(main?.content, "clouds") ?? {}).join(", ");
    const why = main
      ? `${main.file} has ${known ? `only: ${known}` : 'nothing under "clouds"'}`
      : `there is no clouds.yaml in ${folders(env).join(", ")}`;
    throw new ProviderError(
      `${namedBy} names the cloud "${name}", but ${why}. Correct the name, or give the file that has this cloud in OS_CLIENT_CONFIG_FILE.`,
    );
  }
  const profile = await profileOf(name, own, env);
  const regions = regionsOf(own, profile);
  return (wanted) => {
    const region = regions.find(({ name }) => name === wanted) ?? regions[0];
    const layers = [...profile, ...own, ...(region ? [region] : [])];
    const auth = layers.flatMap(({ file, keys }) => layersAt([{ file, content: keys }], ["auth"]));
    return { top: merge(layers), auth: merge(auth), regions: regions.map(({ name }) => name) };
  };
}
