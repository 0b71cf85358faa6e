import { randomBytes } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { transformSync } from "esbuild";
import { parse, stringify } from "yaml";
import { IMAGES, withLabImages } from "./images";
import type { Json } from "./ironic-api";
import { CHECKOUT } from "./paths";
import { type Env, type Result, type Running, start, tempFolder } from "./process";
import { ensurePulumi, pulumiEnv, usersOwnSettings } from "./pulumi";

export interface ProjectOptions {
  /** The text of index.ts. */
  program?: string;
  /** A folder under examples/ to copy. */
  example?: string;
  /** More files, by path within the project. */
  files?: Record<string, string>;
  /** The default is a random name, which makes the project's ownership marks its own. */
  name?: string;
  stack?: string;
  config?: Record<string, unknown>;
  /** The provider sees no endpoint unless it is given here, as `lab.env` does, or in `config`. */
  env?: Env;
  /** Keys to set in Pulumi.yaml, such as `runtime` and `resources`. `plugins: undefined` leaves out our plugin. */
  manifest?: Record<string, unknown>;
  /** Has Pulumi compile `program` itself, as it does an example. That is slower than the default, esbuild. */
  tsNode?: boolean;
}

export type Project = Awaited<ReturnType<typeof createProject>>;

const TSCONFIG = {
  compilerOptions: { strict: true, target: "es2022", module: "nodenext", moduleResolution: "nodenext" },
};

/** It lies above the project, where Node finds it and the language host does not search all of it on every run. */
function linkModules(folder: string) {
  const modules = join(folder, "node_modules");
  mkdirSync(modules);
  symlinkSync(CHECKOUT, join(modules, "pulumi-baremetal"));
  for (const name of readdirSync(join(CHECKOUT, "node_modules"))) {
    if (!name.startsWith(".")) symlinkSync(join(CHECKOUT, "node_modules", name), join(modules, name));
  }
}

/** A Pulumi project in a temporary folder, with one empty stack, that uses this checkout's build. */
export async function createProject(options: ProjectOptions = {}) {
  await ensurePulumi();
  const folder = tempFolder("project");
  const dir = join(folder.path, "project");
  const tsNode = options.tsNode ?? options.example !== undefined;
  const env: Env = {
    ...Object.fromEntries(usersOwnSettings().map((name) => [name, undefined])),
    ...pulumiEnv(folder.path),
    PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
    NO_COLOR: "1",
    LAB_IMAGES: IMAGES,
    ...options.env,
  };

  const read = (path: string) => readFileSync(join(dir, path), "utf8");
  const readYaml = (path: string) => (existsSync(join(dir, path)) && parse(read(path))) || {};
  function write(path: string, text: string) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }

  function setProgram(program: string) {
    if (tsNode) write("index.ts", program);
    else write("index.js", transformSync(program, { loader: "ts", format: "cjs", target: "node20" }).code);
  }

  /** Starts a command, for a test that watches or signals it. */
  const spawn = (...args: string[]): Running => start("pulumi", ["--non-interactive", ...args], { cwd: dir, env });
  /** Runs a command, whatever its exit code. */
  const attempt = (...args: string[]): Promise<Result> => spawn(...args).done;
  /** Runs a command, and throws with its output unless it succeeds. */
  async function pulumi(...args: string[]): Promise<Result> {
    const result = await attempt(...args);
    if (result.code !== 0) throw new Error(`pulumi ${args.join(" ")} exited with ${result.code}:\n${result.output}`);
    return result;
  }
  const json = async (...args: string[]): Promise<Json> => JSON.parse((await pulumi(...args)).stdout);

  /** Creates a stack and selects it. */
  const initStack = (stack: string) => pulumi("stack", "init", stack);
  const stack = options.stack ?? "dev";

  /** Sets plain values, without the cost of a command. `undefined` removes a key. */
  function setConfig(values: Record<string, unknown>, ofStack = stack) {
    const settings = readYaml(`Pulumi.${ofStack}.yaml`);
    const qualified = Object.entries(values).map(([key, value]) => [key.includes(":") ? key : `${name}:${key}`, value]);
    const config = { ...settings.config, ...Object.fromEntries(qualified) };
    write(`Pulumi.${ofStack}.yaml`, stringify({ ...settings, config }));
  }

  /** The stack as `pulumi stack export` gives it: `{ resources, pending_operations, ... }`. */
  const state = async (...args: string[]) => (await json("stack", "export", ...args)).deployment;

  /** Loses the stack's state, as a lost laptop would. Its name and config stay. */
  async function forgetState() {
    await pulumi("stack", "rm", stack, "--force", "--yes", "--preserve-config");
    await initStack(stack);
  }

  linkModules(folder.path);
  if (options.example) {
    const filter = (path: string) => basename(path) !== "node_modules";
    cpSync(join(CHECKOUT, "examples", options.example), dir, { recursive: true, filter });
    for (const file of readdirSync(dir, { withFileTypes: true })) {
      if (file.isFile()) write(file.name, withLabImages(read(file.name)));
    }
  }
  const given = readYaml("Pulumi.yaml");
  const name: string = options.name ?? `${given.name ?? "test"}-${randomBytes(4).toString("hex")}`;
  const runtime = given.runtime ?? { name: "nodejs", options: { typescript: tsNode } };
  const plugins = { providers: [{ name: "baremetal", path: join(CHECKOUT, "bin") }] };
  write("Pulumi.yaml", stringify({ ...given, name, runtime, plugins, ...options.manifest }));
  if (!existsSync(join(dir, "package.json"))) write("package.json", JSON.stringify({ name, private: true }));
  if (!existsSync(join(dir, "tsconfig.json"))) write("tsconfig.json", JSON.stringify(TSCONFIG));
  if (!options.example) setProgram("");
  if (options.program !== undefined) setProgram(options.program);
  for (const [path, text] of Object.entries(options.files ?? {})) write(path, text);
  await initStack(stack);
  if (options.config) setConfig(options.config);

  return {
    name,
    stack,
    dir,
    /** Changes to it apply to later commands. */
    env,
    pulumi,
    attempt,
    spawn,
    up: (...args: string[]) => pulumi("up", "--yes", "--skip-preview", ...args),
    preview: (...args: string[]) => pulumi("preview", ...args),
    refresh: (...args: string[]) => pulumi("refresh", "--yes", "--skip-preview", ...args),
    destroy: (...args: string[]) => pulumi("destroy", "--yes", "--skip-preview", ...args),
    /** Prints the code that declares the resource; `--out`, with a path, writes it to a file. */
    import: (type: string, resource: string, id: string, ...args: string[]) =>
      pulumi("import", type, resource, id, "--yes", "--skip-preview", ...args),
    /** Runs `pulumi-baremetal` in the project, whatever its exit code. */
    cli: (...args: string[]) => start(join(CHECKOUT, "bin/pulumi-baremetal"), args, { cwd: dir, env }).done,
    outputs: () => json("stack", "output", "--json", "--show-secrets"),
    state,
    /** The resources in state, without the stack itself and its providers. */
    resources: async (...args: string[]): Promise<Json[]> =>
      ((await state(...args)).resources ?? []).filter(({ type }: Json) => !/^pulumi:(pulumi|providers):/.test(type)),
    setProgram,
    setConfig,
    setSecret: (key: string, value: string) => pulumi("config", "set", "--secret", key, "--", value),
    initStack,
    forgetState,
    read,
    write,
    /** Deletes the folder. What the stack made on a server stays. */
    remove: folder.remove,
  };
}
