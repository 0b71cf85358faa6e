// What a test needs around `pulumi-baremetal site`.
import { delimiter, dirname, join } from "node:path";
import { debianPackagesFor } from "../../provider/site/programs";
import { installIronic, lockId } from "../../provider/site/python";
import { ensureDebianPackages, ensureMade, ensureUv } from "./install";
import { CACHE } from "./paths";
import { afterExit, type Env, run, tempFolder } from "./process";

/** `env`, with what lets `site up` install Ironic from the lab's cache. The real lab's network has no way out. */
export async function withSiteInstaller(env: Env): Promise<Env> {
  await ensureDebianPackages(debianPackagesFor("running", "makingEsp"));
  const [uv, UV_CACHE_DIR] = [await ensureUv(), join(CACHE, "site-wheels")];
  await ensureMade(UV_CACHE_DIR, lockId(), async () => {
    const scratch = tempFolder("wheels");
    await installIronic(uv, join(scratch.path, "venv"), { UV_CACHE_DIR }).finally(scratch.remove);
  });
  return { ...env, PATH: (env.PATH ?? process.env.PATH) + delimiter + dirname(uv), UV_CACHE_DIR, UV_OFFLINE: "true" };
}

const KILL = 'for p in /proc/[0-9]*; do if [ "$p/cwd" -ef "$1" ]; then kill -9 "$(basename "$p")" || true; fi; done';

/** A site outlives its command. This kills the one in `folder` when the result is called, or this process ends. */
export function guardSite(folder: string): () => Promise<void> {
  const callOff = afterExit(KILL, folder);
  return () => run("sh", ["-c", KILL, "sh", folder]).then(callOff);
}
