import { execFileSync } from "node:child_process";
import { catalog } from "../../provider/catalog";
import { packageSchema, splitToken } from "../../provider/core/resource/package-schema";
import { moduleReference, providerReference } from "./reference";
import { dynamicModuleSource, moduleSource, providerSource } from "./sdk";

/** The folders that hold generated files. Each such file says so in its first line. */
export const GENERATED_FOLDERS = ["sdk/generated", "docs/reference"];

/** Formats a file, and sorts its imports, as the linter wants. */
function tidied(path: string, source: string): string {
  const biome = require.resolve("@biomejs/biome/bin/biome");
  const args = [biome, "check", "--write", "--linter-enabled=false", `--stdin-file-path=${path}`];
  return execFileSync(process.execPath, args, { input: source, encoding: "utf8" });
}

/** The content of every generated file, by its path in the repository. */
export function generatedFiles(): Record<string, string> {
  const files: Record<string, string> = {
    "schema.json": `${JSON.stringify(packageSchema(catalog), null, 2)}\n`,
    "sdk/generated/provider.ts": providerSource(catalog),
    "docs/reference/provider.md": providerReference(catalog),
  };
  for (const module of new Set(catalog.resources.map(({ token }) => splitToken(token).module))) {
    const inModule = ({ token }: { token: string }) => splitToken(token).module === module;
    const members = { resources: catalog.resources.filter(inModule), functions: catalog.functions.filter(inModule) };
    files[`sdk/generated/${module}.ts`] = moduleSource(members);
    files[`sdk/generated/dynamic/${module}.ts`] = dynamicModuleSource(module, members);
    files[`docs/reference/${module}.md`] = moduleReference(module, members);
  }
  return Object.fromEntries(
    Object.entries(files).map(([path, text]) => [path, path.endsWith(".ts") ? tidied(path, text) : text]),
  );
}
