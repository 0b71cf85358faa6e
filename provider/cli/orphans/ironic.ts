import type { Mark } from "../../core/resource/mark";
import type { Operation } from "../../core/runtime/operation";
import { Denied } from "../../ironic/client/answers";
import { clientOf } from "../../ironic/client/client";
import { type Holder, markOf } from "../../ironic/client/marks";
import type { Collection } from "../../ironic/client/types";

/** Each collection, with the API version that brought it, the fields to ask for, and the types that keep a mark in it. */
const COLLECTIONS: [Collection, number, string, Record<string, Holder>][] = [
  ["nodes", 0, "uuid,name,extra,instance_info", { Node: "extra", Deployment: "instance_info" }],
  ["ports", 0, "uuid,address,extra", { Port: "extra" }],
  ["portgroups", 0, "uuid,name,extra", { PortGroup: "extra" }],
  ["allocations", 52, "uuid,name,extra", { Allocation: "extra" }],
  ["deploy_templates", 55, "uuid,name,extra", { DeployTemplate: "extra" }],
  ["runbooks", 92, "uuid,name,extra", { Runbook: "extra" }],
];

/** All that `owner` has marked in Ironic. A login that may not list a collection cannot have created anything in it. */
export async function surveyIronic(owner: string, operation: Operation) {
  const client = clientOf(operation);
  const { minor } = await client.version(operation);
  const lists = COLLECTIONS.filter(([, since]) => minor >= since).map(async ([collection, , fields, holders]) => {
    const listed = client.list(collection, { query: { fields } }, operation);
    const entities = await (collection === "nodes" ? listed : listed.catch(Denied.ignore));
    return (entities ?? []).flatMap((entity) =>
      Object.entries(holders).flatMap(([kind, holder]): { type: string; name: string; id: string; mark: Mark }[] => {
        const mark = markOf(entity, holder);
        const name = String(entity.name ?? entity.address ?? entity.uuid);
        return mark?.owner === owner ? [{ type: `baremetal:ironic:${kind}`, name, id: entity.uuid, mark }] : [];
      }),
    );
  });
  return (await Promise.all(lists)).flat();
}
