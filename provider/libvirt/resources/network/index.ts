import { z } from "zod";
import type { Change } from "../../../core/resource/contract";
import { defineLegacyResource } from "../../../core/resource/legacy";
import { LookAgain, ProviderError, Refusal } from "../../../core/runtime/errors";
import { required } from "../../../core/schema/fields";
import { digestOf, holdsFragment, mergeFragment, withdrawFragment } from "../../client/extra-xml";
import { autostartGoal, origin } from "../../client/fields";
import { type Host, onHost, serverOf } from "../../client/host";
import { writeMetadata } from "../../client/metadata";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import { Xml } from "../../client/xml";
import { allDomains } from "../domain/all";
import { editNetwork, readNetwork, sameRanges } from "./definition";
import { applyEntries } from "./entries";
import { checkNetwork, type NetworkInputs, networkInputs } from "./inputs";
import {
  awaitingRestart,
  editingNetwork,
  type FoundNetwork,
  loadNetwork,
  lookUpNetwork,
  readInEffect,
} from "./networks";

type NetworkChange = Change<NetworkInputs, FoundNetwork>;

export const network = defineLegacyResource(
  {
    token: "baremetal:libvirt:Network",
    noun: "network",
    description: "A libvirt virtual network, kept running. DHCP and DNS entries change without a restart.",
    importId: "name or UUID",
    named: true,
    inputs: networkInputs,
    check: checkNetwork,
    outputs: {
      name: required(z.string(), "The network's name."),
      uuid: required(z.string(), "The network's UUID, which is also its id."),
      active: required(z.boolean(), "Whether the network is running."),
      pendingRestart: required(z.boolean(), "Whether an edit is stored, but waits for the network to restart.", {
        follows: Object.keys(networkInputs),
      }),
      origin,
    },
    timeouts: { create: 5, update: 5, delete: 5 },
  },
  {
    names: ({ name }) => (name ? [`network ${name}`] : []),
    server: serverOf,
    find: ({ name }, operation) => onHost(operation, (host) => load(host, name)),
    lookup: (reference, operation) => onHost(operation, (host) => load(host, reference)),
    get: (uuid, operation) => onHost(operation, (host) => loadNetwork(host, { name: "", uuid })),
    identify: ({ uuid, name, mark }: FoundNetwork) => ({ id: uuid, label: name, mark }),
    describe: ({ name, uuid, xml, live, autostart, mark }, { extraXml }) => ({
      ...readInEffect(xml, live),
      name,
      uuid,
      autostart,
      active: live !== undefined,
      pendingRestart: awaitingRestart(xml, live).length > 0,
      extraXml: extraXml && holdsFragment(xml, extraXml) ? extraXml : undefined,
      origin: mark?.origin,
    }),
    equivalent: ({ dhcpRanges }, state) =>
      dhcpRanges && sameRanges(dhcpRanges, state.dhcpRanges) ? ["dhcpRanges"] : [],
    shortfall: ({ restartOnChange }, state) => [
      ...(state.active === false && state.origin ? (["name"] as const) : []),
      ...(restartOnChange && state.pendingRestart ? (["restartOnChange"] as const) : []),
    ],
    plan: (change, operation) => onHost(operation, (host) => plan(host, change)),
    converge: (change, operation) =>
      onHost(operation, (host) => editingNetwork(host, change.inputs.name, () => converge(host, change))),
    setMark: (found, mark, operation) =>
      onHost(operation, (host) =>
        editingNetwork(host, found.name, async () => {
          const current = await loadNetwork(host, found);
          if (!current || JSON.stringify(current.mark) === JSON.stringify(mark)) return;
          writeMetadata(current.xml, mark, current.notes);
          await host.call("networkDefine", String(current.xml));
        }),
      ),
    remove: (found, _, operation) =>
      onHost(operation, async (host, again) => {
        const current = again ? await loadNetwork(host, found) : found;
        if (current?.live) {
          const guests = await guestsOn(host, current);
          if (guests.length > 0) {
            throw new Refusal(
              `Will not delete network ${found.name}: that would cut off the running ${guests.join(", ")}. Stop or detach them first, or set onDelete: "release".`,
            );
          }
          await host.call("networkDestroy", found).catch(ignore(CODE.invalidOperation));
        }
        if (current) await host.call("networkUndefine", found).catch(ignore(CODE.noNetwork));
      }),
  },
);

const load = async (host: Host, reference: string) => loadNetwork(host, await lookUpNetwork(host, reference));

