import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { ensurePrograms } from "../../tools/lab/install";
import { CHECKOUT } from "../../tools/lab/paths";
import { until } from "../../tools/lab/process";

/** Starts `pulumi-baremetal` on a pseudo-terminal, where a test can type. */
export async function onTerminal({ onTestFinished }, project, line: string) {
  await ensurePrograms({ script: "bsdutils" });
  const command = `stty rows 50 cols 200; exec '${join(CHECKOUT, "bin/pulumi-baremetal")}' ${line}`;
  const env = { ...process.env, ...project.env, TERM: "xterm" };
  const script = spawn("script", ["--quiet", "--return", "--command", command, "/dev/null"], { cwd: project.dir, env });
  onTestFinished(() => void script.kill());
  let screen = "";
  script.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
  });
  const done = once(script, "close").then(([code]) => ({ code, screen }));
  const asked = (words = 'Type "yes"') =>
    until("the question", () => screen.includes(words) || script.exitCode !== null);
  return {
    done,
    asked,
    type: (keys: string) => void script.stdin.write(keys),
    async answer(keys: string) {
      await asked();
      script.stdin.write(keys);
      return done;
    },
  };
}
