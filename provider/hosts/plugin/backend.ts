import { catalog } from "../../catalog";
import { Handlers } from "../../core/lifecycle/handlers";
import { packageSchema } from "../../core/resource/package-schema";
import { inState } from "../stack-state";
import type { Backend } from "./service";

export const backend: Backend = {
  handlers: new Handlers(catalog, process.env, { inState }),
  schema: () => JSON.stringify(packageSchema(catalog)),
};
