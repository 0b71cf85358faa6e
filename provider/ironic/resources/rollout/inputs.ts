import { z } from "zod";
import { checkProbe, httpUrl, readinessFields } from "../../../core/resource/readiness";
import { object, optional, required, text } from "../../../core/schema/fields";
import { duration } from "../../../core/schema/units";

const hook = object(
  "RolloutHook",
  {
    command: optional(
      z.array(z.string()).refine(([program]) => !!program, "must start with a program"),
      "A program and its arguments, run without a shell. `BAREMETAL_NODE` and `BAREMETAL_NODE_UUID` in its environment name the machine.",
    ),
    url: optional(httpUrl, "A URL that is sent a POST which names the machine, and must answer with a 2xx status."),
    timeout: optional(duration, "How long the hook may take.", { default: "30m" }),
  },
  ({ command, url }, complain) => {
    if ((command === undefined) === (url === undefined)) complain([], "needs either command or url");
  },
);

export const rollout = object("Rollout", {
  group: required(
    text,
    "The group's name. Its members are this stack's machines whose Node or Deployment gives the same one.",
  ),
  maxUnavailable: optional(z.int().positive(), "The most members that may be down at once.", { default: 1 }),
  maxFailures: optional(z.int().positive(), "After this many members fail in one run, the rest are left untouched.", {
    default: 1,
  }),
  skipReadyCheck: optional(
    z.boolean(),
    "Whether a member counts as back as soon as Ironic has finished, which is before its operating system is up. Without this or `readyWhen`, no member is taken down.",
    { default: false },
  ),
  before: optional(
    hook,
    "Runs just before a member is taken down, for example to drain it. If this fails, the machine is not touched.",
  ),
  after: optional(
    hook,
    "Runs when the member is up again, before another member goes down in its place. If `pulumi up` is interrupted first, the next `pulumi up` runs it.",
  ),
});

export const readyWhen = object(
  "ReadyWhen",
  readinessFields(
    "the first address in a Deployment's `network` or `networkData`, or else the node's name",
    "Ironic has finished",
  ),
  checkProbe,
);

export type Hook = z.output<typeof hook>;
export type Rollout = z.output<typeof rollout>;
export type ReadyWhen = z.output<typeof readyWhen>;
