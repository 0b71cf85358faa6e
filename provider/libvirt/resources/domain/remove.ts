import type { Remover, Step } from "../../../core/resource/contract";
import { LookAgain } from "../../../core/runtime/errors";
import { permit } from "../../../core/safety/permit";
import { type Host, onHost } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import { Xml } from "../../client/xml";
import { lookUpNetwork } from "../network/load";
import { isLeftBy, release } from "../network/reservations";
import type { DomainOutputs } from "./describe";
import { deleting, stopping } from "./effects";
import { domainNotes, type FoundDomain } from "./found";
import type { DomainInputs } from "./inputs";
import { loadDomain } from "./load";
import { powerOff } from "./power";
import { isUefi } from "./xml/firmware";

const UNDEFINE = { savedState: 1, snapshots: 2, variables: 4, keepVariables: 8, checkpoints: 16 };

/** A definition made by hand may use the distribution's template itself as the guest's variables. */
function sharesNvram({ xml }: FoundDomain): boolean {
  const variables = xml.get("os/nvram")?.trim() ?? "";
  return variables.startsWith("/usr/") || variables === xml.get("os/nvram@template");
}

function losses({ uefi, tpm, saved }: Record<"uefi" | "tpm" | "saved", boolean | undefined>): string {
  const lost = ["definition", "snapshot list", uefi && "UEFI variables", tpm && "TPM state", saved && "saved memory"];
  return `its ${new Intl.ListFormat("en-GB").format(lost.filter((one) => typeof one === "string"))} but no disk`;
}

const lossesOf = (found: FoundDomain) =>
  losses({
    uefi: isUefi(found.xml) && !sharesNvram(found),
    tpm: !!found.xml.find("devices/tpm"),
    saved: !!found.saved,
  });

/** Of a domain that was undefined by hand, the DHCP entries that it may have left behind. */
async function remainsOf(host: Host, uuid: string, { name = uuid, interfaces = [] }: Partial<DomainInputs>) {
  const reserved = [];
  for (const { network: reference, mac, ip } of interfaces) {
    const network = reference && ip && (await lookUpNetwork(host, reference).catch(ignore()));
    const place = network && mac && { network: network.name, mac };
    if (place && (await isLeftBy(host, place, uuid)) !== false) reserved.push(place);
  }
  if (reserved.length === 0) return undefined;
  const nothing = { volumeIds: {}, backing: {}, networkIds: {}, reservations: {}, addresses: {}, autostart: false };
  const notes = domainNotes.parse({ reserved });
  return {
    ...nothing,
    name,
    uuid,
    gone: true,
    notes,
    mark: undefined,
    xml: Xml.of("domain"),
    state: "shut off" as const,
  };
}

export const removal: Remover<DomainInputs, DomainOutputs, FoundDomain, unknown> = {
  get: (uuid, operation, known) =>
    onHost(operation, async (host) => (await loadDomain(host, { name: "", uuid })) ?? remainsOf(host, uuid, known)),
  begun: ({ gone }) => gone === true,

  plan({ found, because }) {
    const steps: Step[] = found.live ? [{ effect: stopping(found, "power off", because) }] : [];
    return { steps: found.gone ? [] : [...steps, { effect: deleting(found, because, lossesOf(found)) }] };
  },

  planBlind(uuid, { name = uuid, firmware, tpm }, { because }) {
    const erases = losses({ uefi: firmware === "uefi", tpm: !!tpm, saved: false });
    return [stopping({ name, uuid }, "power off", because), deleting({ name, uuid }, because, erases)];
  },

  apply: ({ found, written, because }, _, operation) =>
    onHost(operation, async (host, again) => {
      if (found.gone) {
        // An entry that has no record is the domain's only if the program asked for one.
        const asked = written.interfaces?.every(({ network, ip, hostname }) => !network || ip || hostname);
        for (const place of found.notes.reserved) {
          if ((await isLeftBy(host, place, found.uuid)) ?? asked) await release(host, place);
        }
        return;
      }
      const stale = found.live || again;
      if (stale) await powerOff(host, found, "power off");
      const current = stale ? await loadDomain(host, found) : found;
      if (current?.live) throw new LookAgain(`The domain ${found.name} was started while it was being deleted.`);
      if (current && current.mark?.claim !== found.mark?.claim) {
        throw new LookAgain(`The domain ${found.name} changed hands while it was being deleted.`);
      }
      for (const reservation of found.notes.reserved) await release(host, reservation);
      if (!current) return;
      const allowed = await permit(operation, () => deleting(current, because, lossesOf(current)));
      const variables = sharesNvram(current) ? UNDEFINE.keepVariables : UNDEFINE.variables;
      const flags = UNDEFINE.savedState | UNDEFINE.snapshots | UNDEFINE.checkpoints | variables;
      await host.harm(allowed, "domainUndefine", current, flags).catch(ignore(CODE.noDomain));
    }),
};
