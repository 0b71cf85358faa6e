import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Project } from "../project";

/** What has to run when the demo ends, however it ends. */
export const cleanups: (() => unknown)[] = [];

export const heading = (text: string) => console.log(`\n=== ${text}\n`);

/** Runs the project's commands on our terminal, if there is one, for Pulumi's live display. */
export const visibly =
  (project: Project) =>
  async (...args: string[]) => {
    console.log(`$ pulumi ${args.join(" ")}`);
    const unasked = args[0] === "preview" ? [] : ["--yes", "--skip-preview"];
    const cli = spawn("pulumi", [...args, ...unasked], {
      cwd: project.dir,
      env: { ...process.env, ...project.env, NO_COLOR: process.env.NO_COLOR },
      stdio: "inherit",
    });
    cleanups.unshift(() => cli.kill("SIGKILL"));
    const [code] = await once(cli, "exit");
    if (code !== 0) throw new Error(`pulumi ${args[0]} failed`);
  };
