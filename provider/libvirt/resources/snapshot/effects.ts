import type { Effect } from "../../../core/resource/effect";
import type { SnapshotRef } from "../../client/rpc/procedures";
import { snapshotId } from "./list";

export function deleting(snapshot: SnapshotRef, because: string[]): Effect {
  const id = snapshotId(snapshot);
  const object = { noun: "snapshot", name: `${snapshot.domain.name}/${snapshot.name}`, id };
  return { harm: "erase", action: "delete", object, because, fingerprint: id };
}
