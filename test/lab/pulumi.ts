import { mkdirSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { ensureGoProgram } from "./install";
import { CACHE_BIN } from "./paths";
import { which } from "./process";

const CLI_VERSION = "v3.277.0";

/** Holds the launcher of dynamic resources, which comes with a release of Pulumi but not with its Go modules. */
const LAUNCHERS = join(__dirname, "bin");

/** Whether PATH has a release of Pulumi, with its language hosts, other than the lab's own. */
export function hasInstalledPulumi(): boolean {
  const cli = which("pulumi");
  if (!cli || dirname(cli) === CACHE_BIN) return false;
  return which("pulumi-language-nodejs", [dirname(realpathSync(cli))]) !== undefined;
}

/** Makes sure that `pulumiEnv` leads to a Pulumi that can run a Node project. */
export async function ensurePulumi(): Promise<void> {
  if (hasInstalledPulumi()) return;
  await Promise.all([
    ensureGoProgram({
      name: "pulumi",
      module: "pulumi",
      package: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi",
      version: CLI_VERSION,
      ldflags: `-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=${CLI_VERSION}`,
    }),
    ensureGoProgram({
      name: "pulumi-language-nodejs",
      module: "language-nodejs",
      package: "github.com/pulumi/pulumi/sdk/v3/nodejs/cmd/pulumi-language-nodejs",
      version: "v3.68.0",
    }),
  ]);
}

/** The folders to put first on PATH. */
export const pulumiPath = () => (hasInstalledPulumi() ? [] : [CACHE_BIN, LAUNCHERS]);

/** The variables for a Pulumi that keeps everything under `folder` and asks nothing of the network. */
export function pulumiEnv(folder: string) {
  const backend = join(folder, "backend");
  mkdirSync(backend, { recursive: true });
  return {
    PATH: [...pulumiPath(), process.env.PATH].join(delimiter),
    PULUMI_HOME: join(folder, "home"),
    PULUMI_BACKEND_URL: pathToFileURL(backend).href,
    PULUMI_CONFIG_PASSPHRASE: "lab",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_NODEJS_TRANSPILE_ONLY: "true",
  };
}

/** The variables by which a developer's shell could point a test at their real servers or their Pulumi account. */
export const usersOwnSettings = () =>
  Object.keys(process.env).filter((name) => /^(PULUMI|IRONIC|OS|LIBVIRT)_/.test(name));
