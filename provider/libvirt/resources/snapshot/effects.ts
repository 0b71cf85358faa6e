import type { Effect } from "../../../core/resource/effect";
import type { SnapshotRef } from "../../client/rpc/procedures";
import { snapshotId } from "./list";

export function deleting(snapshot: SnapshotRef, because: string[]): Effect {
  const id = snapshotId(snapshot);
  const object = { noun: "snapshot", name: `${snapshot.domain.name}/${snapshot.name}`, id };
  return { harm: "erase", action: "delete", object, because, fingerprint: id };
}

const onGuest = ({ domain: { name, uuid } }: SnapshotRef) => ({ noun: "domain", name, id: uuid });

export const taking = (domain: string, memory: boolean): Effect => ({
  harm: "none",
  action: "take a snapshot of",
  object: { noun: "domain", name: domain },
  because: [],
  purpose: memory ? "and pause it while its memory is saved" : "",
});

/** `creationTime` is absent where a preview cannot see the snapshot. */
export const rollingBack = (snapshot: SnapshotRef, creationTime?: number): Effect => ({
  harm: "erase",
  action: "roll back",
  object: onGuest(snapshot),
  because: ["revertTrigger"],
  erases: `all that it wrote since snapshot ${snapshot.name}`,
  keeps: "its definition and its snapshots",
  fingerprint: creationTime === undefined ? undefined : `${snapshotId(snapshot)} ${creationTime}`,
});
