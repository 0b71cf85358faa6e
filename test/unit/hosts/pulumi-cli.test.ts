import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { findEngine, parseCommand, readFromProc, readFromPs } from "../../../provider/hosts/pulumi-cli";

function kindOf(line, env = {}) {
  const { destroys, whole } = parseCommand(Array.isArray(line) ? line : line.split(" "), env);
  return whole ? "whole" : destroys ? "partial" : "up";
}

describe("the engine's command line", () => {
  test.for([
    "destroy",
    "down --yes",
    "dn -yf",
    "destroy --run-program --refresh --continue-on-error --parallel 1",
    "destroy --yes --skip-preview --client=127.0.0.1:4000 --exec-kind auto.inline --stack org/fleet/dev",
    "--non-interactive destroy",
    "-C fleet -s dev destroy",
    "--cwd=fleet -v=9 --logtostderr --logflow --color never -Qe destroy",
    "--config-file prod.yaml --tracing file:trace destroy",
    "destroy -stest",
    "destroy --stack up",
    "destroy -m clean up",
    "destroy -m --target",
    "destroy --target-dependents",
    "destroy --exclude-protected=false",
  ])("`pulumi %s` destroys the whole stack", (line) => expect(kindOf(line)).toBe("whole"));

  test.for([
    "destroy --target urn",
    "destroy --target=urn",
    "destroy -t urn",
    "destroy -turn",
    "destroy -yt urn",
    "destroy --exclude urn",
    "destroy -fx=urn",
    "destroy --exclude-protected",
    "destroy --exclude-protected=true --yes",
    "-s dev down --yes -t urn",
  ])("`pulumi %s` destroys a part", (line) => expect(kindOf(line)).toBe("partial"));

  test.for([
    "",
    "up",
    "up destroy",
    "up -m destroy",
    "update --stack destroy",
    "preview",
    "refresh",
    "watch",
    "-s destroy up",
    "-C destroy up",
    "--color destroy",
    "--message destroy up",
    "--a-flag-of-tomorrow destroy",
    "--yes destroy up",
    "-- destroy",
    "destroyer",
    // `-C "my destroy" up`, as `ps` prints it.
    "-C my destroy up",
    "--cwd=my down update",
  ])("`pulumi %s` is no destroy", (line) => expect(kindOf(line)).toBe("up"));

  test.for([
    ["destroy", { PULUMI_OPTION_TARGET: "urn" }, "partial"],
    ["destroy", { PULUMI_OPTION_EXCLUDE: "a,b" }, "partial"],
    ["destroy", { PULUMI_OPTION_EXCLUDE_PROTECTED: "1" }, "partial"],
    ["destroy", { PULUMI_OPTION_EXCLUDE_PROTECTED: "False" }, "whole"],
    ["destroy --exclude-protected=false", { PULUMI_OPTION_EXCLUDE_PROTECTED: "true" }, "whole"],
    ["destroy", { PULUMI_OPTION_YES: "true", PULUMI_OPTION_TARGET_DEPENDENTS: "true" }, "whole"],
    ["up", { PULUMI_OPTION_MESSAGE: "destroy" }, "up"],
  ])("`pulumi %s` with %j is %s", ([line, env, kind]) => expect(kindOf(line, env)).toBe(kind));

  test.for([
    [["up", "-s", "dev", "--config-file", "my file.yaml"], {}, "dev", "my file.yaml"],
    [["-s=org/dev", "destroy", "--config-file=a", "--config-file=b"], {}, "org/dev", "b"],
    [["up"], { PULUMI_OPTION_STACK: "dev", PULUMI_OPTION_CONFIG_FILE: "a" }, "dev", "a"],
    [["up", "-ysprod", "--config-file=b"], { PULUMI_OPTION_STACK: "dev", PULUMI_OPTION_CONFIG_FILE: "a" }, "prod", "b"],
    [["up", "-m", "--stack=x"], {}, undefined, undefined],
  ])("%j with %j names the stack %s and the config file %s", ([args, env, stack, configFile]) => {
    expect(parseCommand(args, env)).toMatchObject({ stack, configFile });
  });
});

describe("the engine", () => {
  const ADDRESS = "127.0.0.1:4000";
  const among = (...lines) => findEngine(0, ADDRESS, (pid) => ({ parent: pid + 1, words: lines[pid].slice() }))?.words;

  test("is the nearest ancestor that does not pass on its address, whatever its name", () => {
    const launchers = [
      ["sh", "launcher", ADDRESS],
      ["sh", "-c", `node plugin ${ADDRESS}`],
    ];
    expect(among(...launchers, ["infra", "up"], ["pulumi", "destroy"])).toEqual(["infra", "up"]);
    expect(among(["pulumi", "destroy", `--client=${ADDRESS}`])[1]).toBe("destroy");
  });

  test("is unknown if an ancestor cannot be read", () => {
    expect(among(["sh", ADDRESS])).toBeUndefined();
  });

  test("is read alike from /proc and from ps, which loses quoting", async ({ onTestFinished }) => {
    const long = "x".repeat(300);
    const child = spawn("sh", ["-c", "echo;read line", "two words", long]);
    onTestFinished(() => void child.kill());
    await once(child.stdout, "data");
    const words = ["sh", "-c", "echo;read line", "two words", long];
    expect(readFromProc(child.pid)).toMatchObject({ parent: process.pid, words, cwd: process.cwd() });
    expect(readFromPs(child.pid)).toEqual({ parent: process.pid, words: words.join(" ").split(" ") });
  });
});
