import type { Bag } from "../../core/runtime/values";
import type { Permit } from "../../core/safety/permit";
import type { Request } from "./client";
import type { PowerTarget } from "./effects";
import type { Verb } from "./states";
import { labelOf, type Node } from "./types";

// The requests that can erase or interrupt. The client sends them only as they are made here.

const permitted = new WeakMap<Request, Permit>();

function guarded(permit: Permit, request: Request): Request {
  permitted.set(request, permit);
  return request;
}

export function provisionRequest(permit: Permit, node: Node, verb: Verb, payload: Bag = {}): Request {
  const [action, path] = [`send "${verb}" to node ${labelOf(node)}`, ["nodes", node.uuid, "states", "provision"]];
  return guarded(permit, { action, method: "PUT", path, body: { ...payload, target: verb } });
}

export function powerRequest(permit: Permit, node: Node, target: PowerTarget, timeout?: number): Request {
  const [action, path] = [`send "${target}" to node ${labelOf(node)}`, ["nodes", node.uuid, "states", "power"]];
  return guarded(permit, { action, method: "PUT", path, body: { target, timeout } });
}

export function detachRequest(permit: Permit, node: Node, vif: string): Request {
  const action = `detach the VIF ${vif} from node ${labelOf(node)}`;
  return guarded(permit, { action, method: "DELETE", path: ["nodes", node.uuid, "vifs", vif] });
}

export function assertPermitted(request: Request): void {
  const [collection, , part, kind = ""] = request.path;
  const harmful =
    (part === "states" && request.method && ["provision", "power"].includes(kind)) ||
    (part === "vifs" && request.method === "DELETE");
  if (collection === "nodes" && harmful && !permitted.has(request)) {
    throw new Error(`The request to ${request.action} has no permit.`);
  }
}
