// Takes resources through their lifecycle at the handlers, for the tests that need no engine.
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { catalog } from "../../provider/catalog";
import { type Call, type Existing, Handlers } from "../../provider/core/lifecycle/handlers";
import type { ListedEffect } from "../../provider/core/resource/effect";
import { PartialFailure } from "../../provider/core/runtime/errors";
import type { Log } from "../../provider/core/runtime/operation";
import type { Environment } from "../../provider/core/runtime/session";
import { type Bag, formatPath } from "../../provider/core/runtime/values";
import type { Journal } from "../../provider/core/safety/journal";
import { PLAN_FORMAT } from "../../provider/core/safety/saved-plan";
import { reveal } from "../../provider/core/schema/secrets";
import { describeFailures } from "../../provider/core/schema/validate";
import type { Json } from "./ironic-api";
import { tempFolder } from "./process";

const unique = (prefix: string) => `${prefix}-${randomBytes(4).toString("hex")}`;

let plans: string | undefined;

function planFile(): string {
  plans ??= tempFolder("plans").path;
  return join(plans, `${unique("saved")}-plan.json`);
}

/** The provider was killed: nothing that it had yet to report is known. */
export class Killed extends Error {}

/** One run's provider. `doomed` collects what a plan would delete. */
export interface Provider {
  handlers: Handlers;
  killed: boolean;
  destroys: boolean;
  doomed: Parameters<Handlers["expect"]>[0] | undefined;
}

/** What the engine would keep of a resource. */
interface Entry {
  readonly urn: string;
  id: string | undefined;
  state: Bag | undefined;
  retained: boolean;
  doomed: boolean;
}

type StepOptions = Omit<Call, "urn"> & { ignoreChanges?: string[] };
type StepCall = Call & StepOptions;

export type Stack = ReturnType<typeof createStack>;

