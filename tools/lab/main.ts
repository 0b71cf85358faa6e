// npm run lab -- up | env | down
import { spawn } from "node:child_process";
import { mkdirSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { requireRunningLab, runningLab } from "./addresses";
import { exclusively } from "./install";
import { ensureIronic } from "./ironic";
import { ensureLibvirt } from "./libvirt";
import { CACHE, CHECKOUT } from "./paths";
import { signal, until } from "./process";
import { ensurePulumi, pulumiEnv, pulumiPath } from "./pulumi";

function startKeeper() {
  mkdirSync(CACHE, { recursive: true });
  const logPath = join(CACHE, "keeper.log");
  const log = openSync(logPath, "w");
  const keeper = spawn(process.execPath, ["--import", "tsx", join(__dirname, "keeper.ts")], {
    cwd: CHECKOUT,
    detached: true,
    stdio: ["ignore", log, log],
  });
  keeper.unref();
  const started = () => {
    if (keeper.exitCode !== null) throw new Error(readFileSync(logPath, "utf8").trim());
    return runningLab();
  };
  return until("the lab to start", started, 600_000);
}

async function up() {
  await Promise.all([ensurePulumi(), ensureIronic(), ensureLibvirt()]);
  const lab = await exclusively(CACHE, async () => runningLab() ?? startKeeper());
  console.log(`Ironic        ${lab.ironic.endpoint}
Ironic, slow  ${lab.slowIronic.endpoint}
libvirt       ${lab.libvirt.uri}

Use it with:   eval "$(npm run --silent lab -- env)"
Stop it with:  npm run lab -- down`);
}

async function env() {
  const lab = requireRunningLab();
  const variables = {
    ...pulumiEnv(lab.pulumi),
    IRONIC_ENDPOINT: lab.ironic.endpoint,
    LIBVIRT_DEFAULT_URI: lab.libvirt.uri,
  };
  const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
  for (const [name, value] of Object.entries(variables)) {
    // npm has put folders of its own on our PATH, so the shell's is extended, not replaced.
    const text =
      name === "PATH" ? `${quote([...pulumiPath(), join(CHECKOUT, "bin")].join(":"))}:"$PATH"` : quote(value);
    console.log(`export ${name}=${text}`);
  }
}

async function down() {
  const lab = runningLab();
  if (!lab) return console.log("The lab is not running.");
  signal(lab.pid, "SIGTERM");
  await until("the lab to stop", () => !runningLab());
  console.log("The lab has stopped.");
}

async function usage() {
  throw new Error("Usage: npm run lab -- up | env | down");
}

const command = new Map(Object.entries({ up, env, down })).get(process.argv[2] ?? "") ?? usage;
command().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
