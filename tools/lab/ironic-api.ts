// A witness: it shares no code with the provider, so a test that asks it sees what `curl` would.
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { until } from "./process";

// biome-ignore lint/suspicious/noExplicitAny: tests pick what they want out of Ironic's replies
export type Json = any;

export interface IronicAddress {
  /** With no `/v1` and no slash at the end. */
  endpoint: string;
  username?: string;
  password?: string;
  /** Keystone's. */
  token?: string;
  /** The server's certificate, as PEM. */
  caCert?: string;
}

export interface Reply {
  status: number;
  body: Json;
}

export type IronicApi = ReturnType<typeof ironicApi>;

export function ironicApi({ endpoint, username, password, token, caCert }: IronicAddress) {
  /** One request at the newest microversion, whatever its status. `path` starts with `/v1`. */
  function request(method: string, path: string, body?: unknown): Promise<Reply> {
    const options = {
      method,
      agent: false,
      ca: caCert,
      auth: username && `${username}:${password}`,
      headers: {
        "content-type": "application/json",
        "x-openstack-ironic-api-version": "latest",
        ...(token && { "x-auth-token": token }),
      },
    };
    return new Promise<http.IncomingMessage>((resolve, reject) => {
      (endpoint.startsWith("https:") ? https : http)
        .request(endpoint + path, options, resolve)
        .on("error", reject)
        .end(body === undefined ? undefined : JSON.stringify(body));
    }).then(async (response) => {
      const reply = await text(response);
      const isJson = reply !== "" && response.headers["content-type"]?.includes("json");
      return { status: response.statusCode ?? 0, body: isJson ? JSON.parse(reply) : reply };
    });
  }

  /** Waits out the lock of a node or of SQLite, and throws on any other failure. */
  async function call(method: string, path: string, body?: unknown): Promise<Json> {
    const reply = await until(`the lock on ${path}`, async () => {
      const attempt = await request(method, path, body);
      const locked = attempt.status >= 409 && /is locked by|database is locked/.test(JSON.stringify(attempt.body));
      return locked ? undefined : attempt;
    });
    if (reply.status >= 400) throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  /** The object at `path`, or undefined if there is none. */
  async function find(path: string): Promise<Json> {
    const { status, body } = await request("GET", path);
    if (status !== 200 && status !== 404) throw new Error(`GET ${path}: ${status} ${JSON.stringify(body)}`);
    return status === 200 ? body : undefined;
  }

  const nodePath = (id: string) => `/v1/nodes/${encodeURIComponent(id)}`;
  const node = (id: string) => find(nodePath(id));

  /** Waits until the node is in the provision state `goal`, or satisfies it, and returns the node. */
  const waitFor = (id: string, goal: string | ((node: Json) => unknown)): Promise<Json> =>
    until(`node ${id} to be ${goal}`, async () => {
      const seen = await node(id);
      return seen && (typeof goal === "string" ? seen.provision_state === goal : goal(seen)) && seen;
    });

  /** Sends a verb, and returns the node once it has come to rest. Throws if it came to rest with an error. */
  async function provision(id: string, target: string, more: object = {}): Promise<Json> {
    await call("PUT", `${nodePath(id)}/states/provision`, { target, ...more });
    const rested = await waitFor(id, (seen) => !seen.reservation && (!seen.target_provision_state || seen.last_error));
    if (rested.last_error) throw new Error(`${target} left ${id} in ${rested.provision_state}: ${rested.last_error}`);
    return rested;
  }

  /** Enrols a fake-hardware node by hand, and takes it to `state`. */
  async function createNode(fields: object = {}, state: "enroll" | "manageable" | "available" | "active" = "enroll") {
    let created = await call("POST", "/v1/nodes", { driver: "fake-hardware", ...fields });
    const steps = ["enroll", "manageable", "available", "active"].indexOf(state);
    for (const verb of ["manage", "provide", "active"].slice(0, steps)) created = await provision(created.uuid, verb);
    return created;
  }

  /** Removes a node in any state, if it is there. */
  async function removeNode(id: string): Promise<void> {
    const seen = await node(id);
    if (!seen) return;
    if (seen.protected) await call("PATCH", nodePath(id), [{ op: "replace", path: "/protected", value: false }]);
    await call("PUT", `${nodePath(id)}/maintenance`, {});
    await call("DELETE", nodePath(id));
  }

  return {
    request,
    get: (path: string) => call("GET", path),
    post: (path: string, body: unknown) => call("POST", path, body),
    put: (path: string, body?: unknown) => call("PUT", path, body),
    patch: (path: string, operations: object[]) => call("PATCH", path, operations),
    delete: (path: string) => call("DELETE", path),
    find,
    node,
    nodes: async (): Promise<Json[]> => (await call("GET", "/v1/nodes/detail")).nodes,
    ports: async (id?: string): Promise<Json[]> =>
      (await call("GET", `${id ? nodePath(id) : "/v1"}/ports/detail`)).ports,
    waitFor,
    provision,
    createNode,
    removeNode,
  };
}
