import { catalog } from "../catalog";
import { Handlers } from "../core/handlers";
import { packageSchema } from "../core/schema";
import type { Backend } from "./service";

export const backend: Backend = {
  handlers: new Handlers(catalog),
  schema: () => JSON.stringify(packageSchema(catalog)),
};