async function guestsOn(host: Host, { name, live }: FoundNetwork): Promise<string[]> {
  // A bridge of the host's own stays when the network stops.
  if (!live || live.get("forward@mode") === "bridge") return [];
  const isOn = (source: Xml) => source.get("@network") === name || source.get("@bridge") === live.get("bridge@name");
  const guests = (await allDomains(host)).filter(
    ({ live, xml }) => live && xml.all("devices/interface/source").some(isOn),
  );
  return guests.map(({ domain }) => `domain ${domain.name}`);
}

function definitionFor(change: NetworkChange, found: FoundNetwork | undefined): Xml {
  const { inputs, written, mark } = change;
  const { extraXml } = inputs;
  // The claim serves as the UUID, so that a definition sent twice is one network.
  const xml = found?.xml.clone() ?? Xml.of("network").put("name", inputs.name).put("uuid", mark.claim);
  withdrawFragment(xml, written.extraXml, extraXml);
  editNetwork(xml, change);
  // Where a network already holds the fragment when it is adopted, nothing waits for a restart.
  const held = extraXml !== undefined && holdsFragment(xml, extraXml) && (written.extraXml ?? extraXml) === extraXml;
  if (extraXml !== undefined && !held) mergeFragment(xml, extraXml);
  const unchanged = held || (extraXml === undefined && written.extraXml === undefined);
  writeMetadata(xml, mark, { extra: unchanged ? found?.notes.extra : extraXml && digestOf(extraXml) });
  return xml;
}

/** A restart is harmless while no guest runs on a network that the stack made. Otherwise it must be asked for. */
async function restartFor(host: Host, { inputs, kind, mark }: NetworkChange, found: FoundNetwork, xml: Xml) {
  const reasons = awaitingRestart(xml, found.live).join(", ");
  if (!reasons) return undefined;
  const guests = await guestsOn(host, found);
  const allowed = kind !== "adopt" && (inputs.restartOnChange || (guests.length === 0 && mark.origin === "created"));
  const cutOff = guests.length > 0 ? `, which cuts off ${guests.join(", ")}` : "";
  const message = allowed
    ? `will restart network ${found.name} for its new ${reasons}${cutOff}`
    : `network ${found.name} needs a restart for its new ${reasons}${cutOff}; it is not restarted unless restartOnChange is set`;
  return { allowed, message };
}

async function plan(host: Host, change: NetworkChange): Promise<string[]> {
  const { found, inputs, unknown } = change;
  if (unknown.length > 0) return [];
  const xml = definitionFor(change, found);
  const { mode = "", cidrs } = readNetwork(xml);
  if (["nat", "route", "open"].includes(mode) && cidrs.length === 0) {
    throw new Refusal(`The network ${inputs.name} needs \`cidrs\` in mode "${mode}", such as ["10.0.0.0/24"].`);
  }
  if (found && !found.live) return [`will start network ${found.name}`];
  const restart = found && (await restartFor(host, change, found, xml));
  return restart ? [restart.message] : [];
}

async function converge(host: Host, change: NetworkChange): Promise<FoundNetwork> {
  const { inputs, written, mark } = change;
  const gone = new ProviderError(`The network ${inputs.name} was deleted while it was being changed.`);
  const reload = async () => {
    const found = await loadNetwork(host, change.found ?? { name: inputs.name, uuid: mark.claim });
    if (found) change.saw(found);
    return found;
  };
  let found = await reload();
  if (change.found && !found) throw gone;
  const xml = definitionFor(change, found);
  if (String(xml) !== String(found?.xml)) {
    await host.call("networkDefine", String(xml)).catch(async (error) => {
      const taken = !found && hasCode(error) && (await lookUpNetwork(host, inputs.name));
      throw taken ? new LookAgain(`Somebody else has just made a network ${inputs.name}.`) : error;
    });
    found = await reload();
  }
  if (!found) throw gone;

  const autostart = autostartGoal(change, true);
  if (autostart !== undefined && autostart !== found.autostart) {
    await host.call("networkSetAutostart", found, autostart);
  }
  const restart = await restartFor(host, change, found, found.xml);
  if (restart) host.operation.warn(restart.message.replace(/^will restart/, "restarting"));
  if (restart?.allowed) await host.call("networkDestroy", found);
  const listedBefore = [...(written.dhcpHosts ?? []), ...(written.dnsHosts ?? [])].map(({ ip }) => ip);
  if (restart?.allowed || !found.live) await host.call("networkStart", found);
  else await applyEntries(host, found, listedBefore);
  return (await reload()) ?? found;
}
