// The snapshots that go with a volume's data. libvirt would go on listing them after the volume is gone.
import type { Step } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import type { WriteHost } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import type { SnapshotRef } from "../../client/rpc/procedures";
import { deleting } from "../snapshot/effects";
import type { Attachment } from "./attachments";

const RECORD_ONLY = 2;

export interface SnapshotStep extends Step {
  do: "drop snapshot";
}

/** The snapshot that this attachment is, if the volume holds a part of its data. */
export function snapshotIn({ snapshot, domain, target, readOnly, leavesOut, guessed }: Attachment): SnapshotRef[] {
  return snapshot && target && !readOnly && !leavesOut?.includes(target) && !guessed
    ? [{ name: snapshot, domain }]
    : [];
}

/** `erasure` is the effect on the volume, whose cause and uncertainty these steps share. */
export const stepsToDrop = (
  attachments: Attachment[],
  { action, object, because, uncertainty }: Effect,
): SnapshotStep[] =>
  attachments.flatMap(snapshotIn).map((snapshot) => ({
    do: "drop snapshot",
    effect: {
      ...deleting(snapshot, because),
      purpose: `since volume ${object.name} holds its data`,
      partOf: [action],
      uncertainty,
    },
  }));

/** To be done before the volume is erased, so that no record ever promises data that is gone. */
export async function dropSnapshots(host: WriteHost, attachments: Attachment[]): Promise<void> {
  for (const snapshot of attachments.flatMap(snapshotIn)) {
    await host
      .harm({ name: "snapshotForget", args: [snapshot, RECORD_ONLY], assess: () => deleting(snapshot, []) })
      .catch(ignore(CODE.noDomain, CODE.noSnapshot));
  }
}
