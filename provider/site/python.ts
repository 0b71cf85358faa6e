// The Python environment that holds Ironic. Each package is pinned, with its hashes, in python/requirements.txt.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../core/runtime/session";
import { moveInto, remove, shortDigest } from "./files";
import { type Progress, requireSpace, type SiteFolder } from "./folder";
import { onPath, run } from "./programs";

/** The versions that the pinned Ironic supports. */
const PYTHONS = ">=3.11,<3.14";
/** The environment, and uv's cache while it installs. */
const INSTALL_BYTES = 700 * 2 ** 20;

/** The path of a file of provider/site/python, which the package ships as it is. */
export const shipped = (name: string) => require.resolve(`#site/${name}`);

/** Names an environment, and changes with any pin. */
export const lockId = () => shortDigest(readFileSync(shipped("requirements.txt"), "utf8"));

/** Installs uv into a virtual environment of its own. */
async function installUv(venv: string, env: Environment): Promise<string> {
  await run("python3", ["-m", "venv", venv], { env });
  const flags = ["--quiet", "--no-cache-dir", "--require-hashes"];
  await run(join(venv, "bin/python"), ["-m", "pip", "install", ...flags, "-r", shipped("uv.txt")], { env });
  return join(venv, "bin/uv");
}

/** Makes an environment that may be moved afterwards. Nothing is compiled, so no unpinned build tool runs. */
export async function installIronic(uv: string, venv: string, env: Environment = {}): Promise<void> {
  await run(uv, ["venv", "--quiet", "--no-project", "--relocatable", "--python", PYTHONS, venv], { env, cwd: "/" });
  const flags = ["--quiet", "--require-hashes", "--no-build", "--link-mode=copy", "--python", join(venv, "bin/python")];
  await run(uv, ["pip", "sync", ...flags, shipped("requirements.txt")], { env, cwd: "/" });
}

export const binOf = (site: SiteFolder, id: string) => site.path("python", id, "bin");

/** `undefined` if the environment is missing, or an upgrade of the host's Python has broken it. */
export async function installedIronic(site: SiteFolder): Promise<string | undefined> {
  const script = "from importlib.metadata import version; print(version('ironic'), end='')";
  return run(join(binOf(site, lockId()), "python"), ["-IB", "-c", script]).catch(() => undefined);
}

/** Returns Ironic's version. */
export async function installIntoSite(site: SiteFolder, progress: Progress): Promise<string> {
  requireSpace(site.root, "installing Ironic", INSTALL_BYTES);
  progress("Installing Ironic and its Python packages");
  const stage = site.stage();
  const env = {
    TMPDIR: stage,
    UV_CACHE_DIR: process.env.UV_CACHE_DIR || join(stage, "cache"),
    // uv downloads a Python if the host has none that fits.
    UV_PYTHON_INSTALL_DIR: site.path("interpreter"),
  };
  const [venv, target] = [join(stage, "venv"), site.path("python", lockId())];
  await installIronic(onPath("uv") ?? (await installUv(join(stage, "uv"), env)), venv, env);
  // uv ignores the umask for some files.
  await run("chmod", ["-R", "go=", venv]);
  await run("sync", ["--file-system", venv]);
  remove(target);
  moveInto(venv, target);
  return (await installedIronic(site)) ?? "";
}
