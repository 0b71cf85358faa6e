import { z } from "zod";
import { defineResource } from "../../../core/resource/contract";
import { Refusal } from "../../../core/runtime/errors";
import { optional, required } from "../../../core/schema/fields";
import { tryMac } from "../../../core/schema/mac";
import { maintenanceForUpdates } from "../../client/maintenance";
import { name, reference } from "../../client/names";
import { portAt, readObject } from "../../client/objects";
import { nodeName } from "../common";
import { portBehaviour } from "./behaviour";
import { disconnects, portFields, portGroupFields } from "./inputs";

export const port = defineResource(
  {
    token: "baremetal:ironic:Port",
    noun: "port",
    description:
      "A network interface of a node. Ports that inspection or cleaning needs belong in the node's own `ports`.",
    importId: "MAC address, name or UUID",
    named: false,
    timeouts: { create: 10, update: 10, delete: 10 },
    inputs: {
      node: required(reference, "The node's UUID or name.", { harm: disconnects }),
      ...portFields,
      portGroup: optional(reference, "The UUID or name of the port group that the port is bonded into."),
      maintenanceForUpdates,
    },
    outputs: { uuid: required(z.string(), "The port's UUID."), nodeName },
  },
  portBehaviour({
    kind: "ports",
    fields: portFields,
    names: ({ address, name }) => [`MAC ${address}`, ...(name ? [`port ${name}`] : [])],

    async find({ address, name }, operation) {
      const [byAddress, byName] = await Promise.all([
        portAt(address, operation),
        name ? readObject("ports", name, operation) : undefined,
      ]);
      if (byAddress && byName && byAddress.uuid !== byName.uuid) {
        throw new Refusal(
          `The port named ${name} has the MAC ${byName.address}, and ${address} is on port ${byAddress.uuid}. Neither was changed. Correct \`name\` or \`address\`.`,
        );
      }
      return byAddress ?? byName;
    },

    async lookup(id, operation) {
      const address = tryMac(id);
      return (address && (await portAt(address, operation))) || readObject("ports", id, operation);
    },
  }),
);

const groupFields = {
  name: optional(name, "Its name, unique among all port groups. Defaults to the Pulumi name."),
  ...portGroupFields,
};

export const portGroup = defineResource(
  {
    token: "baremetal:ironic:PortGroup",
    noun: "port group",
    description: "A bond of a node's ports. A port joins it with `portGroup`.",
    importId: "name or UUID",
    named: true,
    timeouts: { create: 10, update: 10, delete: 10 },
    inputs: {
      node: required(reference, "The node's UUID or name.", { harm: disconnects }),
      ...groupFields,
      maintenanceForUpdates,
    },
    outputs: { uuid: required(z.string(), "The port group's UUID."), nodeName },
  },
  portBehaviour({
    kind: "portgroups",
    fields: groupFields,
    names: (inputs) => [`port group ${inputs.name}`],
    find: (inputs, operation) => readObject("portgroups", inputs.name ?? "", operation),
    lookup: (id, operation) => readObject("portgroups", id, operation),
  }),
);
