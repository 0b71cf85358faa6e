import { reviewForCloudInit } from "../../../cloud-init";
import type { Plan, Step } from "../../../core/resource/contract";
import { Refusal } from "../../../core/runtime/errors";
import { compact } from "../../../core/runtime/values";
import { toNetworkConfig } from "../../../network";
import { volumeId } from "../../client/fields";
import type { VolumeRef } from "../../client/rpc/procedures";
import { assertNotMoved, hiddenNotes, isReady } from "../storage/lifecycle";
import type { StoredVolume } from "../storage/volumes";
import { FILES, hasFile } from "./files";
import type { FoundSeed, SeedChange, Texts } from "./inputs";
import { instanceIdIn, isDeclared, withInstanceId } from "./meta-data";

export const notASeed = (found: StoredVolume) =>
  new Refusal(`The volume ${volumeId(found)} is not a cloud-init seed, so it was left alone. Choose another name.`);

/** The id that the guest knows, as YAML, or `undefined` for a seed that has none and is to get none. */
export function instanceIdFor({ inputs, written, found }: SeedChange): string | undefined {
  const own = JSON.stringify(inputs.name);
  // Taking a declared id out of the program is a change of id.
  if (found?.texts?.metaData !== undefined) {
    const kept = instanceIdIn(found.texts.metaData);
    return kept && instanceIdIn(written.metaData) ? own : kept;
  }
  return found?.record?.notes.instanceId === "" ? undefined : (found?.record?.notes.instanceId ?? own);
}

/** A file that somebody else put into the seed stays in it. cloud-init insists on the first two. */
export function wantedTexts(change: SeedChange): Texts {
  const { inputs, written, found } = change;
  const text = (key: keyof Texts) => inputs[key] ?? (written[key] === undefined ? found?.texts?.[key] : undefined);
  const [stored, metaData] = [found?.texts?.metaData, text("metaData")];
  const unedited = isDeclared(stored, metaData) && (instanceIdIn(metaData) || !instanceIdIn(written.metaData));
  const untyped = written.network ? inputs.networkConfig : text("networkConfig");
  return compact({
    userData: text("userData") ?? "",
    metaData: unedited ? stored : withInstanceId(metaData, instanceIdFor(change)),
    networkConfig: inputs.network ? toNetworkConfig(inputs.network) : untyped,
    vendorData: text("vendorData"),
  });
}

export function holds(found: FoundSeed, wanted: Texts): boolean {
  return found.texts !== undefined && FILES.every((key) => hasFile(found, key, wanted[key]));
}

export interface SeedStep extends Step {
  /** "look" starts or rescans the pool. */
  do: "look" | "write";
}

/** Only new and edited files are judged, so that a seed which a guest already has never stops the stack. */
export function planSeed(change: SeedChange, wanted: VolumeRef): Plan<SeedStep> {
  const { found, inputs, written, unknown } = change;
  const { steps, notes = [] } = stepsFor(change, wanted);
  if (steps.length === 0) return { steps, notes };
  const kept = FILES.filter((key) => inputs[key] === written[key] || (found && hasFile(found, key, inputs[key])));
  return { steps, notes: [...notes, ...reviewForCloudInit(inputs, [...unknown, ...kept])] };
}

/** A seed is made from its inputs, so writing it anew loses nothing and needs no cause. */
function stepsFor(change: SeedChange, wanted: VolumeRef): Plan<SeedStep> {
  const { found, kind, mark, unknown } = change;
  if (found) assertNotMoved(found, wanted);
  if (!found || found.hidden) return { steps: [{ do: "look" }, { do: "write" }], notes: found && hiddenNotes(found) };
  if (!isReady(found)) return { steps: [{ do: "write" }] };
  if (!found.texts) {
    if (kind !== "update" || mark.origin !== "created") throw notASeed(found);
    throw new Refusal(
      `Something that is no seed has been written over ${volumeId(found)}, so it was left alone. If that data may be deleted, run \`virsh vol-delete --pool ${found.pool} ${found.name}\` and then \`pulumi up --refresh\`.`,
    );
  }
  if (unknown.length > 0) return { steps: [{ do: "write" }] };
  if (holds(found, wantedTexts(change))) return { steps: [] };
  if (kind === "adopt") {
    throw new Refusal(
      `The seed ${volumeId(found)} already exists with other content, and adopting never overwrites. Delete it, or bring it in with \`pulumi import\` to edit it.`,
    );
  }
  if (found.nested) {
    throw new Refusal(
      `The seed ${volumeId(found)} holds folders, which an edit would lose. Declare a new seed under another name.`,
    );
  }
  return { steps: [{ do: "write" }] };
}
