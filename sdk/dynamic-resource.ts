import * as pulumi from "@pulumi/pulumi";
import type { Path } from "../provider/core/runtime/values";
import { CONTEXT_KEY, type Context, PREVIEW_KEY } from "../provider/hosts/dynamic/context";
import type { Method } from "../provider/hosts/dynamic/host";
import { requireEngineLink } from "./engine-link";
import { isPlain } from "./properties";

// Pulumi serialises these two into state. They hold no logic, so a stack always runs the package that is installed.
function serve(method: Method, args: unknown[]) {
  return require("pulumi-baremetal/dynamic/host").serve(method, args);
}
const provider: pulumi.dynamic.ResourceProvider = {
  configure: (...args) => serve("configure", args),
  check: (...args) => serve("check", args),
  diff: (...args) => serve("diff", args),
  create: (...args) => serve("create", args),
  read: (...args) => serve("read", args),
  update: (...args) => serve("update", args),
  delete: (...args) => serve("delete", args),
};

const SECONDS: Record<string, number> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };

/** Reads a duration as Go writes it, such as "1h30m". The engine has refused any other before a step runs. */
function seconds(duration: string): number {
  const parts = [...duration.matchAll(/([\d.]+)([a-zµ]+)/g)];
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (SECONDS[unit] ?? 0), 0);
}

async function secretPaths(value: unknown, path: Path): Promise<Path[]> {
  if (typeof value !== "object" || value === null || pulumi.Resource.isInstance(value)) return [];
  if (!isPlain(value)) return (await pulumi.isSecret(pulumi.output(value))) ? [path] : [];
  return (await Promise.all(Object.entries(value).map(([key, member]) => secretPaths(member, [...path, key])))).flat();
}

/** A promise rather than an output, which would make the resource depend on its parent, and so on its siblings. */
async function contextOf(token: string, urn: pulumi.Output<string>, inputs: object, opts: pulumi.ResourceOptions) {
  const limits = Object.entries(opts.customTimeouts ?? {}).filter(([, limit]) => limit);
  const context: Context = {
    token,
    urn: await new Promise((resolve) => urn.apply(resolve)),
    timeouts: Object.fromEntries(limits.map(([step, limit]) => [step, seconds(limit)])),
    ignoreChanges: opts.ignoreChanges ?? [],
    replaceOnChanges: opts.replaceOnChanges,
    secrets: await secretPaths(inputs, []),
  };
  return JSON.stringify(context);
}

/** Options that Pulumi would ignore, or fail on without a reason. */
function unsupported(token: string, opts: pulumi.CustomResourceOptions): string | undefined {
  if (opts.import || opts.id) return "be imported or read by id. Declare it under the name it has, and it is adopted";
  if (opts.provider || opts.parent?.getProvider(token)) {
    return "use a Provider, only the stack's `baremetal:` config and the environment";
  }
  return undefined;
}

/** A resource that Pulumi's dynamic host serves, with the plugin's handlers. */
export abstract class DynamicResource extends pulumi.dynamic.Resource {
  constructor(token: string, name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions = {}) {
    requireEngineLink();
    const lacking = unsupported(token, opts);
    if (lacking) {
      throw new pulumi.RunError(`"${name}" comes from pulumi-baremetal/dynamic, so it cannot ${lacking}.`);
    }
    const [pkg, service, type] = token.split(":");
    const module = `${pkg}/${service}`;
    const urn = pulumi.createUrn(name, `pulumi-nodejs:dynamic/${module}:${type}`, opts.parent);
    const hidden = {
      [CONTEXT_KEY]: contextOf(token, urn, inputs, opts),
      ...(pulumi.runtime.isDryRun() && { [PREVIEW_KEY]: true }),
    };
    super(provider, name, { ...inputs, ...hidden }, opts, module, type);
  }
}
