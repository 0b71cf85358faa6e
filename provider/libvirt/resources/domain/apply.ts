import { LookAgain, ProviderError, Refusal } from "../../../core/runtime/errors";
import { capabilitiesOf } from "../../client/capabilities";
import { holdsFragment } from "../../client/extra-xml";
import { autostartGoal } from "../../client/fields";
import type { Host } from "../../client/host";
import { hasCode } from "../../client/rpc/errors";
import { setReservation } from "../network/entries";
import { waitForAddresses } from "./addresses";
import { draft, skeleton } from "./draft";
import { type DomainChange, type FoundDomain, isRunning } from "./found";
import { applyLive, differences, pendingChanges } from "./live";
import { loadDomain, lookUpDomain } from "./observe";
import { shutDown, start, wantsRunning } from "./power";
import { resolve, unresolved } from "./resolve";
import { memoryOf, readSettings } from "./settings";

const mayRestart = ({ inputs, kind }: DomainChange) => inputs.restartOnChange === true && kind !== "adopt";

export async function planDomain(host: Host, change: DomainChange): Promise<string[]> {
  const { found, inputs } = change;
  if (!found) {
    const { guests, arch: native } = await capabilitiesOf(host);
    const { arch = native, type } = inputs;
    const guest = guests.find((one) => one.arch === arch);
    if (!guest) {
      throw new Refusal(
        `The libvirt host has no QEMU for ${arch}; it can run ${guests.map((one) => one.arch).join(", ") || "nothing"}.`,
      );
    }
    if (type === "kvm" && !guest.types.includes(type)) {
      throw new Refusal(`The libvirt host has no KVM for ${arch}. Leave \`type\` unset to fall back to emulation.`);
    }
    return [];
  }

  const { name, live } = found;
  if (live && !found.mark && !(await host.call("domainPersistent", found))) {
    throw new Refusal(
      `The domain ${name} is transient, so it has no definition to manage. Give it one with \`virsh define\`.`,
    );
  }
  const { arch, firmware } = readSettings(found);
  if (inputs.arch && inputs.arch !== arch) {
    throw new Refusal(`The domain ${name} is ${arch}, and that cannot change. Declare another domain.`);
  }
  if (inputs.name !== name && (live || (firmware === "uefi" && !found.xml.get("os/nvram")))) {
    const why = live ? "while it runs. Set running: false first" : "without losing its UEFI variables";
    throw new Refusal(
      `The domain ${name} cannot be renamed to ${inputs.name} ${why}. To keep its name, set name: ${JSON.stringify(name)}.`,
    );
  }
  const running = wantsRunning(change);
  if (running && !isRunning(found.state)) return [`will ${live ? "resume" : "start"} domain ${name}`];
  if (!live) return [];
  if (running === false) return [`will shut down domain ${name}`];

  const { cold, hot } = differences(draft(found, change, unresolved), live, inputs.managedByBmc);
  if (!mayRestart(change)) return cold.length > 0 ? [waitsForRestart(name, cold)] : [];
  if (cold.length > 0) return [`will reboot domain ${name} for its new ${cold.join(", ")}`];
  const unsure = [...hot, ...change.unknown];
  return unsure.length > 0 ? [`will reboot domain ${name} unless its ${unsure.join(", ")} can be changed live`] : [];
}

const waitsForRestart = (name: string, what: string[]) =>
  `domain ${name} needs a restart for its new ${what.join(", ")}; restart it when it suits, or set restartOnChange`;

/** Defines, then reserves addresses, then sets power, then waits. Every step looks first, so any may be repeated. */
export async function convergeDomain(host: Host, change: DomainChange, again: boolean): Promise<FoundDomain> {
  const { inputs, mark } = change;
  const { operation } = host;
  // The claim serves as a new domain's UUID, so that a definition sent twice is one domain.
  const ref = { name: inputs.name, uuid: change.found?.uuid ?? mark.claim };
  const reload = async () => {
    const found = await loadDomain(host, ref);
    if (!found) throw new ProviderError(`The domain ${inputs.name} was deleted while it was being changed.`);
    change.saw(found);
    return found;
  };
  let seen = again ? await (change.found ? reload() : loadDomain(host, ref)) : change.found;
  if (seen) change.saw(seen);
  if (seen && seen.name !== inputs.name) {
    await host.call("domainRename", seen, inputs.name, 0);
    seen = await reload();
  }

  const base = seen ?? skeleton(inputs, ref.uuid, await capabilitiesOf(host));
  const wanted = draft(base, change, await resolve(host, inputs, seen));
  for (const { network, mac } of wanted.released) await setReservation(host, network, mac, undefined);
  if (String(wanted.xml) !== String(seen?.xml)) {
    await host.call("domainDefine", String(wanted.xml), 0).catch(async (error) => {
      const taken = !seen && hasCode(error) && (await lookUpDomain(host, inputs.name));
      throw taken ? new LookAgain(`Somebody else has just made a domain ${inputs.name}.`) : error;
    });
    if (!seen && !inputs.type && wanted.xml.get("@type") === "qemu") {
      operation.warn(
        `The host has no usable KVM for this guest, so ${inputs.name} runs under slow software emulation. Set type: "qemu" to accept that.`,
      );
    }
    seen = undefined;
  }
  let found = seen ?? (await reload());
  if (inputs.extraXml && !holdsFragment(found.xml, inputs.extraXml)) {
    operation.warn(
      `libvirt did not keep all of extraXml as written, so it will show as a difference. Compare it with \`virsh dumpxml --inactive\`.`,
    );
  }

  let stale = false;
  for (const { network, mac, ...reservation } of wanted.reservations) {
    await setReservation(host, network, mac, reservation);
    stale = true;
  }
  const autostart = autostartGoal(change, false);
  if (autostart !== undefined && autostart !== found.autostart) {
    await host.call("domainSetAutostart", found, autostart);
    stale = true;
  }
  if ((await setPower(host, change, found, reload)) || stale) found = await reload();

  const awaited = wanted.macs.filter((_, index) => inputs.interfaces?.[index]?.waitForIp);
  if (awaited.length === 0 || !isRunning(found.state)) return found;
  await waitForAddresses(host, found, awaited);
  return reload();
}

/** Returns whether it changed anything that `found` says. */
async function setPower(host: Host, change: DomainChange, found: FoundDomain, reload: () => Promise<FoundDomain>) {
  const { inputs, written } = change;
  const running = wantsRunning(change);
  if (running === false) {
    if (found.live) await shutDown(host, found, found.state, inputs.shutdownTimeout);
    return found.live !== undefined;
  }
  if (running) await start(host, found, found.state);
  if (!found.live) return running;

  const leftToBmc = inputs.managedByBmc === true;
  const before = change.found && memoryOf(change.found.xml)[0];
  const resized = before !== memoryOf(found.xml)[0] || (change.kind === "update" && written.memory !== inputs.memory);
  const reasons = await applyLive(host, found, leftToBmc, resized);
  const applied = await reload();
  const pending = pendingChanges(applied, leftToBmc);
  if (pending.length === 0) return true;
  if (mayRestart(change)) {
    host.operation.info(`rebooting domain ${found.name} for its new ${pending.join(", ")}`);
    // If the connection breaks in between, the next try must start it, whatever `running` says.
    change.unfinished = true;
    await shutDown(host, applied, applied.state, inputs.shutdownTimeout);
    await start(host, applied, "shut off");
  } else host.operation.warn([waitsForRestart(found.name, pending), ...reasons].join("\n"));
  return true;
}
