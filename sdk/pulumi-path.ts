import { dirname } from "node:path";

/**
 * The program's own copy of @pulumi/pulumi. A package that is linked from a clone would find the clone's, and in an
 * inline program two copies cannot share the connection to the engine.
 */
export const PULUMI_PATH = require.resolve("@pulumi/pulumi", {
  paths: [dirname(process.argv[1] ?? "."), process.cwd(), __dirname],
});
