import { addPorts, readOpenShiftHost } from "../formats/install-config";
import { readMetal3Node } from "../formats/metal3-node";
import type { Reading } from "../host";
import type { Item } from "../item";
import { macsByName, readNmstate } from "../networks/nmstate";
import { checkLeftovers } from "../records/leftovers";
import type { Roster } from "../roster";
import { kindOf, namespaceOf, type Secrets } from "./secrets";

/** A host inside the description of a whole cluster. */
export interface ClusterHost {
  name: string;
  where: Item;
  mac: string | undefined;
  read(): Reading;
}

/** A node of a SiteConfig or a ClusterInstance. Its Secret is in the first of `namespaces` that has it. */
function ztpHost(host: Item, namespaces: (string | undefined)[], secrets: Secrets, roster: Roster): ClusterHost {
  const where = host.get("hostName");
  function read(): Reading {
    const credentials = host.get("bmcCredentialsName").get("name");
    const login = secrets.login(
      credentials,
      namespaces.find((namespace) => secrets.find(credentials, namespace)) ?? namespaces[0],
    );
    const node = readMetal3Node(host, { address: host.get("bmcAddress"), ...login }, roster);
    // ZTP's defaults are not Metal3's.
    if (host.get("automatedCleaningMode").text() !== "metadata") node.automatedClean = false;
    const role = host.get("role").text() ?? "master";
    const nodeNetwork = host.use("nodeNetwork");
    const network = readNmstate(nodeNetwork.get("config"), roster, macsByName(nodeNetwork.get("interfaces")));
    const lost = ["ignitionConfigOverride", "installerArgs", "diskPartition"].filter((key) => host.use(key).present);
    if (lost.length > 0) roster.refuse("userData", where, `this is not carried over: ${lost.join(", ")}`);
    roster.noteUnread(nodeNetwork, "nodeNetwork.");
    checkLeftovers(host, node, roster);
    return { role, node, network, vars: host.rest() };
  }
  return { name: where.required(), where, mac: host.peek("bootMACAddress").tryMac(), read };
}

/** agent-config.yaml knows a host by its MACs, and need not name it. */
function agentHost(host: Item, roster: Roster): ClusterHost {
  const where = host.get("hostname");
  const interfaces = host.get("interfaces");
  const mac = interfaces.list()[0]?.get("macAddress").mac();
  function read(): Reading {
    const reading = readOpenShiftHost(host, roster);
    addPorts(reading.node, interfaces, roster);
    return { ...reading, node: { ...reading.node, bootMode: undefined }, vars: host.rest() };
  }
  return { name: where.text() ?? (mac ? `node-${mac.replaceAll(":", "")}` : where.required()), where, mac, read };
}

/** The hosts of a SiteConfig, a ClusterInstance or an AgentConfig. Other objects have none. */
export function clusterHosts(object: Item, secrets: Secrets, roster: Roster): ClusterHost[] {
  const ofCluster = (cluster: Item) => {
    const namespaces = [cluster.get("clusterName").loose(), namespaceOf(object)].filter(Boolean);
    return cluster
      .get("nodes")
      .list()
      .map((host) => ztpHost(host, namespaces, secrets, roster));
  };
  switch (kindOf(object)) {
    case "SiteConfig":
      return object.get("spec").get("clusters").list().flatMap(ofCluster);
    case "ClusterInstance":
      return ofCluster(object.get("spec"));
    case "AgentConfig":
      return object
        .get("hosts")
        .list()
        .map((host) => agentHost(host, roster));
    default:
      return [];
  }
}
