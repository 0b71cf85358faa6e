import type { Mark } from "../../../core/resource/mark";
import { ConflictError, ProviderError } from "../../../core/runtime/errors";
import { parseFragment } from "../../client/extra-xml";
import { autostartGoal } from "../../client/fields";
import { NOTHING_APPLIED } from "../../client/fragment/applied";
import { auditFragments } from "../../client/fragment/audit";
import type { WriteHost } from "../../client/host";
import { writeMetadata } from "../../client/metadata";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import type { Xml } from "../../client/xml";
import { notedOr } from "../migrations";
import { readNetwork } from "./definition";
import { draft, type NetworkChange } from "./draft";
import { applyEntries } from "./entries";
import { guestsOn } from "./guests";
import { awaitingRestart, editingNetwork, type FoundNetwork, loadNetwork, networkNamed } from "./load";
import { ipv6Warnings, type NetworkStep, purposeOf, stopping, waitsForRestart } from "./plan";

const VALIDATE = 1;

/** It reads the network again first, since its domains write to the same definition. */
export async function applyNetwork(
  host: WriteHost,
  change: NetworkChange,
  steps: NetworkStep[],
): Promise<FoundNetwork> {
  const { operation } = host;
  const { inputs, written, mark } = change;
  const ref = change.found ?? { name: inputs.name, uuid: mark.claim };
  async function reload(): Promise<FoundNetwork> {
    const found = await loadNetwork(host, ref);
    if (!found)
      throw new ProviderError(
        `The network ${inputs.name} was deleted while it was being changed. Run \`pulumi up --refresh\`.`,
      );
    change.saw(found);
    return found;
  }
  const before = change.found ? await reload() : await loadNetwork(host, ref);
  if (before) change.saw(before);
  const found = await define(host, change, before, reload);

  const autostart = autostartGoal(change, true);
  if (autostart !== undefined && autostart !== found.autostart)
    await host.call("networkSetAutostart", found, autostart);

  const reasons = awaitingRestart(found.xml, found.live);
  const restart = reasons.length > 0 && steps.some((step) => step.do === "restart");
  if (restart) {
    const guests = await guestsOn(host, found);
    await stopNetwork(host, found, "restart");
    operation.warn(`restarting network ${found.name} ${purposeOf(reasons, guests)}`);
  } else if (reasons.length > 0) operation.warn(waitsForRestart(found.name, reasons, await guestsOn(host, found)));
  for (const warning of ipv6Warnings(inputs, readNetwork(found.xml))) operation.warn(warning);

  const listedBefore = [...(written.dhcpHosts ?? []), ...(written.dnsHosts ?? [])].map(({ ip }) => ip);
  // Another run may have been given the same bridge at the same moment, which only a second definition finds out.
  if (!found.live && hasAutomaticBridge(change)) await store(host, change, found.xml);
  if (restart || !found.live) await host.call("networkStart", found);
  else await applyEntries(host, found, listedBefore);
  return finishCreating(host, await reload());
}

export async function stopNetwork(host: WriteHost, found: FoundNetwork, action: "restart" | "stop"): Promise<void> {
  const assess = async () => stopping(found, action, [], await guestsOn(host, found));
  await host.harm({ name: "networkDestroy", args: [found], assess }).catch(ignore(CODE.invalidOperation));
}

/** Once the network is about to be in state, no destroy may take it for what a killed run left. */
export async function finishCreating(host: WriteHost, found: FoundNetwork): Promise<FoundNetwork> {
  if (!found.notes.creating) return found;
  const { extra, fragment } = found.notes;
  writeMetadata(found.xml, found.mark, { extra, fragment });
  await host.call("networkDefine", String(found.xml));
  return { ...found, notes: { extra, fragment } };
}

/** Whether libvirt chose the network's bridge, and nothing uses that name yet. */
const hasAutomaticBridge = ({ inputs: { bridge, mode, extraXml }, mark, found }: NetworkChange) =>
  mark.origin === "created" &&
  !found?.live &&
  mode !== "bridge" &&
  !bridge &&
  !(extraXml && parseFragment("network", extraXml).get("bridge@name"));

/** libvirt picks a free bridge name before it records the network, so definitions that overlap can get the same one. */
function store(host: WriteHost, change: NetworkChange, xml: Xml): Promise<unknown> {
  const send = () => host.call("networkDefine", String(xml));
  return host.inTurn("alone", "bridge names", () =>
    send().catch((error) => {
      if (!hasCode(error) || !/bridge name .* already in use/.test(error.reason) || !hasAutomaticBridge(change))
        throw error;
      xml.find("bridge")?.set({ name: undefined });
      return send();
    }),
  );
}

async function define(
  host: WriteHost,
  change: NetworkChange,
  before: FoundNetwork | undefined,
  reload: () => Promise<FoundNetwork>,
) {
  const { inputs, mark } = change;
  const { xml, notes, fresh } = draft(change, before);
  let found = before;
  if (!found || String(xml) !== String(found.xml)) {
    await store(host, change, xml).catch(async (error) => {
      const taken = !before && hasCode(error) && (await networkNamed(host, inputs.name));
      throw taken ? new ConflictError(`Somebody else has just made a network ${inputs.name}.`) : error;
    });
    found = await reload();
  }
  if (!fresh || !notes.fragment) return found;

  const merged = { input: "extraXml", stored: found.xml, fragment: parseFragment("network", fresh) };
  const validate = () => host.call("networkDefineWith", String(xml), VALIDATE);
  const spellings = await auditFragments([merged], { spellings: [] }, validate).catch(async (error) => {
    const sound = before ?? draft({ ...change, inputs: { ...inputs, extraXml: undefined } }, undefined);
    const fragment = notedOr(sound.notes.fragment, change.written.extraXml) ?? NOTHING_APPLIED;
    writeMetadata(sound.xml, mark, { extra: sound.notes.extra, fragment, creating: notes.creating });
    await host.call("networkDefine", String(sound.xml));
    await reload();
    throw error;
  });
  if (spellings.length === 0) return found;
  writeMetadata(found.xml, mark, {
    extra: notes.extra,
    fragment: { ...notes.fragment, spellings },
    creating: notes.creating,
  });
  await host.call("networkDefine", String(found.xml));
  return reload();
}

export function writeMark(host: WriteHost, found: FoundNetwork, mark: Mark | undefined): Promise<void> {
  return editingNetwork(host, found.name, async () => {
    const current = await loadNetwork(host, found);
    if (!current || JSON.stringify(current.mark) === JSON.stringify(mark)) return;
    // The extraXml that another owner merged is not removed by this stack.
    writeMetadata(
      current.xml,
      mark,
      current.mark?.owner === mark?.owner ? current.notes : { extra: current.notes.extra },
    );
    await host.call("networkDefine", String(current.xml));
  });
}
