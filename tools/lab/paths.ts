import { homedir } from "node:os";
import { join, resolve } from "node:path";

export const CHECKOUT = resolve(__dirname, "../..");

/** Everything the lab installs. It is outside the checkout, so clones share it and `git clean` spares it. */
export const CACHE = resolve(
  process.env.BAREMETAL_LAB_CACHE ||
    join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pulumi-baremetal-lab"),
);

export const CACHE_BIN = join(CACHE, "bin");

/** Where `npm run lab -- up` records the lab that it leaves running. */
export const RUNNING_LAB = join(CACHE, "running.json");
