// Makes a fresh clone runnable, so that each npm script works on its own. Uses nothing but Node.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const modified = (path) => statSync(root + path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
// Standard output stays clean: `npm run lab -- env` is read by a shell.
const run = (command, ...args) => execFileSync(command, args, { cwd: root, stdio: ["ignore", 2, 2] });

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund");
}
run(process.execPath, "scripts/build.mjs");
