import { z } from "zod";
import { defineLegacyResource } from "../../core/resource/legacy";
import { optional, required } from "../../core/schema/fields";
import { maintenanceForUpdates } from "../client/maintenance";
import { name, reference } from "../client/names";
import { readObject } from "../client/objects";
import { nodeName } from "./common";
import { partBehaviour } from "./part-behaviour";
import { portGroupFields } from "./parts";

const fields = {
  name: optional(name, "Its name, unique among all port groups. Defaults to the Pulumi name."),
  ...portGroupFields,
};

export const portGroup = defineLegacyResource(
  {
    token: "baremetal:ironic:PortGroup",
    noun: "port group",
    description: "A bond of a node's ports. A port joins it with `portGroup`.",
    importId: "name or UUID",
    named: true,
    timeouts: { create: 10, update: 10, delete: 10 },
    inputs: { node: required(reference, "The node's UUID or name."), ...fields, maintenanceForUpdates },
    outputs: { uuid: required(z.string(), "The port group's UUID."), nodeName },
  },
  partBehaviour({
    collection: "portgroups",
    fields,
    names: (inputs) => [`port group ${inputs.name}`],
    find: (inputs, operation) => readObject("portgroups", inputs.name ?? "", operation),
    lookup: (id, operation) => readObject("portgroups", id, operation),
  }),
);
