import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../../../tools/lab/process";
import { HOSTS, stackOf } from "../../e2e/machines";

test.concurrent.for(HOSTS)(
  "the %s host ends with a killed CLI, though a shell stands between them",
  async (host, context) => {
    const { project, proxy, declare, states, launchThrough } = await stackOf(context, host, "");
    const status = join(project.dir, "status");
    launchThrough((provider) => `${provider}; echo $? > "${status}"`);

    declare('machine("a");');
    const held = proxy.inject({ at: ({ json }) => json?.target === "manage", times: Infinity, fault: "stall" });
    const cli = project.spawn("up", "--yes", "--skip-preview");
    await Promise.race([held.reached, cli.done.then(({ output }) => Promise.reject(new Error(output)))]);
    expect(existsSync(status)).toBe(false);
    cli.kill("SIGKILL");
    // 1 is the provider's own exit, which runs its exit handlers. A signal would give 128 or more.
    expect(await until("the provider to exit", () => existsSync(status) && readFileSync(status, "utf8"))).toBe("1\n");
    expect(await states()).toEqual({ a: "enroll" });
  },
);
