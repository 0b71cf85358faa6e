import { formatDuration } from "../../../core/runtime/duration";
import { ConflictError, ProviderError } from "../../../core/runtime/errors";
import { permit } from "../../../core/safety/permit";
import { parseDuration } from "../../../core/schema/units";
import { capabilitiesOf } from "../../client/capabilities";
import type { HarmfulCall, Host, WriteHost } from "../../client/host";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import { explainStartFailure } from "./denials";
import { resettingNvram, type Stop, stopping } from "./effects";
import { isRunning, type State } from "./found";
import { stateOf } from "./load";

// A guest that is still booting misses the power button.
const ASK_EVERY_MS = 5000;
const START = { paused: 1, resetNvram: 32 };

/** Starts or resumes the guest. Another client, or a call of ours whose connection broke, may change its state meanwhile. */
export async function start(host: WriteHost, domain: Ref, seen: State): Promise<void> {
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
      else if (state === "crashed") await powerOff(host, domain, "reboot");
      else await host.call("domainStart", domain);
    } catch (error) {
      if (!hasCode(error)) throw error;
      if (error.code === CODE.invalidOperation && (await stateOf(host, domain)) !== state) continue;
      throw new ProviderError(
        [error.message, ...explainStartFailure(error.verbatim, await capabilitiesOf(host))].join("\n"),
      );
    }
  }
}

const stateNow = async (host: Host, domain: Ref) =>
  (await stateOf(host, domain).catch(ignore(CODE.noDomain))) ?? "shut off";

const assessStop = (host: Host, domain: Ref, action: Stop) => async () =>
  (await stateNow(host, domain)) === "shut off" ? undefined : stopping(domain, action);

/** Asks the guest to shut down, and uses force only when its time is up. `first` runs once that is permitted. */
export async function shutDown(
  host: WriteHost,
  domain: Ref,
  action: Stop,
  timeout: string | number = "60s",
  first?: () => Promise<void>,
): Promise<void> {
  const deadline = Date.now() + parseDuration(timeout);
  const seen = await stateNow(host, domain);
  if (seen === "shut off") return;
  const press: HarmfulCall<"domainShutdown"> = {
    name: "domainShutdown",
    args: [domain],
    assess: assessStop(host, domain, action),
  };
  const allowed = await permit(host.operation, press);
  await first?.();
  if (parseDuration(timeout) === 0) return powerOff(host, domain, action);
  if (seen === "paused") await host.call("domainResume", domain).catch(ignore());
  if (seen === "suspended") await host.call("domainWake", domain, 0).catch(ignore());
  let asked = 0;
  for (let state: State | undefined = seen; state !== "shut off"; state = await stateNow(host, domain)) {
    if (state === "crashed") return powerOff(host, domain, action);
    if (Date.now() >= deadline) {
      host.operation.warn(
        `The domain ${domain.name} did not shut down within ${formatDuration(parseDuration(timeout))}, so it is powered off.`,
      );
      return powerOff(host, domain, action);
    }
    if (Date.now() - asked > ASK_EVERY_MS) {
      asked = Date.now();
      await host.send(allowed).catch(ignore());
    }
    host.operation.progress(`waiting for domain ${domain.name} to shut down`);
    // The wait has a limit of its own, which may be longer than the resource's default one.
    host.operation.advanced();
    await host.operation.sleep(100);
  }
}

export async function powerOff(host: WriteHost, domain: Ref, action: Stop): Promise<void> {
  const assess = assessStop(host, domain, action);
  await host
    .harm({ name: "domainDestroy", args: [domain], assess })
    .catch(ignore(CODE.invalidOperation, CODE.noDomain));
}

/** libvirt copies the variables from their template only at a start. Started paused, the guest runs no instruction. */
export async function resetNvram(host: WriteHost, domain: Ref): Promise<void> {
  const whileIn = (state: State) => async () => {
    if ((await stateOf(host, domain)) === state) return resettingNvram(domain);
    throw new ConflictError(`The domain ${domain.name} was started before its UEFI variables could be reset.`);
  };
  await host.harm({
    name: "domainStartWith",
    args: [domain, START.paused | START.resetNvram],
    assess: whileIn("shut off"),
  });
  await host.harm({ name: "domainDestroy", args: [domain], assess: whileIn("paused") });
}
