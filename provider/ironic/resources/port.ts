import { z } from "zod";
import { defineLegacyResource } from "../../core/resource/legacy";
import { Refusal } from "../../core/runtime/errors";
import { optional, required } from "../../core/schema/fields";
import { tryMac } from "../../core/schema/mac";
import { maintenanceForUpdates } from "../client/maintenance";
import { reference } from "../client/names";
import { portAt, readObject } from "../client/objects";
import { nodeName } from "./common";
import { partBehaviour } from "./part-behaviour";
import { portFields } from "./parts";

export const port = defineLegacyResource(
  {
    token: "baremetal:ironic:Port",
    noun: "port",
    description:
      "A network interface of a node. Ports that inspection or cleaning needs belong in the node's own `ports`.",
    importId: "MAC address, name or UUID",
    named: false,
    timeouts: { create: 10, update: 10, delete: 10 },
    inputs: {
      node: required(reference, "The node's UUID or name."),
      ...portFields,
      portGroup: optional(reference, "The UUID or name of the port group that it is bonded into."),
      maintenanceForUpdates,
    },
    outputs: { uuid: required(z.string(), "The port's UUID."), nodeName },
  },
  partBehaviour({
    collection: "ports",
    fields: portFields,
    names: ({ address, name }) => [`MAC ${address}`, ...(name ? [`port ${name}`] : [])],

    async find({ address, name }, operation) {
      const [byAddress, byName] = await Promise.all([
        portAt(address, operation),
        name ? readObject("ports", name, operation) : undefined,
      ]);
      if (byAddress && byName && byAddress.uuid !== byName.uuid) {
        throw new Refusal(
          `The port named ${name} has the MAC ${byName.address}, and ${address} is on port ${byAddress.uuid}. Neither was changed.`,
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
