// Without this check, an inline program that loads two copies of @pulumi/pulumi registers nothing. Pulumi swallows each
// failed registration, takes the program for empty, and sets out to delete all that the stack holds.
import { RunError, runtime } from "@pulumi/pulumi";
import { ResourceMonitorClient } from "@pulumi/pulumi/proto/resource_grpc_pb";

/** Stops a program whose connection to the engine belongs to another copy of @pulumi/pulumi. */
export function requireEngineLink(): void {
  const monitor = runtime.getMonitor() as { getChannel?: unknown } | undefined;
  // Mocks have no channel.
  if (!monitor?.getChannel || monitor instanceof ResourceMonitorClient) return;
  throw new RunError(
    "Two copies of @pulumi/pulumi are loaded: pulumi-baremetal uses one, and another runs this program. List them with `npm ls @pulumi/pulumi`, and keep one.",
  );
}
