import { version } from "../../../package.json";
import { catalog } from "../../catalog";
import { Handlers } from "../../core/lifecycle/handlers";
import { packageSchema } from "../../core/resource/package-schema";
import { inState } from "../stack-state";
import type { Backend } from "./service";

export const backend: Backend = {
  handlers: new Handlers(catalog, process.env, { inState }),
  // `pulumi package add` needs the version, which schema.json leaves out.
  schema: () => JSON.stringify({ ...packageSchema(catalog), version }),
};
