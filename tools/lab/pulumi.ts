import { linkSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { digest, ensureGoProgram, ensureMade, ensureVenv, type GoProgram, go } from "./install";
import { CACHE_BIN } from "./paths";
import { which } from "./process";

const CLI_VERSION = "v3.277.0";
const OLD_HOST_VERSION = "v3.68.0";
const YAML_HOST_VERSION = "v1.25.0";
const HOST_SOURCE = join(__dirname, "go/pulumi/host");

/** Pulumi wants its hosts beside it. Each edition of ours gets a folder, so that no checkout rebuilds another's. */
const EDITION = digest(
  [
    CLI_VERSION,
    OLD_HOST_VERSION,
    YAML_HOST_VERSION,
    ...readdirSync(HOST_SOURCE).map((file) => readFileSync(join(HOST_SOURCE, file))),
  ].join(),
);
const PULUMI_BIN = join(CACHE_BIN, EDITION);

/** Holds the launcher of dynamic resources, which comes with a release of Pulumi but not with its Go modules. */
const LAUNCHERS = join(__dirname, "bin");

/** Whether PATH has a release of Pulumi, with its language hosts, other than the lab's own. */
export function hasInstalledPulumi(): boolean {
  const cli = which("pulumi");
  if (!cli || cli.startsWith(CACHE_BIN)) return false;
  return which("pulumi-language-nodejs", [dirname(realpathSync(cli))]) !== undefined;
}

/** A program that is the same in every edition is built once, and linked into each. */
async function ensureShared(program: GoProgram) {
  const built = await ensureGoProgram(program);
  const path = join(PULUMI_BIN, program.name);
  await ensureMade(path, program.version, async () => {
    rmSync(path, { force: true });
    linkSync(built, path);
  });
}

/** An old host, and in front of it ours, which adds code generation. See go/pulumi/host. */
async function ensureHost(language: "nodejs" | "python") {
  const name = `pulumi-language-${language}`;
  await ensureShared({
    name: `${name}-${OLD_HOST_VERSION}`,
    module: "old-hosts",
    package: `github.com/pulumi/pulumi/sdk/v3/${language}/cmd/${name}`,
    version: OLD_HOST_VERSION,
  });
  await ensureOurHost(name);
}

async function ensureOurHost(name: string, tags?: string) {
  // Built after the CLI, it has next to nothing left to compile.
  await ensureCli();
  await ensureGoProgram({ name: join(EDITION, name), module: "pulumi", package: "./host", tags, version: EDITION });
}

const ensureCli = () =>
  ensureShared({
    name: "pulumi",
    module: "pulumi",
    package: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi",
    version: CLI_VERSION,
    ldflags: `-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=${CLI_VERSION}`,
  });

/** Makes sure that `pulumiEnv` leads to a Pulumi that can run a Node project. */
export async function ensurePulumi(): Promise<void> {
  if (!hasInstalledPulumi()) await Promise.all([ensureCli(), ensureHost("nodejs")]);
}

async function ensurePythonHost() {
  await ensureHost("python");
  // The host starts programs through a script that it expects beside itself.
  const name = "pulumi-language-python-exec";
  await ensureMade(join(PULUMI_BIN, name), OLD_HOST_VERSION, async () => {
    const sdk = await go("old-hosts", "list", "-m", "-f", "{{.Dir}}", "github.com/pulumi/pulumi/sdk/v3");
    writeFileSync(join(PULUMI_BIN, name), readFileSync(join(sdk.trim(), "python/cmd", name)));
  });
}

const ensureYamlHost = () =>
  ensureShared({
    name: "pulumi-language-yaml",
    module: "language-yaml",
    package: "github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml",
    version: YAML_HOST_VERSION,
  });

/** Makes Pulumi able to run another language. Returns the `runtime` for a project's Pulumi.yaml. */
export async function ensurePulumiLanguage(language: "yaml" | "python") {
  if (!hasInstalledPulumi()) await (language === "yaml" ? ensureYamlHost() : ensurePythonHost());
  if (language === "yaml") return { name: "yaml" };
  // The last two are what a generated SDK imports.
  const bin = await ensureVenv("python", ["pulumi==3.248.0", "pip", "parver", "semver"]);
  return { name: "python", options: { virtualenv: dirname(bin) } };
}

/** Makes Pulumi able to generate Go code. The lab has no host that runs Go, so a program uses the Automation API. */
export async function ensureGoGenerator() {
  if (!hasInstalledPulumi()) await ensureOurHost("pulumi-language-go", "golang");
}

/** The folders to put first on PATH. */
export const pulumiPath = () => (hasInstalledPulumi() ? [] : [PULUMI_BIN, LAUNCHERS]);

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
