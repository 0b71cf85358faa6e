// Builds dist/ when a source is newer than the last build.
// `--clean` always builds, and removes what earlier builds left. `--no-types` leaves out the slow part.
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { licenceNotices } from "./licences.mjs";

const root = fileURLToPath(new URL("../..", import.meta.url));
process.chdir(root);
const dependencies = Object.keys(createRequire(import.meta.url)("../../package.json").dependencies);
const STAMP = "dist/.built";
const SDK = ["sdk/index.ts", "sdk/dynamic.ts", "sdk/inventory.ts", "sdk/automation.ts"];

// Each of these packages installs over 7 MB of builds for every platform. The one build that is used ships instead.
const VENDORED = { xlsx: "@e965/xlsx/dist/xlsx.mini.min", jschardet: "jschardet" };
const fromVendor = {
  name: "vendor",
  setup({ onResolve }) {
    for (const [name, path] of Object.entries(VENDORED))
      onResolve({ filter: new RegExp(`^${path}$`) }, () => ({ path: `../vendor/${name}.js`, external: true }));
  },
};

// Makes the SDK load the program's own @pulumi/pulumi. npm installs a clone's path as a link, from which Node would
// find the clone's copy, and sdk/engine-link.ts would have to refuse every inline program of the Automation API.
const programsPulumi = {
  name: "programs-pulumi",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^@pulumi\/pulumi(\/|$)/ }, ({ path }) => ({ path, namespace: "program" }));
    onLoad({ filter: /./, namespace: "program" }, ({ path }) => ({
      contents: `const paths = [require("node:path").dirname(process.argv[1] ?? "."), process.cwd(), __dirname];
        module.exports = require(require.resolve("${path}", { paths }));`,
    }));
  },
};

const BUNDLES = [
  // What every start needs is bundled, as loading its many files would double the plugin's start-up.
  {
    entryPoints: { plugin: "provider/hosts/plugin/main.ts", cli: "provider/cli/main.ts" },
    outdir: "dist/provider",
    format: "esm",
    splitting: true,
    outExtension: { ".js": ".mjs" },
    external: dependencies.filter((name) => !["zod", "p-retry", "p-limit", "@xmldom/xmldom"].includes(name)),
    plugins: [fromVendor],
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
  },
  // Pulumi loads this one with `require`, which p-retry does not serve on every Node.
  {
    entryPoints: { dynamic: "provider/hosts/dynamic/host.ts" },
    outdir: "dist/provider",
    format: "cjs",
    external: ["@pulumi/pulumi", ...dependencies.filter((name) => name !== "p-retry")],
  },
  {
    entryPoints: SDK,
    outdir: "dist/sdk",
    format: "cjs",
    packages: "external",
    plugins: [fromVendor, programsPulumi],
  },
  { entryPoints: VENDORED, outdir: "dist/vendor", format: "cjs" },
];

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const within = (folder) => readdirSync(folder, { recursive: true }).map((path) => join(folder, path));
const isStale = () =>
  ["package.json", "package-lock.json", ...["provider", "sdk", "tools/build"].flatMap(within)].some(
    (path) => modified(path) > modified(STAMP),
  );

/** Renamed into place, so that a plugin that is starting never reads half a file. */
function write(path, contents) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents);
  renameSync(`${path}.${process.pid}`, path);
}

const clean = process.argv.includes("--clean");
if (clean || isStale()) {
  const started = new Date();
  const common = { absWorkingDir: root, bundle: true, platform: "node", target: "node20.19" };
  const built = await Promise.all(BUNDLES.map((own) => build({ ...common, ...own, metafile: true, write: false })));
  const files = new Map(built.flatMap(({ outputFiles }) => outputFiles.map(({ path, contents }) => [path, contents])));
  const bundled = built.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  files.set(resolve("dist/THIRD-PARTY-LICENSES.txt"), licenceNotices(bundled));
  // Entry points come last, so that the chunks they load are there.
  for (const [path, contents] of [...files].reverse()) write(path, contents);

  if (!process.argv.includes("--no-types")) {
    const { declarations } = await import("./declarations.mjs");
    const types = declarations(SDK);
    for (const [path, text] of types) write(path, text);
    const isLeftOver = (path) => statSync(path).isFile() && !files.has(resolve(path)) && !types.has(resolve(path));
    if (clean) for (const path of within("dist").filter(isLeftOver)) rmSync(path);
    writeFileSync(STAMP, "");
    utimesSync(STAMP, started, started);
  }
}
