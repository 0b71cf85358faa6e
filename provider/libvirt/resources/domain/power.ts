import { formatDuration } from "../../../core/runtime/duration";
import { ProviderError } from "../../../core/runtime/errors";
import { parseDuration } from "../../../core/schema/units";
import { capabilitiesOf } from "../../client/capabilities";
import type { Host } from "../../client/host";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import { explainStartFailure } from "./denials";
import { type DomainChange, isRunning, type State } from "./found";
import { stateOf } from "./observe";

// A guest that is still booting misses the power button.
const ASK_EVERY_MS = 5000;

/** Whether the domain should run, or `undefined` where that is not this program's business. */
export function wantsRunning({ inputs, kind, mark, unfinished }: DomainChange): boolean | undefined {
  if (inputs.managedByBmc) return kind === "create" ? inputs.running : undefined;
  // The run that failed may have been half way through a restart.
  return inputs.running ?? (mark.origin === "created" || (unfinished && inputs.restartOnChange) ? true : undefined);
}

/** From any state. Another client, or a call of ours whose connection broke, may be changing it meanwhile. */
export async function start(host: Host, domain: Ref, seen: State): Promise<void> {
  for (let state = seen, tries = 0; !isRunning(state); state = await stateOf(host, domain)) {
    if (state === "shutting down") {
      host.operation.progress(`waiting for domain ${domain.name} to finish shutting down`);
      await host.operation.sleep(200);
      continue;
    }
    if (++tries > 3) {
      throw new ProviderError(
        `The domain ${domain.name} does not stay running: it is ${state}. \`virsh domstate --reason\` tells why.`,
      );
    }
    try {
      if (state === "paused") await host.call("domainResume", domain);
      else if (state === "suspended") await host.call("domainWake", domain, 0);
      else if (state === "crashed") await host.call("domainDestroy", domain);
      else await host.call("domainStart", domain);
    } catch (error) {
      if (!hasCode(error)) throw error;
      if (error.code === CODE.invalidOperation && (await stateOf(host, domain)) !== state) continue;
      throw new ProviderError(
        [error.message, ...explainStartFailure(error.reason, await capabilitiesOf(host))].join("\n"),
      );
    }
  }
}

/** Asks the guest to shut down, and uses force only when its time is up. */
export async function shutDown(host: Host, domain: Ref, seen: State, timeout: string | number = "60s"): Promise<void> {
  const deadline = Date.now() + parseDuration(timeout);
  if (seen === "paused") await host.call("domainResume", domain).catch(ignore());
  if (seen === "suspended") await host.call("domainWake", domain, 0).catch(ignore());
  let asked = 0;
  for (let state = seen; state !== "shut off"; state = await stateOf(host, domain)) {
    if (Date.now() >= deadline || state === "crashed") {
      host.operation.warn(
        `The domain ${domain.name} did not shut down within ${formatDuration(parseDuration(timeout))}, so it is powered off.`,
      );
      return powerOff(host, domain);
    }
    if (Date.now() - asked > ASK_EVERY_MS) {
      asked = Date.now();
      await host.call("domainShutdown", domain).catch(ignore());
    }
    host.operation.progress(`waiting for domain ${domain.name} to shut down`);
    await host.operation.sleep(100);
  }
}

export async function powerOff(host: Host, domain: Ref): Promise<void> {
  await host.call("domainDestroy", domain).catch(ignore(CODE.invalidOperation, CODE.noDomain));
}
