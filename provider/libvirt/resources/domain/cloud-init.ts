// Asks cloud-init how it ended, through QEMU's guest agent.
import { z } from "zod";
import { ProviderError } from "../../../core/runtime/errors";
import type { WriteHost } from "../../client/host";
import { hasCode } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import type { Xml } from "../../client/xml";

const ANSWER_SECONDS = 10;
const STATUS = { path: "cloud-init", arg: ["status", "--wait", "--long"], "capture-output": true };
/** The errors of the guest agent that a retry cannot mend. */
const HOPELESS = /has been disabled|is not allowed|No such file or directory|Permission denied/;

const reply = z.object({
  return: z.object({
    pid: z.number().optional(),
    exited: z.boolean().optional(),
    exitcode: z.number().optional(),
    "out-data": z.string().default(""),
    "err-data": z.string().default(""),
  }),
});

export const agentChannelOf = (xml: Xml) =>
  xml.all("devices/channel/target").find((target) => target.get("@name") === "org.qemu.guest_agent.0");

/** Judges what `cloud-init status --wait --long` printed. Exit code 2 means that cloud-init is done, with warnings. */
export function verdictOn(exitCode: number, printed: string): { outcome: "done" | "warned" | "failed"; said: string } {
  // `cloud-init status --wait` prints dots while it waits.
  const said = printed.replace(/^\.*\s*/, "").trim();
  const status = /^status: (.*)/m.exec(said)?.[1] ?? "";
  // An administrator turns cloud-init off with this file, once it has done its work.
  const done = status.endsWith("done") || (status === "disabled" && said.includes("cloud-init.disabled"));
  return { said, outcome: !done || ![0, 2].includes(exitCode) ? "failed" : exitCode === 2 ? "warned" : "done" };
}

/** Returns a check for `awaitReady`, which gives the reason why cloud-init is not done, and throws if it failed. */
export function cloudInitCheck(host: WriteHost, domain: Ref): (live: Xml) => Promise<string | undefined> {
  let pid: number | undefined;
  let done = false;

  async function send(execute: string, args: object) {
    const text = await host.call(
      "agentCommand",
      domain,
      JSON.stringify({ execute, arguments: args }),
      ANSWER_SECONDS,
      0,
    );
    return reply.parse(JSON.parse(text ?? "")).return;
  }

  return async (live) => {
    if (done) return undefined;
    if (agentChannelOf(live)?.get("@state") !== "connected") {
      pid = undefined;
      return "its guest agent has not started; the guest needs qemu-guest-agent";
    }
    try {
      pid ??= (await send("guest-exec", STATUS)).pid;
      const { exited, exitcode, "out-data": out, "err-data": err } = await send("guest-exec-status", { pid });
      if (exited) pid = undefined;
      // The command has no exit code while it runs, or if a reboot of the guest killed it.
      if (exitcode === undefined) return "cloud-init is still running";
      const { outcome, said } = verdictOn(exitcode, [out, err].map((data) => Buffer.from(data, "base64")).join(""));
      if (outcome === "failed")
        throw new ProviderError(`cloud-init did not succeed in domain ${domain.name}:\n${said}`);
      if (outcome === "warned")
        host.operation.warn(`cloud-init is done in domain ${domain.name}, with warnings:\n${said}`);
      done = true;
      return undefined;
    } catch (error) {
      if (!hasCode(error)) throw error;
      if (HOPELESS.test(error.reason)) {
        throw new ProviderError(
          `The guest agent of domain ${domain.name} cannot run cloud-init (${error.reason}). ` +
            "The guest needs cloud-init, and an agent that allows guest-exec. Otherwise use readyWhen.tcpPort or url.",
        );
      }
      // An agent that has restarted no longer knows the process.
      pid = undefined;
      return error.reason;
    }
  };
}
