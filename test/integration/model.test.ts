// Random histories of program edits, outside edits, lost state and faults, each checked against a model.
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { lab } from "../../tools/lab/shared";
import { Oracle } from "../../tools/oracle/oracle";
import { services } from "../../tools/sweep/services";
import { IMAGE, OTHER_IMAGE, site } from "./ironic/support";
import { arena, KINDS } from "./ownership-kinds";

const SEED = Number(process.env.MODEL_SEED ?? 4);
const RUNS = Number(process.env.MODEL_RUNS ?? 6);

vi.setConfig({ testTimeout: RUNS * 100_000 });

const mishap = fc.option(
  fc.record({
    at: fc.nat(12),
    kind: fc.constantFrom("reset", "drop-reply", "truncate", "death-before", "death-after", "ctrl-c"),
  }),
  { freq: 4 },
);

/** Runs a command into its mishap, and then again if the user would have to. */
async function despite(trouble, { stack, proxy }, command) {
  if (!trouble) return command();
  const rules = {
    "death-before": { fault: "reset", before: stack.kill },
    "death-after": { fault: "drop-reply", after: stack.kill },
    "ctrl-c": { fault: "drop-reply", after: stack.cancel },
  };
  const rule = rules[trouble.kind];
  const { hits } = proxy.inject({ at: proxy.requests.length + trouble.at, ...(rule ?? { fault: trouble.kind }) });
  const error = await command().then(
    () => undefined,
    (thrown) => thrown,
  );
  proxy.heal();
  if (error && !(rule && hits.length > 0)) throw error;
  if (error) await command();
}

/** Runs `pulumi up --refresh` or `pulumi destroy` under the oracle. `old` is a resource that the program drops. */
function commandsOf(stack, proxy, judge) {
  const oracle = new Oracle().watch(proxy, judge);

  const plan = ({ resource, inputs, old }) =>
    stack.plan(async () => {
      const { id, state, inputs: stored } = resource ?? {};
      if (state) await resource.refresh();
      await resource?.preview(inputs);
      if (state) Object.assign(resource, { id, state, inputs: stored });
      old?.planRemoval();
    });
  const apply = ({ resource, inputs, old }) =>
    stack.run(async () => {
      if (resource?.state) await resource.refresh();
      await resource?.up(inputs);
      await old?.destroy();
    });

  return async (trouble, program) => {
    oracle.assertHarmless();
    const effects = await plan(program);
    await despite(trouble, { stack, proxy }, () => apply(program));
    oracle.assertWithin(effects);
    const again = await plan(program);
    await apply(program);
    oracle.assertHarmless(again);
  };
}

/** `play` gets a history, and a function with which to register clean-up. */
function forHistories(events, play) {
  const history = fc.noBias(fc.array(fc.oneof(...events), { minLength: 1, maxLength: 14, size: "max" }));
  const property = fc.asyncProperty(history, async (drawn) => {
    const cleanUps = [];
    try {
      await play(drawn, (cleanUp) => cleanUps.push(cleanUp));
    } finally {
      for (const cleanUp of cleanUps) await cleanUp();
    }
  });
  return fc.assert(property, { seed: SEED, numRuns: RUNS, includeErrorInReport: true });
}

const event = (name, fields = {}, weight = 1) => ({
  weight,
  arbitrary: fc.record({ do: fc.constant(name), ...fields }),
});
const value = fc.integer({ min: 1, max: 3 });

const OBJECT_EVENTS = [
  event("up", { value, mishap }, 4),
  event("rename", { value, mishap }),
  event("destroy", { mishap }, 2),
  event("rival up"),
  event("lose state"),
  event("outside edit", { value }, 2),
  event("outside delete"),
];

test.concurrent.for(KINDS)("a $noun ends as the ownership rules say, whatever happens to it", (kind) =>
  forHistories(OBJECT_EVENTS, async (history, finished) => {
    const { party, proxy, name, inputs, look } = await arena(kind, finished);
    let { stack, resource } = party();
    const run = commandsOf(stack, proxy, kind.service.judge({ ...lab.ironic, ...lab.libvirt }));
    /** What the server should hold. `origin` is absent while it is unmarked. */
    let object: { id: string; value: number; origin?: string } | undefined;

    for (const step of history) {
      if (step.do === "up" || step.do === "rename") {
        const old = step.do === "rename" ? resource : undefined;
        if (old) resource = stack.resource(kind.type);
        await run(step.mishap, { resource, inputs: inputs({}, step.value), old });
        const origin = object ? (object.origin ?? "adopted") : "created";
        object = { id: object?.id ?? resource.id, value: step.value, origin };
        expect(await resource.diff(inputs({}, step.value))).toEqual([]);
      } else if (step.do === "destroy") {
        const held = object && resource.id === object.id;
        await run(step.mishap, { old: resource });
        if (held) object = object.origin === "created" ? undefined : { ...object, origin: undefined };
      } else if (step.do === "rival up") {
        if (object?.origin) await expect(party().resource.up(inputs({}, 4))).rejects.toThrow("is owned by");
      } else if (step.do === "lose state") {
        resource.forget();
      } else if (step.do === "outside edit") {
        await (object ? kind.edit : kind.make)(name, step.value);
        object = { ...(object ?? { id: (await look()).id }), value: step.value };
      } else {
        await kind.remove(name);
        object = undefined;
      }
      const seen = await look();
      expect(seen && { id: seen.id, value: seen.value, origin: seen.mark?.origin }).toEqual(object);
    }
  }),
);

const image = fc.constantFrom(IMAGE, OTHER_IMAGE);
const MACHINE_EVENTS = [
  event("up", { image, mishap }, 5),
  event("destroy", { mishap }, 2),
  event("lose state"),
  event("outside undeploy"),
];

test.concurrent("a machine is deployed, re-imaged and erased exactly as often as its history asks", () =>
  forHistories(MACHINE_EVENTS, async (history, finished) => {
    const { stack, proxy, api, byHand, deployment, verbs } = await site({ finished });
    const { uuid: node } = await byHand({}, "available");
    const resource = deployment();
    const run = commandsOf(stack, proxy, services.ironic.judge({ api }));
    const expected = [];
    let running: string | undefined;

    for (const step of history) {
      if (step.do === "up") {
        await run(step.mishap, { resource, inputs: { node, image: step.image, onChange: "rebuild" } });
        if (running !== step.image.source) expected.push(running ? "rebuild" : "active");
        running = step.image.source;
      } else if (step.do === "destroy") {
        if (resource.state && running) expected.push("deleted");
        if (resource.state) running = undefined;
        await run(step.mishap, { old: resource });
      } else if (step.do === "lose state") {
        resource.forget();
      } else if (running) {
        await api.provision(node, "deleted");
        running = undefined;
      }
      const { provision_state, instance_info } = await api.node(node);
      expect([provision_state, instance_info.image_source]).toEqual([running ? "active" : "available", running]);
      expect(verbs()).toEqual(expected);
    }
  }));
