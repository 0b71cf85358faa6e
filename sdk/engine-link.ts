import { dirname, join } from "node:path";
import { RunError, runtime } from "@pulumi/pulumi";
import { PULUMI_PATH } from "./pulumi-path";

/**
 * Stops an inline program that another copy of @pulumi/pulumi runs. Pulumi would swallow each failed registration,
 * take the program for empty, and delete all that the stack holds.
 */
export function requireEngineLink(): void {
  const monitor = runtime.getMonitor() as { getChannel?: unknown } | undefined;
  // Mocks have no channel.
  if (!monitor?.getChannel) return;
  const { ResourceMonitorClient } = require(join(dirname(PULUMI_PATH), "proto/resource_grpc_pb"));
  if (monitor instanceof ResourceMonitorClient) return;
  throw new RunError(
    `Two copies of @pulumi/pulumi are loaded: pulumi-baremetal uses ${dirname(PULUMI_PATH)}, and another runs this program. Leave one: see \`npm ls @pulumi/pulumi\`.`,
  );
}
