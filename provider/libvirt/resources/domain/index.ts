import { defineLegacyResource } from "../../../core/resource/legacy";
import type { Mark } from "../../../core/resource/mark";
import { type Host, onHost, serverOf } from "../../client/host";
import { encodeMark, NAMESPACE, PREFIX, readMetadata } from "../../client/metadata";
import { CODE, ignore } from "../../client/rpc/errors";
import { Xml } from "../../client/xml";
import { setReservation } from "../network/entries";
import { convergeDomain, planDomain } from "./apply";
import { describeDomain, domainOutputs, equivalentInputs, unreachedInputs } from "./describe";
import { domainNotes, type FoundDomain } from "./found";
import { checkDomain, domainInputs } from "./inputs";
import { loadDomain, lookUpDomain } from "./observe";
import { powerOff } from "./power";

const METADATA_ELEMENT = 2;
const VIEW = { live: 1, stored: 2 };
const UNDEFINE = { savedState: 1, snapshots: 2, variables: 4, keepVariables: 8, checkpoints: 16 };

export const domain = defineLegacyResource(
  {
    token: "baremetal:libvirt:Domain",
    noun: "domain",
    description:
      "A virtual machine. Edits are made in place, live where libvirt can, and never restart the guest unasked.",
    importId: "name or UUID",
    named: true,
    inputs: domainInputs,
    check: checkDomain,
    outputs: domainOutputs,
    timeouts: { create: 10, update: 10, delete: 5 },
  },
  {
    names: ({ name }) => (name ? [`domain ${name}`] : []),
    server: serverOf,
    find: ({ name }, operation) => onHost(operation, (host) => load(host, name)),
    lookup: (reference, operation) => onHost(operation, (host) => load(host, reference)),
    get: (uuid, operation) => onHost(operation, (host) => loadDomain(host, { name: "", uuid })),
    identify: ({ uuid, name, mark }: FoundDomain) => ({ id: uuid, label: name, mark }),
    describe: describeDomain,
    equivalent: equivalentInputs,
    shortfall: unreachedInputs,
    plan: (change, operation) => onHost(operation, (host) => planDomain(host, change)),
    converge: (change, operation) => onHost(operation, (host, again) => convergeDomain(host, change, again)),
    setMark: (found, mark, operation) => onHost(operation, (host) => setMark(host, found, mark)),
    remove: (found, _, operation) =>
      onHost(operation, async (host, again) => {
        const current = again ? await loadDomain(host, found) : found;
        if (current) await remove(host, current);
      }),
  },
);

const load = async (host: Host, reference: string) => loadDomain(host, await lookUpDomain(host, reference));

/** The stored definition comes last: it is the one that counts, so a run that dies in between does both again. */
async function setMark(host: Host, found: FoundDomain, mark: Mark | undefined): Promise<void> {
  const write = (view: Xml, flags: number) => {
    const { notes } = readMetadata(view, domainNotes);
    // The devices that another owner declared are not this one's to remove.
    const kept = found.mark?.owner === mark?.owner ? notes : domainNotes.parse({ revision: notes.revision });
    const element = mark && String(Xml.of("mark", {}, encodeMark(mark, kept)));
    return host.call("domainSetMetadata", found, METADATA_ELEMENT, element, mark && PREFIX, NAMESPACE, flags);
  };
  if (found.live) await write(found.live, VIEW.live).catch(ignore(CODE.invalidOperation));
  await write(found.xml, VIEW.stored);
}

async function remove(host: Host, found: FoundDomain): Promise<void> {
  if (found.live) await powerOff(host, found);
  for (const { network, mac } of found.notes.reserved) await setReservation(host, network, mac, undefined);
  // A definition made by hand may use the distribution's template itself as the guest's variables.
  const variables = found.xml.get("os/nvram")?.trim() ?? "";
  const shared = variables.startsWith("/usr/") || variables === found.xml.get("os/nvram@template");
  const flags =
    UNDEFINE.savedState |
    UNDEFINE.snapshots |
    UNDEFINE.checkpoints |
    (shared ? UNDEFINE.keepVariables : UNDEFINE.variables);
  await host.call("domainUndefine", found, flags).catch(ignore(CODE.noDomain));
}
