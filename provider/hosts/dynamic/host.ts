// What the serialised provider in a stack's state loads. Old states call it too, so its export must keep its shape.
import * as pulumi from "@pulumi/pulumi";
import { catalog } from "../../catalog";
import { ignoring } from "../../core/lifecycle/diff";
import { type Call, Handlers } from "../../core/lifecycle/handlers";
import { PACKAGE } from "../../core/resource/package-schema";
import { messageOf } from "../../core/runtime/errors";
import { type Bag, child, compact, filterValues, isBag, mapValues } from "../../core/runtime/values";
import { keptGuards, leavesGuardsUnset, strictestGuards, withCurrentGuards } from "../../core/safety/guards";
import { removalSettings } from "../../core/safety/removals";
import { ownSettings } from "../../project";
import { endWithEngine, engineAddress } from "../lifetime";
import { currentConfig, surroundings } from "../pulumi-cli";
import { assertValidStackConfig, describeKept, predecessorsOf } from "../stack-guards";
import { CONTEXT_KEY, GUARDS_KEY, PREVIEW_KEY, pluginUrnEnd, withoutCarried } from "./context";
import { Request } from "./request";

/** The `baremetal:` settings that Pulumi handed over: the current ones if the program runs, and else the last `up`'s. */
let given: Bag = {};
let previewing = false;
let starting: Promise<{ handlers: Handlers; guards: Bag }> | undefined;

/**
 * Configures the handlers at the first call. Pulumi carries on after a failed `configure`, so bad config has to fail each
 * call instead. `checked` is the old inputs of a check, if the run begins with one.
 */
async function start({ urn }: Request, checked?: Bag) {
  // Messages reach the resource's line through the engine.
  pulumi.runtime.resetOptions("", "", -1, engineAddress ?? "", "", false, "");
  endWithEngine({ hasCalled: true });
  const warn = (message: string) => pulumi.log.warn(message);

  const current = checked ? given : await currentConfig(urn);
  if (!current) await warn("`pulumi config` failed, so the guards of the last `pulumi up` apply.");
  const stackConfig = current ?? {};
  const inStack = leavesGuardsUnset(stackConfig) ? await predecessorsOf(urn, given) : [];
  if (!inStack)
    await warn("`pulumi stack export` failed, so a guard that only the stack's state records may be missed.");
  const kept = keptGuards(stackConfig, [given, ...(inStack ?? []), ...[checked?.[GUARDS_KEY]].filter(isBag)]);
  if (current) await Promise.all(describeKept(kept).map(warn));

  // State may hold a misspelt key that has since been corrected.
  const known = filterValues(given, (_, key) => key in catalog.config.shape);
  const config = withCurrentGuards({ ...known, ...kept }, "default", stackConfig);
  const handlers = new Handlers(catalog, process.env, {
    ...surroundings,
    stackConfig: async () => forHandlers(stackConfig),
  });
  assertValidStackConfig(handlers, stackConfig);
  handlers.configure(config);
  return { handlers, guards: strictestGuards([config]) };
}

/** The handlers know a resource by the plugin's URN, and `baremetal:remove` may give the one in state. */
function forHandlers(stackConfig: Bag): Bag {
  return { ...stackConfig, remove: removalSettings(stackConfig).remove?.map(pluginUrnEnd) };
}

function started(request: Request, checked?: Bag) {
  starting ??= start(request, checked);
  return starting;
}

const existing = (id: string, state: Bag) => ({ id, state: withoutCarried(state) });

/** Pulumi previews no create or update of a dynamic resource, so check and diff do it. */
const preview = (request: Request, step: (call: Call) => Promise<unknown>) =>
  request.run("read", (call) => step({ ...call, preview: true }));

/** The resources that the program has declared. A diff of any other belongs to a refresh or to a replacement's forecast. */
const declared = new Set<string>();

const methods: Required<pulumi.dynamic.ResourceProvider<Bag, Bag>> = {
  async configure({ config }) {
    // Pulumi's interface cannot list the keys, and only the list shows a misspelt one.
    const all = child(config, "rawConfig");
    const known = mapValues(catalog.config.shape, (_, key) => config.get(`${PACKAGE}:${key}`));
    given = compact({ ...(isBag(all) && ownSettings(all)), ...known });
  },

  async check(olds, news) {
    const request = new Request(news);
    const { handlers, guards } = await started(request, olds);
    previewing = news[PREVIEW_KEY] === true;
    declared.add(request.urn);
    const { inputs, failures } = await handlers.check(request.urn, request.inputs);
    if (previewing && failures.length === 0 && olds[CONTEXT_KEY] === undefined)
      await preview(request, (call) => handlers.create(call, inputs));
    return { inputs: request.reply({ ...inputs, [GUARDS_KEY]: guards }), failures };
  },

  async diff(id, olds, news) {
    const request = new Request(news);
    const { handlers } = await started(request);
    const { ignoreChanges, replaceOnChanges = [] } = request.context;
    const diff = handlers.diff(request.urn, existing(id, olds), request.inputs, ignoreChanges);
    // The engine applies `replaceOnChanges` to the changed keys, which a dynamic provider has no way to report.
    const isListed = ignoring(replaceOnChanges);
    const replacing = diff.differences.filter(({ replaces, path }) => replaces || isListed(path));
    if (previewing && declared.has(request.urn) && diff.changed && replacing.length === 0)
      await preview(request, (call) => handlers.update(call, existing(id, olds), request.inputs, ignoreChanges));
    // Only an update can bring a new name or time limit into the state that a later delete gets.
    const kept = ({ context: { urn, timeouts } }: Request) => `${urn} ${timeouts.delete} ${timeouts.read}`;
    return {
      changes: diff.changed || kept(new Request(olds)) !== kept(request),
      replaces: [...new Set(replacing.map(({ path }) => String(path[0])))],
      deleteBeforeReplace: diff.deleteFirst,
    };
  },

  async create(inputs) {
    const request = new Request(inputs);
    const { handlers } = await started(request);
    const { id, state } = await request.run("create", (call) => handlers.create(call, request.inputs));
    return { id, outs: request.reply(state) };
  },

  async read(id, state = {}) {
    const request = new Request(state);
    const { handlers } = await started(request);
    const read = await request.run("read", (call) => handlers.read(call, existing(id, request.inputs)));
    return read ? { id: read.id, props: request.reply(read.state) } : { id: "" };
  },

  async update(id, olds, news) {
    const request = new Request(news);
    const { handlers } = await started(request);
    const { state } = await request.run("update", (call) =>
      handlers.update(call, existing(id, olds), request.inputs, request.context.ignoreChanges),
    );
    return { outs: request.reply(state) };
  },

  async delete(id, state) {
    const request = new Request(state);
    const { handlers } = await started(request);
    await request.run("delete", (call) => handlers.delete(call, existing(id, request.inputs)));
  },
};

export type Method = keyof typeof methods;

export async function serve(method: Method, args: unknown[]): Promise<unknown> {
  try {
    return await Reflect.apply(methods[method], undefined, args);
  } catch (error) {
    // Pulumi's host prints the stack of whatever is thrown.
    throw Object.assign(error instanceof Error ? error : new Error(messageOf(error)), { stack: "" });
  }
}
