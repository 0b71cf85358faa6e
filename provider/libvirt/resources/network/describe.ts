// A network as state, and what the diff needs to know beyond comparing it.
import { z } from "zod";
import type { Values } from "../../../core/resource/contract";
import { required, strictObject } from "../../../core/schema/fields";
import { declarable } from "../../client/declarable";
import { origin } from "../../client/fields";
import { isApplied } from "../../client/fragment/applied";
import { notedOr } from "../migrations";
import { sameRanges } from "./definition";
import { checkNetwork, type NetworkInputs, networkInputs } from "./inputs";
import { awaitingRestart, type FoundNetwork, readInEffect } from "./load";

export const networkOutputs = {
  name: required(z.string(), "The network's name."),
  uuid: required(z.string(), "The network's UUID, which is also its id."),
  active: required(z.boolean(), "Whether the network is running."),
  pendingRestart: required(z.boolean(), "Whether an edit is stored, but waits for the network to restart.", {
    follows: Object.keys(networkInputs),
  }),
  origin,
};

export type NetworkOutputs = Values<typeof networkOutputs>;

type Declared = Partial<NetworkInputs>;
type State = Partial<NetworkInputs & NetworkOutputs>;

const schema = strictObject(networkInputs, checkNetwork);
const WRITTEN_WHOLE = { cidrs: 1, dhcpRanges: 1, dnsmasqOptions: 1, dhcpHosts: 2, dnsHosts: 2 };

export function describeNetwork(found: FoundNetwork, known: Declared): Declared & NetworkOutputs {
  const { name, uuid, xml, live, autostart, mark, notes } = found;
  const { extraXml } = known;
  const settings = readInEffect(xml, live);
  // The devices of a macvtap network may be given as a physical function, for which there is no input.
  const sayable = settings.mode !== "bridge" || settings.bridge || settings.forwardDevice || known.mode;
  const described = {
    ...settings,
    mode: sayable ? settings.mode : undefined,
    natIpv6: settings.natIpv6 || (known.natIpv6 === undefined ? undefined : false),
    name,
    uuid,
    autostart,
    active: live !== undefined,
    pendingRestart: awaitingRestart(xml, live).length > 0,
    extraXml: extraXml && isApplied(xml, extraXml, notedOr(notes.fragment, extraXml)) ? extraXml : undefined,
    origin: mark?.origin,
  };
  return declarable(schema, described, known, WRITTEN_WHOLE);
}

export const equivalentInputs = ({ dhcpRanges, natIpv6 }: Declared, state: State) => [
  ...(dhcpRanges && sameRanges(dhcpRanges, state.dhcpRanges) ? (["dhcpRanges"] as const) : []),
  ...(natIpv6 === false && !state.natIpv6 ? (["natIpv6"] as const) : []),
];

export const unreachedInputs = (_: Declared, state: State) =>
  state.active === false && state.origin ? ["name" as const] : [];
