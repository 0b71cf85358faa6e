import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { livingMembers, startDaemon } from "../../../tools/lab/daemon";
import { ensureMade } from "../../../tools/lab/install";
import { CHECKOUT } from "../../../tools/lab/paths";
import { start, tempFolder, until } from "../../../tools/lab/process";

function scratch(name) {
  const folder = tempFolder("test");
  onTestFinished(folder.remove);
  return join(folder.path, name);
}

test("concurrent callers install a thing once, and again for a new version", async () => {
  const path = scratch("thing");
  let installs = 0;
  const install = async () => {
    await sleep(20);
    writeFileSync(path, String(++installs));
  };
  await Promise.all([1, 2, 3].map(() => ensureMade(path, "1", install)));
  expect(installs).toBe(1);
  await ensureMade(path, "2", install);
  expect(installs).toBe(2);
});

test("an installation that broke off is not taken for done", async () => {
  const path = scratch("thing");
  const breakOff = async () => {
    writeFileSync(path, "half");
    throw new Error("disk full");
  };
  await expect(ensureMade(path, "1", breakOff)).rejects.toThrow("disk full");
  await expect(ensureMade(path, "1", breakOff)).rejects.toThrow("disk full");
});

test("a service that dies while starting fails with its log", async () => {
  const daemon = startDaemon("sh", ["-c", "echo no such option; exit 3"], { log: scratch("log") });
  await expect(daemon.ready(() => false)).rejects.toThrow(/exited with 3.*no such option/s);
});

test("services and their folders go when the process that started them is killed", async () => {
  const script = `
    const { path } = require("./tools/lab/process").tempFolder("test");
    const { pid } = require("./tools/lab/daemon").startDaemon("sh", ["-c", "sleep 600 & wait"], { log: path + "/log" });
    console.log(JSON.stringify({ path, pid }));`;
  const owner = start(process.execPath, ["--require", "tsx/cjs", "-e", script], { cwd: CHECKOUT });
  const { path, pid } = JSON.parse(await until("the service", () => /\{.*\}/.exec(owner.output())?.[0]));
  expect(livingMembers(pid)).toContain(pid);
  owner.kill("SIGKILL");
  await until("the folder to go", () => !existsSync(path));
  await until("the service to end", () => livingMembers(pid).length === 0);
});
