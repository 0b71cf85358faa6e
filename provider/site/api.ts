// What the site's commands ask its Ironic.
import { readFileSync } from "node:fs";
import { messageOf, ProviderError } from "../core/runtime/errors";
import { Operation } from "../core/runtime/operation";
import { Session } from "../core/runtime/session";
import { clientOf } from "../ironic/client/client";
import { isMoving } from "../ironic/client/states";
import { labelOf, type Node } from "../ironic/client/types";
import { credentialsIn, USERNAME } from "./credentials";
import { type Addresses, endpointOf, type SiteFolder } from "./folder";

const ANSWER_MS = 30_000;
const MOST_NAMED = 10;

export const credentialsOf = (site: SiteFolder) => credentialsIn(site.path("secrets"));

/** The provider's settings for this site. */
export function connectionTo(site: SiteFolder, addresses: Addresses) {
  const { caCert, password } = credentialsOf(site);
  return {
    ironicEndpoint: endpointOf(addresses),
    ironicUsername: USERNAME,
    ironicCaCert: readFileSync(caCert, "utf8"),
    ironicPassword: readFileSync(password, "utf8"),
  };
}

export async function listNodes(site: SiteFolder, addresses: Addresses): Promise<Node[]> {
  // With no environment, neither a proxy nor the settings of another Ironic apply.
  const session = new Session(connectionTo(site, addresses), {});
  const operation = new Operation(session, { timeoutMs: ANSWER_MS, readOnly: true });
  try {
    const query = { fields: "uuid,name,provision_state,target_power_state" };
    return await clientOf(operation).list("nodes", { query }, operation);
  } finally {
    operation.end();
    await session.close();
  }
}

/** Each node that a stop of Ironic would fail, with what it is doing. */
export const busyAmong = (nodes: Node[]) =>
  nodes
    .filter((node) => isMoving(node) || node.target_power_state)
    .map((node) => `${labelOf(node)} (${isMoving(node) ? node.provision_state : node.target_power_state})`);

/** `refusal` begins the message, as in "Not stopping the site". */
export async function requireIdle(site: SiteFolder, addresses: Addresses, refusal: string): Promise<void> {
  const force = "`pulumi-baremetal site down --force`";
  const nodes = await listNodes(site, addresses).catch((error) => {
    throw new ProviderError(
      `${refusal}: Ironic does not tell whether nodes are busy. To stop the site anyway, run ${force}.\n${messageOf(error)}`,
    );
  });
  const busy = busyAmong(nodes);
  if (busy.length === 0) return;
  const more = busy.length > MOST_NAMED ? ` and ${busy.length - MOST_NAMED} more` : "";
  throw new ProviderError(
    `${refusal} while nodes are busy: ${busy.slice(0, MOST_NAMED).join(", ")}${more}. Wait for them, or run ${force}, which may fail their work.`,
  );
}
