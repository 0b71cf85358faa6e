import { execFileSync } from "node:child_process";
import { catalog } from "../../provider/catalog";
import { packageSchema, splitToken } from "../../provider/core/schema";
import { moduleSource, providerSource } from "./sdk";

function formatted(path: string, source: string): string {
  const biome = require.resolve("@biomejs/biome/bin/biome");
  return execFileSync(process.execPath, [biome, "format", `--stdin-file-path=${path}`], {
    input: source,
    encoding: "utf8",
  });
}

/** The content of every generated file, by its path in the repository. */
export function generatedFiles(): Record<string, string> {
  const sources: Record<string, string> = { "sdk/generated/provider.ts": providerSource(catalog) };
  for (const module of ["ironic", "libvirt"]) {
    const inModule = ({ token }: { token: string }) => splitToken(token).module === module;
    const members = { resources: catalog.resources.filter(inModule), functions: catalog.functions.filter(inModule) };
    sources[`sdk/generated/${module}.ts`] = moduleSource(members);
  }
  return {
    "schema.json": `${JSON.stringify(packageSchema(catalog), null, 2)}\n`,
    ...Object.fromEntries(Object.entries(sources).map(([path, source]) => [path, formatted(path, source)])),
  };
}