/** `config` has the provider's keys without "baremetal:". It and `env` may be changed between runs. */
export function createStack(
  config: Bag = {},
  { project = unique("project"), stack = "dev", env = {} as Environment } = {},
) {
  let current: Provider | undefined;
  const handles: Entry[] = [];
  const inState = () => async (token: string, id: string) =>
    handles.some((one) => one.id === id && one.urn.includes(`::${token}::`));

  const stateOf = async () =>
    handles
      .filter(({ state }) => state)
      .map(({ urn, id, state, retained, doomed }) => ({ urn, id: id!, state: state!, retained, spared: !doomed }));

  /** Gives all that `work` does one provider, as one `pulumi up` would. Outside it, each step gets its own. */
  async function run<T>(work: (provider: Provider) => T | Promise<T>, journal?: Journal): Promise<T> {
    if (current) return work(current);
    const handlers: Handlers = new Handlers(catalog, self.env, {
      journal,
      inState,
      stateOf,
      providersOf: async () => self.providers,
      command: () => ({ destroys: mine.destroys, whole: mine.destroys }),
      stackConfig: async () => self.config,
    });
    const mine: Provider = { handlers, killed: false, destroys: false, doomed: journal && [] };
    current = mine;
    try {
      handlers.configure(self.config);
      return await work(mine);
    } finally {
      current = undefined;
      await handlers.close();
    }
  }

  /** `type` is a token without its package, such as "ironic:Node". */
  function resource(type: string, name = unique("r")) {
    const urn = (): string => `urn:pulumi:${self.stack}::${project}::baremetal:${type}::${name}`;
    /** Runs one call. What it returns goes to `keep`, unless the provider was killed meanwhile. */
    const step = <T>(
      options: StepOptions,
      call: (handlers: Handlers, call: StepCall) => Promise<T>,
      keep = (_: T): unknown => undefined,
    ): Promise<T> =>
      run(async (provider) => {
        const log: Log = (severity, text) => {
          if (severity !== "progress") handle.messages.push(text);
          self.log.push(text);
        };
        handle.messages = [];
        try {
          const result = await call(provider.handlers, { urn: urn(), log, ...options });
          if (!provider.killed) {
            keep(result);
            return result;
          }
        } catch (error) {
          if (!provider.killed) {
            if (error instanceof PartialFailure) Object.assign(handle, error.result);
            throw error;
          }
        }
        throw new Killed("The provider was killed.");
      });
    const existing = (): Existing => ({ id: handle.id!, state: handle.state! });
    const checked = async (handlers: Handlers, given: object) => {
      const { inputs, failures } = await handlers.check(urn(), wire(given));
      if (failures.length > 0) throw new Error(describeFailures(failures));
      return inputs;
    };

    /** Creates, updates, replaces or does nothing, as the diff says. */
    async function apply(
      handlers: Handlers,
      call: StepCall,
      given: object,
      record = (_: Existing) => {},
    ): Promise<"same" | "update" | "replace" | "create"> {
      const inputs = await checked(handlers, given);
      const diff = handle.state && handlers.diff(call.urn, existing(), inputs, call.ignoreChanges);
      if (diff && !diff.changed) return "same";
      if (!call.preview) handle.inputs = inputs;
      if (diff && !diff.differences.some(({ replaces }) => replaces)) {
        record(await handlers.update(call, existing(), inputs, call.ignoreChanges));
        return "update";
      }
      if (diff) current?.doomed?.push({ ...existing(), urn: call.urn, replaced: true });
      const old = diff && !call.preview && existing();
      if (old && diff.deleteFirst) await handlers.delete(call, old);
      record(await handlers.create(call, inputs));
      if (old && !diff.deleteFirst) await handlers.delete(call, old);
      return diff ? "replace" : "create";
    }

    const handle = {
      name,
      id: undefined as string | undefined,
      /** As the engine would store it, secrets tagged. */
      state: undefined as Bag | undefined,
      inputs: undefined as Bag | undefined,
      /** As `retainOnDelete`. */
      retained: false,
      /** Whether the run under way is going to send it a Delete. */
      doomed: false,
      /** What the last step said, less its progress lines. */
      messages: [] as string[],
      get urn() {
        return urn();
      },
      get outputs(): Json {
        return reveal(handle.state);
      },

      /** Resolves to "create", "update", "replace" or "same". Options: timeoutSeconds, ignoreChanges, signal. */
      up: (given: object = {}, options: StepOptions = {}) =>
        run((provider) => {
          const record = (result: Existing) => provider.killed || Object.assign(handle, wire(result));
          return step(options, (handlers, call) => apply(handlers, call, given, record));
        }),

      /** As `pulumi up --replace`, whose delete of the old entry then only drops it. */
      replace: (given: object = {}, options: StepOptions = {}) =>
        step(
          options,
          async (handlers, call) => handlers.create(call, await checked(handlers, given)),
          (made) => Object.assign(handle, wire(made)),
        ),

      /** Resolves to what the preview says, as one text. */
      async preview(given: object = {}, options: StepOptions = {}) {
        await step({ ...options, preview: true }, (handlers, call) => apply(handlers, call, given));
        return handle.messages.join("\n");
      },

      /** The paths that differ. A last run that did not finish shows as "(unfinished)" if nothing else does. */
      diff: (given: object = {}, options: StepOptions = {}) =>
        step(options, async (handlers, { urn }) => {
          const { differences, changed } = handlers.diff(
            urn,
            existing(),
            await checked(handlers, given),
            options.ignoreChanges,
          );
          return changed && differences.length === 0
            ? ["(unfinished)"]
            : differences.map(({ path }) => formatPath(path));
        }),

      /** Resolves to whether the object is still there. */
      refresh: (options: StepOptions = {}) =>
        step(
          options,
          (handlers, call) => handlers.read(call, existing(), handle.inputs),
          (read) => (read ? Object.assign(handle, wire(read)) : handle.forget()),
        ).then(Boolean),

      /** Resolves to the inputs that imported code would declare. */
      import: (id: string, options: StepOptions = {}) =>
        step(
          options,
          (handlers, call) => handlers.read(call, { id, state: {} }),
          (read) => Object.assign(handle, wire(read)),
        ).then(() => reveal(handle.inputs)),

      /** As `pulumi destroy`. In a run that has declared anything it is the same as `remove`. */
      destroy: (options: StepOptions = {}) =>
        run((provider) => {
          provider.destroys = true;
          return handle.remove(options);
        }),

      /** As a `pulumi up` whose program no longer declares it. */
      async remove(options: StepOptions = {}): Promise<void> {
        if (!handle.state) return;
        if (handle.retained) return handle.forget();
        await step(options, (handlers, call) => handlers.delete(call, existing()), handle.forget);
      },

      /** Within `stack.plan`: the program no longer declares it. */
      planRemoval() {
        if (handle.state) current!.doomed!.push({ ...existing(), urn: urn(), replaced: false });
      },

      /** Loses the state. */
      forget() {
        Object.assign(handle, { id: undefined, state: undefined, inputs: undefined });
      },
    };
    handles.push(handle);
    return handle;
  }

  const self = {
    config,
    env,
    project,
    stack,
    get owner(): unknown {
      return self.config.owner ?? `${project}/${self.stack}`;
    },
    /** The config of each `Provider` that the stack's state holds. */
    providers: [] as Bag[],
    /** Every message of every run, progress too. */
    log: [] as string[],
    run,
    resource,

    /** As one `pulumi destroy --parallel 1` that takes these resources in this order. */
    destroy: (...doomed: (Entry & { destroy(): Promise<void> })[]) =>
      run(async () => {
        for (const handle of doomed) handle.doomed = true;
        try {
          for (const handle of doomed) await handle.destroy();
        } finally {
          for (const handle of doomed) handle.doomed = false;
        }
      }),

    /** As `pulumi-baremetal plan [--destroy]`: resolves to the effects of the `preview` and `planRemoval` calls in `work`. */
    async plan(work: () => unknown, { destroy = false } = {}): Promise<ListedEffect[]> {
      const effects: ListedEffect[] = [];
      const journal: Journal = (entry) => "effect" in entry && effects.push(entry.effect);
      await run(async (provider) => {
        const { handlers, doomed = [] } = Object.assign(provider, { destroys: destroy });
        await work();
        handlers.expect(doomed);
        for (const old of doomed) await handlers.delete({ urn: old.urn, preview: true }, old);
      }, journal);
      return wire(effects);
    },

    /** Binds later runs to a saved plan with these effects. `undefined` frees them. */
    bind(effects: object[] | undefined) {
      const file = effects && planFile();
      if (file) writeFileSync(file, JSON.stringify({ format: PLAN_FORMAT, stack: self.stack, project, effects }));
      self.env = { ...self.env, BAREMETAL_PLAN: file };
    },

    /** `name` is a token without its package, such as "ironic:getNode". */
    invoke: (name: string, given: object = {}) =>
      run(async ({ handlers }) => {
        const { result, failures } = await handlers.invoke(`baremetal:${name}`, wire(given));
        if (failures.length > 0) throw new Error(describeFailures(failures));
        return wire(result);
      }),

    /** As Ctrl-C: steps under way end, and report how far they came. */
    cancel: () => current?.handlers.cancel(),

    /** As kill -9: the provider sends nothing more, and steps under way reject with `Killed`. */
    async kill() {
      if (!current) return;
      current.killed = true;
      await current.handlers.close();
    },
  };
  return self;
}

/** Only JSON crosses the wire. */
function wire(value: unknown): Json {
  return JSON.parse(JSON.stringify(value));
}
