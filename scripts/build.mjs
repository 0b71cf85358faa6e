// Builds dist/ when a source is newer than the last build. `--clean` always builds, from nothing.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const require = createRequire(import.meta.url);
const STAMP = "dist/.built";
const started = new Date();
const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const within = (folder) => readdirSync(folder, { recursive: true }).map((path) => join(folder, path));
const isStale = (...sources) => sources.some((path) => modified(path) > modified(STAMP));
const present = (entries) => Object.fromEntries(Object.entries(entries).filter(([, path]) => existsSync(path)));

async function bundle(options) {
  const { outputFiles } = await build({
    bundle: true,
    platform: "node",
    target: "node20.19",
    external: Object.keys(require("../package.json").dependencies),
    write: false,
    ...options,
  });
  // Renamed into place, so that a plugin that is starting never reads half a file.
  for (const { path, contents } of outputFiles) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.${process.pid}`, contents);
    renameSync(`${path}.${process.pid}`, path);
  }
}

if (process.argv.includes("--clean")) rmSync("dist", { recursive: true, force: true });
if (isStale("package.json", "scripts/build.mjs", ...within("provider"), ...within("sdk"))) {
  // gRPC and Pulumi's protocol are bundled, as loading their many files would double the plugin's start-up.
  await bundle({
    entryPoints: present({ plugin: "provider/plugin/main.ts", cli: "provider/cli/main.ts" }),
    outdir: "dist/provider",
    format: "esm",
    splitting: true,
    outExtension: { ".js": ".mjs" },
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
  });
  await bundle({
    entryPoints: present({ index: "sdk/index.ts", dynamic: "sdk/dynamic.ts", inventory: "sdk/inventory.ts" }),
    outdir: "dist/sdk",
    format: "cjs",
    packages: "external",
  });
  if (!process.argv.includes("--no-types")) {
    execFileSync(process.execPath, [require.resolve("typescript/bin/tsc"), "-p", "tsconfig.build.json"], {
      stdio: ["ignore", 2, 2],
    });
    writeFileSync(STAMP, "");
    utimesSync(STAMP, started, started);
  }
}
