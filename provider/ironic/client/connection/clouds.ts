import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, ProviderError } from "../../../core/runtime/errors";
import type { Environment } from "../../../core/runtime/session";
import { type Bag, child, isBag, valueAt } from "../../../core/runtime/values";

/** What one file says of a cloud, with `auth` flattened into the rest. */
export interface CloudEntry {
  file: string;
  values: Map<string, string>;
}

const FILE_VARIABLES: Record<string, string> = { clouds: "OS_CLIENT_CONFIG_FILE", secure: "OS_CLIENT_SECURE_FILE" };

function folders(env: Environment): string[] {
  const usual = join(env.HOME || homedir(), ".config");
  return [
    ...new Set([
      process.cwd(),
      ...[env.XDG_CONFIG_HOME || usual, usual, "/etc"].map((base) => join(base, "openstack")),
    ]),
  ];
}

/** As in the OpenStack clients, the first file of each kind is the only one read. */
function findFile(kind: string, env: Environment): string | undefined {
  const variable = FILE_VARIABLES[kind];
  const named = variable && env[variable];
  if (named && !existsSync(named)) throw new ProviderError(`${variable} names ${named}, which does not exist.`);
  if (named) return resolve(named);
  return folders(env)
    .flatMap((folder) => ["yaml", "yml", "json"].map((extension) => join(folder, `${kind}.${extension}`)))
    .find((path) => existsSync(path));
}

async function parseFile(file: string): Promise<unknown> {
  const { LineCounter, parseDocument, visit } = await import("yaml");
  let source: string;
  try {
    source = readFileSync(file, "utf8");
  } catch (error) {
    throw new ProviderError(`Cannot read ${file}: ${messageOf(error)}`);
  }
  const lineCounter = new LineCounter();
  // The failsafe schema keeps a password such as 0123 as it was typed.
  const document = parseDocument(source, { schema: "failsafe", merge: true, uniqueKeys: false, lineCounter });
  // The parser's own messages quote the file, passwords included.
  const invalid = (offset = 0) =>
    new ProviderError(`${file}:${lineCounter.linePos(offset).line}: this is not valid YAML; a value may need quotes.`);
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) throw invalid(problem.pos[0]);
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document)) throw invalid(alias.range?.[0]);
    },
    Scalar(role, scalar) {
      if (role === "value" && scalar.type === "PLAIN" && /^(~|null)$/.test(String(scalar.value))) scalar.value = "";
    },
  });
  return document.toJS({ maxAliasCount: 10_000 });
}

async function load(kind: string, env: Environment): Promise<{ file: string; content: unknown }[]> {
  const file = findFile(kind, env);
  return file ? [{ file, content: await parseFile(file) }] : [];
}

function flatten(file: string, cloud: unknown): CloudEntry[] {
  if (!isBag(cloud)) return [];
  const [region] = Array.isArray(cloud.regions) ? cloud.regions : [];
  const all: Bag = { region_name: child(region, "name") ?? region, ...cloud, ...(isBag(cloud.auth) && cloud.auth) };
  const values = new Map<string, string>();
  for (const [key, value] of Object.entries(all)) {
    if (typeof value === "string" && value !== "") values.set(key.replaceAll("-", "_"), value);
  }
  return [{ file, values }];
}

/** The entries for a cloud, strongest first: secure.yaml, clouds.yaml, then its profile in clouds-public.yaml. */
export async function readCloud(name: string, namedBy: string, env: Environment): Promise<CloudEntry[]> {
  const files = [...(await load("secure", env)), ...(await load("clouds", env))];
  const entries = files.flatMap(({ file, content }) => flatten(file, valueAt(content, ["clouds", name])));
  if (entries.length === 0) {
    const last = files.at(-1);
    const known = Object.keys(child(last?.content, "clouds") ?? {}).join(", ") || "no clouds";
    const why = last ? `${last.file} has only: ${known}` : `there is no clouds.yaml in ${folders(env).join(", ")}`;
    throw new ProviderError(`${namedBy} names the cloud "${name}", but ${why}.`);
  }
  const profile = entries.map(({ values }) => values.get("profile") ?? values.get("cloud")).find(Boolean);
  if (!profile) return entries;
  const published = await load("clouds-public", env);
  return [
    ...entries,
    ...published.flatMap(({ file, content }) => flatten(file, valueAt(content, ["public-clouds", profile]))),
  ];
}
