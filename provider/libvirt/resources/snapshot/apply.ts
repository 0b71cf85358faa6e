import { ConflictError, ProviderError } from "../../../core/runtime/errors";
import type { WriteOperation } from "../../../core/runtime/operation";
import { changeHost, type WriteHost } from "../../client/host";
import { hasCode } from "../../client/rpc/errors";
import type { SnapshotRef } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { handingOver } from "../creating";
import {
  creationTimeOf,
  domainFor,
  type FoundSnapshot,
  loadSnapshot,
  markSnapshot,
  type SnapshotChange,
  snapshotSlot,
} from "./found";
import { readSnapshot, redefine } from "./list";
import type { SnapshotStep } from "./plan";
import { removeStamps, rollBack, triggerOf } from "./revert";

async function take(host: WriteHost, { inputs, mark }: SnapshotChange, snapshot: SnapshotRef): Promise<void> {
  const exists = () => readSnapshot(host, snapshot);
  const before = await loadSnapshot(host, snapshot);
  if (before.record?.mark?.claim !== mark.claim) {
    if (before.xml) throw new ConflictError(`Somebody else has just taken a snapshot ${snapshot.name}.`);
    await snapshotSlot(host, snapshot).reserve(mark, {}, exists);
  }
  const xml = Xml.of("domainsnapshot").put("name", snapshot.name).put("description", inputs.description);
  host.operation.progress(`taking snapshot ${snapshot.name} of domain ${snapshot.domain.name}`);
  // libvirt lists a snapshot while it is still taking it. After a lost reply, this call waits for that one to end.
  await host.call("snapshotCreate", snapshot.domain, String(xml), 0).catch(async (error) => {
    if (!hasCode(error) || !(await exists())) throw error;
  });
}

/** Records the snapshot's creation time and the applied `revertTrigger` in the mark. */
async function settle(host: WriteHost, change: SnapshotChange, found: FoundSnapshot): Promise<FoundSnapshot> {
  const trigger = triggerOf(change, found);
  if (found.notes.trigger === trigger && found.notes.creationTime === creationTimeOf(found)) return found;
  await markSnapshot(host, found, change.mark, { trigger });
  return loadSnapshot(host, found);
}

/** Every step looks first, so all may be repeated after the connection broke. */
export async function applySnapshot(change: SnapshotChange, steps: SnapshotStep[], operation: WriteOperation) {
  const { inputs, mark } = change;
  const domain = change.found?.domain ?? (await changeHost(operation, (host) => domainFor(host, inputs.domain)));
  if (!domain) throw new ConflictError(`The domain ${inputs.domain} has just been deleted.`);
  const snapshot = { name: inputs.name, domain };
  const has = (step: SnapshotStep["do"]) => steps.some((one) => one.do === step);

  async function reload(host: WriteHost): Promise<FoundSnapshot> {
    const found = await loadSnapshot(host, snapshot);
    if (!found.xml)
      throw new ProviderError(
        `The snapshot ${inputs.name} was deleted while it was being changed. Run \`pulumi up --refresh\`.`,
      );
    change.saw(found);
    return found;
  }

  async function perform(host: WriteHost): Promise<FoundSnapshot> {
    if (has("take")) await take(host, change, snapshot);
    let found = await reload(host);
    if (has("describe") && found.xml) {
      await redefine(host, snapshot.domain, found.xml.put("description", inputs.description));
      found = await reload(host);
    }
    if (has("roll back")) await rollBack(host, change, found);
    const settled = await settle(host, change, found);
    await removeStamps(host, change.found ?? found);
    return settled;
  }

  return changeHost(operation, perform).catch(
    handingOver(operation, has("take"), async (host) => {
      const found = await loadSnapshot(host, snapshot);
      if (found.mark?.claim === mark.claim) await markSnapshot(host, found, found.xml && mark);
    }),
  );
}
