import { connect } from "node:http2";
import { constants } from "node:os";

const PARENT_CHECK_MS = 250;

/** A provider's last argument, after any logging and tracing flags. It has none when somebody starts it by hand. */
export const engineAddress = process.argv.slice(2).findLast((word) => /^\S+:\d+$/.test(word));

/**
 * Ends this process when the CLI ends. Nothing tells a provider that the CLI was killed, and it must not go on changing
 * machines for nobody. `hasCalled` says that the engine has sent a request, so a refused connection means that it is gone.
 */
export function endWithEngine({ hasCalled }: { hasCalled: boolean }): void {
  // A signal's default action would skip the exit handlers, which end running hooks.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && process.exit(1), PARENT_CHECK_MS).unref();
  if (!engineAddress) return;

  // A launcher between the two outlives the CLI. An idle connection to the engine does not.
  let wasThere = hasCalled;
  connect(`http://${engineAddress}`)
    .on("connect", () => {
      wasThere = true;
    })
    .on("error", () => {})
    .on("close", () => wasThere && process.exit(1))
    .unref();
}
