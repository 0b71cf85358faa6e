// What the serialised provider in a stack's state loads. Old states call it too, so its export must keep its shape.
import * as pulumi from "@pulumi/pulumi";
import { catalog } from "../../catalog";
import { type Call, Handlers } from "../../core/lifecycle/handlers";
import { PACKAGE } from "../../core/resource/package-schema";
import { messageOf } from "../../core/runtime/errors";
import { type Bag, compact, mapValues } from "../../core/runtime/values";
import { withCurrentGuards } from "../../core/safety/guards";
import { currentConfig, inState } from "../stack-state";
import { CONTEXT_KEY, withoutCarried } from "./context";
import { Request } from "./request";

const PARENT_CHECK_MS = 250;

let config: Bag = {};
let configured: Handlers | undefined;

/** Pulumi carries on after a failed `configure`, so bad config has to fail each call instead. */
function handlers(): Handlers {
  if (configured) return configured;
  const fresh = new Handlers(catalog, process.env, { inState });
  fresh.configure(config);
  // Messages reach the resource's line through the engine, whose address is this process's last argument.
  pulumi.runtime.resetOptions("", "", -1, process.argv.at(-1) ?? "", "", false, "");
  // No machine should be changed for a CLI that was killed.
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && process.exit(1), PARENT_CHECK_MS).unref();
  configured = fresh;
  return fresh;
}

let guarded: Promise<void> | undefined;

/** A run that begins with no check is a destroy or a refresh, and got the config of the last `up`. */
function obeyCurrentGuards({ urn }: Request): Promise<void> {
  guarded ??= configured
    ? Promise.resolve()
    : currentConfig(urn).then((current) => {
        if (current) config = withCurrentGuards(compact(config), "default", current);
        else process.stderr.write("`pulumi config` failed, so the guards of the last `pulumi up` apply.\n");
      });
  return guarded;
}

const existing = (id: string, state: Bag) => ({ id, state: withoutCarried(state) });

/** Pulumi previews no create or update of a dynamic resource, so `pulumi-baremetal plan` has check and diff do it. */
async function whilePlanning(request: Request, preview: (call: Call) => Promise<unknown>): Promise<void> {
  if (handlers().plansFor(request.urn)) await request.run("read", (call) => preview({ ...call, preview: true }));
}

const methods: Required<pulumi.dynamic.ResourceProvider<Bag, Bag>> = {
  async configure(request) {
    config = mapValues(catalog.config.shape, (_, key) => request.config.get(`${PACKAGE}:${key}`));
  },

  async check(olds, news) {
    const request = new Request(news);
    const { inputs, failures } = handlers().check(request.urn, request.inputs);
    if (failures.length === 0 && olds[CONTEXT_KEY] === undefined)
      await whilePlanning(request, (call) => handlers().create(call, inputs));
    return { inputs: request.reply(inputs), failures };
  },

  async diff(id, olds, news) {
    const request = new Request(news);
    const { ignoreChanges } = request.context;
    const diff = handlers().diff(request.urn, existing(id, olds), request.inputs, ignoreChanges);
    if (diff.changed && !diff.differences.some(({ replaces }) => replaces))
      await whilePlanning(request, (call) =>
        handlers().update(call, existing(id, olds), request.inputs, ignoreChanges),
      );
    // Only an update can bring a new name or time limit into the state that a later delete gets.
    const kept = ({ context: { urn, timeouts } }: Request) => `${urn} ${timeouts.delete} ${timeouts.read}`;
    return {
      changes: diff.changed || kept(new Request(olds)) !== kept(request),
      replaces: [...new Set(diff.differences.filter(({ replaces }) => replaces).map(({ path }) => String(path[0])))],
      deleteBeforeReplace: diff.deleteFirst,
    };
  },

  async create(inputs) {
    const request = new Request(inputs);
    const { id, state } = await request.run("create", (call) => handlers().create(call, request.inputs));
    return { id, outs: request.reply(state) };
  },

  async read(id, state = {}) {
    const request = new Request(state);
    await obeyCurrentGuards(request);
    const read = await request.run("read", (call) => handlers().read(call, existing(id, request.inputs)));
    return read ? { id: read.id, props: request.reply(read.state) } : { id: "" };
  },

  async update(id, olds, news) {
    const request = new Request(news);
    const { state } = await request.run("update", (call) =>
      handlers().update(call, existing(id, olds), request.inputs, request.context.ignoreChanges),
    );
    return { outs: request.reply(state) };
  },

  async delete(id, state) {
    const request = new Request(state);
    await obeyCurrentGuards(request);
    await request.run("delete", (call) => handlers().delete(call, existing(id, request.inputs)));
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
