// npm run demo [-- --real]: an example from first `up` to `destroy`, against a lab of its own.
import { parseArgs } from "node:util";
import { fakeDemo } from "./fake";
import { realDemo } from "./real";
import { cleanups } from "./terminal";

let ending = false;

async function demo() {
  const { values } = parseArgs({ options: { real: { type: "boolean" } } });
  await (values.real ? realDemo() : fakeDemo());
}

/** Whatever is still starting or running when this process exits is ended by `afterExit`. */
async function end(code: number, reason?: string) {
  if (ending) return;
  ending = true;
  if (reason) console.error(`\n${reason}`);
  await Promise.allSettled(cleanups.map(async (cleanup) => cleanup()));
  process.exit(code);
}

process.on("SIGINT", () => end(130, "Interrupted. Stopping the lab."));
process.on("SIGTERM", () => end(143, "Stopping the lab."));
demo().then(
  () => end(0),
  (error) => end(1, error.message),
);
