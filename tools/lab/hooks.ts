import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface HookCall {
  hook: "before" | "after";
  group: string;
  node: string;
  uuid: string;
}

/** Takes a rollout's URL hooks, and keeps track of who is drained. `answer` may delay a call or give its status. */
export async function startHookServer(answer: (call: HookCall) => unknown = () => {}) {
  const calls: HookCall[] = [];
  const drained = new Set<string>();
  const server = createServer(async (request, response) => {
    const call = (await json(request).catch(() => undefined)) as HookCall | undefined;
    if (!call) return;
    calls.push(call);
    if (call.hook === "before") drained.add(call.uuid);
    const status = Number(await answer(call)) || 200;
    if (call.hook === "after" && status === 200) drained.delete(call.uuid);
    response.writeHead(status).end(status === 200 ? "" : "not now");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return { calls, drained, hooks: { before: { url }, after: { url } }, stop: async () => void server.close() };
}
