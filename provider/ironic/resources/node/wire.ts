import { type Bag, child, compact, filterValues, isBag } from "../../../core/runtime/values";
import { bmcSettings } from "../../client/bmc";
import { bootModeOf, capabilitiesFor, formatCapabilities, parseCapabilities } from "../../client/capabilities";
import { isUuid } from "../../client/names";
import { isMasked, patchFor, type Wanted } from "../../client/patch";
import { isHidden } from "../../client/redaction";
import { fromWire, toWire } from "../../client/spelling";
import { isRunning } from "../../client/states";
import type { Node } from "../../client/types";
import { bootModeToDefer, withBootOf, withDueBootMode } from "./boot-mode";
import { rootDevice } from "./hardware";
import { driverInfoFields, type NodeInputs, plainFields } from "./inputs";
import { nodeNotes } from "./notes";

// Translates between a Node's inputs and Ironic's fields, in both directions.

/** The declared fields in Ironic's terms, but for capabilities and flags, which depend on the node. */
export function wireFields(inputs: NodeInputs): Bag {
  const implied = inputs.bmc && bmcSettings(inputs.bmc);
  const { capabilities: _, ...properties } = inputs.properties ?? {};
  return compact({
    ...toWire(inputs, plainFields),
    driver: inputs.driver ?? implied?.driver,
    driver_info: { ...implied?.driverInfo, ...toWire(inputs, driverInfoFields), ...inputs.driverInfo },
    properties: compact({
      ...properties,
      root_device: inputs.rootDevice ? toWire(inputs.rootDevice) : properties.root_device,
    }),
  });
}

function declaredCapabilities({ properties, bootMode }: NodeInputs): Record<string, string | undefined> {
  return { ...parseCapabilities(properties?.capabilities), ...(bootMode && capabilitiesFor(bootMode)) };
}

/** Capabilities share one string with inspection, so the declared ones are merged into it. */
export function wantedCapabilities(inputs: NodeInputs, written: NodeInputs, node?: Node): Record<string, string> {
  const [wanted, dropped] = [declaredCapabilities(inputs), declaredCapabilities(written)];
  const held = parseCapabilities(node && withDueBootMode(node).properties.capabilities);
  const kept = filterValues(held, (_, key) => key in wanted || !(key in dropped));
  return compact({ ...kept, ...wanted }) as Record<string, string>;
}

/** What to make of a node, or of a new one. */
export function wantedFields(inputs: NodeInputs, written: NodeInputs, node?: Node): Wanted & { before: Bag } {
  const [now, before] = [wireFields(inputs), wireFields(written)];
  const held = parseCapabilities(node?.properties.capabilities);
  const wanted = wantedCapabilities(inputs, written, node);
  const merged = node && bootModeToDefer(node, wanted) !== undefined ? withBootOf(wanted, held) : wanted;
  if (formatCapabilities(merged) !== formatCapabilities(held)) {
    now.properties = compact({ ...(now.properties as Bag), capabilities: formatCapabilities(merged) || undefined });
    before.properties = { ...(before.properties as Bag), capabilities: "" };
  }
  if (inputs.protected === false || (node && canBeProtected(node))) Object.assign(now, toWire(inputs, PROTECTION));
  return { now, before };
}

const PROTECTION = { protected: true, protectedReason: true };

function canBeProtected(node: Node): boolean {
  return ["active", "rescue"].includes(node.provision_state);
}

/** The node with the declared spelling of the values that Ironic rewrites. */
export function asDeclared(node: Node, { deployInterface, parentNode }: NodeInputs): Node {
  // "autodetect" gives way to what it detects until the next cleaning has ended.
  const original = isHidden(node, "driver_internal_info")
    ? deployInterface === "autodetect" && deployInterface
    : node.driver_internal_info.original_deploy_interface;
  return {
    ...node,
    ...(original && deployInterface !== node.deploy_interface ? { deploy_interface: original } : {}),
    ...(parentNode && !isUuid(parentNode) && node.parent_node ? { parent_node: parentNode } : {}),
  };
}

/** The node's own fields as inputs. */
export function describeFields(stored: Node, known: NodeInputs): NodeInputs {
  const node = asDeclared(isRunning(stored) ? withDueBootMode(stored) : stored, known);
  const seen = fromWire(node, { ...plainFields, ...PROTECTION, maintenance: true, maintenanceReason: true }, known);
  const { root_device: hints, capabilities } = node.properties;
  const held = parseCapabilities(capabilities);
  const declared = Object.entries(parseCapabilities(known.properties?.capabilities));
  const covered =
    declared.length > 0 &&
    declared.every(([key, value]) => held[key] === value || (known.bootMode && key in capabilitiesFor(known.bootMode)));
  const shortcuts = Object.entries(fromWire<NodeInputs>(node.driver_info, driverInfoFields)).map(([key, value]) => [
    key,
    isMasked(value) ? child(known, key) : value,
  ]);
  const promised = known.protected && nodeNotes(node).protect && !canBeProtected(node);
  return {
    ...seen,
    ...Object.fromEntries(shortcuts),
    ...describeBmc(node, known, seen.driverInfo),
    ...(covered && { properties: { ...seen.properties, capabilities: known.properties?.capabilities } }),
    ...(promised && { protected: true, protectedReason: known.protectedReason }),
    bootMode: bootModeOf(held),
    rootDevice: isBag(hints) ? fromWire(hints, rootDevice.shape) : undefined,
    traits: node.traits,
    powerState: node.power_state === "power on" ? "on" : node.power_state === "power off" ? "off" : undefined,
  };
}

/** Ironic has no `bmc`. It counts as being there while all that it implies is, and then stands in for those keys. */
function describeBmc(node: Node, known: NodeInputs, driverInfo: Bag = {}): NodeInputs {
  if (!known.bmc) return {};
  const overridden = (key: string) => child(known.driverInfo, key) !== undefined;
  const { driver, driverInfo: all } = bmcSettings(known.bmc);
  const implied = filterValues(all, (_, key) => !overridden(key));
  const fields = compact({ driver: known.driver ? undefined : driver, driver_info: implied });
  if (patchFor(node, { now: fields, before: fields }).length > 0) return {};
  return { bmc: known.bmc, driverInfo: filterValues(driverInfo, (_, key) => !(key in implied)) };
}
