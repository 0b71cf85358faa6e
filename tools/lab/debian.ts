import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureDebianPackages, ensureMade } from "./install";
import { CACHE } from "./paths";

const PROGRAMS = { ironic: "singleprocess", "ironic-dbsync": "dbsync" };

/**
 * Debian's Ironic, as the `bin` option of `startIronic`. The package with its commands would also set up users and a
 * service on this machine, so only the library is installed.
 */
export async function ensureDebianIronic(): Promise<string> {
  await ensureDebianPackages(["python3-ironic", "ipmitool"]);
  const bin = join(CACHE, "debian-ironic");
  return ensureMade(bin, "1", async () => {
    mkdirSync(bin, { recursive: true });
    for (const [name, module] of Object.entries(PROGRAMS)) {
      writeFileSync(join(bin, name), `#!/usr/bin/python3\nfrom ironic.cmd.${module} import main\nmain()\n`, {
        mode: 0o755,
      });
    }
  });
}
