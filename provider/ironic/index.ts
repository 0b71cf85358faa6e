import { z } from "zod";
import type { Module } from "../core/resource/contract";
import { connectionFields } from "./client/connection";
import { functions } from "./functions";
import { allocation } from "./resources/allocation";
import { withChildSteps } from "./resources/child-steps";
import { deployment } from "./resources/deployment";
import { node } from "./resources/node";
import { port, portGroup } from "./resources/port";
import { deployTemplate, runbook } from "./resources/step-list";

export const ironic: Module = {
  config: z.object(connectionFields),
  resources: [withChildSteps(node), port, portGroup, withChildSteps(deployment), allocation, runbook, deployTemplate],
  functions,
};
