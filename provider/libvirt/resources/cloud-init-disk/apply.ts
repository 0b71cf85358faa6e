import type { WriteOperation } from "../../../core/runtime/operation";
import { volumeId } from "../../client/fields";
import type { Host } from "../../client/host";
import type { VolumeRef } from "../../client/rpc/procedures";
import { erasure } from "../storage/effects";
import { readIso, writeIso } from "../storage/iso9660";
import { eraseVolume, isReady } from "../storage/lifecycle";
import { VolumeMaker } from "../storage/maker";
import { inMemory } from "../storage/source";
import { readStart } from "../storage/transfer";
import type { StoredVolume } from "../storage/volumes";
import { filesFor, textsOf } from "./files";
import { type FoundSeed, MOST_BYTES, type SeedChange } from "./inputs";
import { holds, instanceIdFor, type SeedStep, wantedTexts } from "./plan";

const LABEL = "cidata";

export async function withTexts(host: Host, found: StoredVolume | undefined): Promise<FoundSeed | undefined> {
  if (!isReady(found) || found.facts.length > MOST_BYTES) return found;
  const iso = readIso(await readStart(host, found, 0));
  if (iso?.label.toLowerCase() !== LABEL) return found;
  const { files, nested } = iso;
  return { ...found, files, nested, texts: textsOf(files) };
}

export async function applySeed(
  change: SeedChange,
  steps: SeedStep[],
  operation: WriteOperation,
  wanted: VolumeRef,
): Promise<FoundSeed> {
  const { found, mark, inputs } = change;
  if (found && steps.length === 0) return found;
  const texts = wantedTexts(change);
  const files = filesFor(texts, found);
  const content = inMemory(writeIso(LABEL, files));
  const maker = new VolumeMaker(mark, found, change.saw, (host, old) =>
    eraseVolume(host, old, async (fresh) =>
      isReady(fresh) && !(await withTexts(host, fresh))?.texts ? erasure("rebuild", volumeId(fresh), []) : undefined,
    ),
  );
  return maker.run(operation, async (host) => {
    if (steps[0]?.do === "look") await maker.look(host, wanted, change.state?.complete === false);
    const current = maker.current === found ? found : await withTexts(host, maker.current);
    if (current && holds(current, texts)) return current;
    // Should the run end between the old seed and the new, the next must still know the id.
    if (current?.texts) await maker.amend(host, { rebuilding: true, instanceId: instanceIdFor(change) ?? "" });
    const facts = await maker.make(host, inputs, { capacity: 0, content });
    return { ...(await maker.finish(host, facts)), files, texts: textsOf(files) };
  });
}
