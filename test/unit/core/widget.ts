// A resource with a field of each kind, for the parts of the core that need no server.
import { z } from "zod";
import { Handlers } from "../../../provider/core/lifecycle/handlers";
import { defineResource } from "../../../provider/core/resource/contract";
import { jsonMap, object, optional, required, text } from "../../../provider/core/schema/fields";
import { mac } from "../../../provider/core/schema/mac";
import { size } from "../../../provider/core/schema/units";

const login = object("Login", { user: required(text, ""), password: optional(text, "", { secret: true }) });

export const widget = defineResource(
  {
    token: "baremetal:test:Widget",
    noun: "widget",
    named: true,
    inputs: {
      name: required(text, ""),
      kind: optional(z.enum(["round", "square"]), "", { replaces: true }),
      size: optional(size, ""),
      maxSize: optional(size, ""),
      enabled: optional(z.boolean(), "", { default: true }),
      extra: optional(jsonMap, ""),
      login: optional(login, ""),
      ports: optional(z.array(object("Port", { address: required(mac, ""), label: optional(text, "") })), "", {
        key: ({ address }) => address,
      }),
    },
    check: ({ size, maxSize }, complain) => maxSize && !size && complain("maxSize", "needs a size"),
    outputs: {},
  },
  { names: ({ name }) => [`widget ${name}`] },
);

export const urn = (name = "w") => `urn:pulumi:dev::project::${widget.token}::${name}`;
export const handlers = () => new Handlers({ config: z.object({}), resources: [widget], functions: [] });
