// A conductor with no free worker moves the node's `provision_updated_at`, puts its state back and answers 503.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startIronic } from "../../../tools/lab/ironic";
import { deployedByHand, FAKE, IMAGE, OTHER_IMAGE, site } from "./support";

const WORKERS = 10;
const STEPS = [{ interface: "vendor", step: "log_passthrough" }];

let ironic;

beforeAll(async () => {
  const conductor = {
    workers_pool_size: WORKERS,
    reserved_workers_pool_percentage: 0,
    sync_power_state_workers: 1,
    periodic_max_workers: 1,
  };
  ironic = await startIronic({ config: { conductor }, delays: { inspect: 600 } });
});
afterAll(() => ironic?.stop());

/** Asks for more inspections than there are workers. None of them ends. */
async function occupyWorkers() {
  const others = [];
  while (others.length <= WORKERS) others.push(await ironic.api.createNode({}, "manageable"));
  for (const { uuid } of others)
    await ironic.api.request("PUT", `/v1/nodes/${uuid}/states/provision`, { target: "inspect" });
}

/** Fills the pool just before the first request with this verb. Gives a function that returns Ironic's answers to the verb. */
function turnAway(proxy, verb, { fault, kill } = {}) {
  const at = ({ json }) => json?.target === verb;
  // The restart frees the workers.
  proxy.inject({ at, fault, before: occupyWorkers, after: () => ironic.restart().then(kill) });
  return () => proxy.requests.filter(at).map(({ status }) => status);
}

function expectTakenOnceAfterRefusal(statuses) {
  expect(statuses[0]).toBe(503);
  expect(statuses.filter((status) => status === 202)).toHaveLength(1);
}

describe("a verb that finds no free worker is sent again", () => {
  test.for(["provide", "active", "deleted"])("%s", async (verb) => {
    const context = await site({ ironic });
    const [node, deployment] = [context.node(), context.deployment()];
    const statuses = turnAway(context.proxy, verb);
    await node.up(FAKE);
    await deployment.up({ node: node.id, image: IMAGE });
    await deployment.destroy();
    expectTakenOnceAfterRefusal(statuses());
    expect(await context.api.node(node.id)).toMatchObject({ provision_state: "available", last_error: null });
  });
});

describe.for([
  ["in the same run", () => ({})],
  ["after a kill", (stack) => ({ fault: "drop-reply", kill: stack.kill })],
])("work that ends in the state where it began is not taken for done, %s", ([when, stop]) => {
  async function converge(up) {
    if (when === "after a kill") await expect(up()).rejects.toThrow();
    await up();
  }

  test("a re-image", async () => {
    const { proxy, stack, deployment, inputs } = await deployedByHand({ onChange: "rebuild" }, { ironic });
    const edited = { ...inputs, image: OTHER_IMAGE };
    const statuses = turnAway(proxy, "rebuild", stop(stack));
    await converge(() => deployment.up(edited));
    expectTakenOnceAfterRefusal(statuses());
    expect(await deployment.diff(edited)).toEqual([]);
  });

  test("a manual cleaning", async () => {
    const context = await site({ ironic });
    const node = context.node();
    const statuses = turnAway(context.proxy, "clean", stop(context.stack));
    await converge(() => node.up({ ...FAKE, cleanSteps: STEPS }));
    expectTakenOnceAfterRefusal(statuses());
  });
});
