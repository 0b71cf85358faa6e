// Makes a fresh clone runnable, so that each npm script works on its own. Uses nothing but Node.
// Its arguments go to main.mjs.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const read = (path) => (existsSync(root + path) ? JSON.parse(readFileSync(root + path, "utf8")) : {});
// Standard output stays clean: `npm run lab -- env` is read by a shell.
const run = (command, ...args) => execFileSync(command, args, { cwd: root, stdio: ["ignore", 2, 2] });

const installed = read("node_modules/.package-lock.json").packages ?? {};
const lacks = ([path, { version, optional }]) => path !== "" && !optional && installed[path]?.version !== version;

if (Object.entries(read("package-lock.json").packages).some(lacks)) {
  // As `prepare`, this inherits the flags of whichever npm command is installing or packing the package.
  const own = ["--include=dev", "--no-global", "--no-dry-run", "--package-lock"];
  run("npm", "ci", ...own, "--ignore-scripts", "--no-audit", "--no-fund");
}
run(process.execPath, "tools/build/main.mjs", ...process.argv.slice(2));
