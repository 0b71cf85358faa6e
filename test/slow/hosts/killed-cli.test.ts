import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECKOUT } from "../../../tools/lab/paths";
import { until, which } from "../../../tools/lab/process";
import { HOSTS, stackOf } from "../../e2e/machines";

const LAUNCHERS = { plugin: "pulumi-resource-baremetal", dynamic: "pulumi-resource-pulumi-nodejs" };

test.concurrent.for(HOSTS)(
  "the %s host ends with a killed CLI, though a shell stands between them",
  async (host, context) => {
    const { project, proxy, declare, states } = await stackOf(context, host, "");
    const name = LAUNCHERS[host];
    const launcher = which(name, [join(CHECKOUT, "bin"), ...project.env.PATH.split(":")]);
    const [shell, status] = [join(project.dir, "shell"), join(project.dir, "status")];
    project.write(`shell/${name}`, `#!/bin/sh\n"${launcher}" "$@"\ncode=$?\necho $code > "${status}"\n`);
    chmodSync(join(shell, name), 0o755);
    project.env.PATH = `${shell}:${project.env.PATH}`;
    project.write("Pulumi.yaml", project.read("Pulumi.yaml").replace(join(CHECKOUT, "bin"), shell));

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
