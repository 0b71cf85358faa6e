// Every kind of downtime, for a group that may lose one member at a time.
import assert from "node:assert/strict";
import { startHookServer } from "../../lab/hooks";
import type { HttpRequest } from "../../lab/http-proxy";
import { assertHas, type Context, type Handle, type Step } from "../lifecycle";
import { FAKE, image, lifecycle } from "./helpers";

interface Machine {
  node: Handle;
  deployment: Handle;
}

const DOWNTIME = ["rebuild", "rebooting", "rescue"];

async function begin({ api, stack, name, later, proxy }: Context): Promise<Step[]> {
  const { hooks, drained, stop } = await startHookServer();
  later(stop);
  const rollout = { group: name, maxUnavailable: 1, skipReadyCheck: true, ...hooks };
  const machines = [`${name}-0`, `${name}-1`].map((member) => {
    later(() => api.removeNode(member));
    return { node: stack.resource("ironic:Node", member), deployment: stack.resource("ironic:Deployment") };
  });
  const nodeInputs = (rebootTrigger: number) => ({ ...FAKE, rollout, rebootTrigger });
  const deploymentInputs = ({ node }: Machine, rebuildTrigger: number) => ({
    node: node.id,
    image: image(1),
    rollout,
    rebuildTrigger,
  });
  await stack.run(() =>
    Promise.all(
      machines.map(async (machine) => {
        await machine.node.up(nodeInputs(1));
        await machine.deployment.up(deploymentInputs(machine, 1));
      }),
    ),
  );

  const breaches: string[] = [];
  proxy.watchers.push(async ({ path, json }: HttpRequest) => {
    if (!DOWNTIME.includes(json?.target)) return;
    for (const { node } of machines) {
      const { provision_state, target_power_state } = await api.node(node.id);
      if (path.includes(node.id)) {
        if (!drained.has(node.id)) breaches.push(`${json.target} reached ${node.name}, which was not drained`);
      } else if (provision_state !== "active" || target_power_state || drained.has(node.id))
        breaches.push(`${json.target} was sent while ${node.name} was out`);
    }
  });
  const check = (state: string) => async () => {
    assert.deepEqual(breaches, []);
    assert.deepEqual([...drained], [], "A before hook never had its after");
    assertHas(await api.node(first.node.id), { provision_state: state });
  };

  const [first, second] = machines as [Machine, Machine];
  return [
    {
      name: "rebuild",
      up: machines.map((machine) => [machine.deployment, deploymentInputs(machine, 2)]),
      effects: ["rebuild", "rebuild"],
      check: check("active"),
    },
    {
      name: "rebuild and reboot",
      up: [
        [first.deployment, deploymentInputs(first, 3)],
        [second.node, nodeInputs(2)],
      ],
      effects: ["rebuild", "rebooting"],
      check: check("active"),
    },
    {
      name: "rescue",
      up: [[first.deployment, { ...deploymentInputs(first, 3), rescue: { password: "let-me-in" } }]],
      effects: ["rescue"],
      check: check("rescue"),
    },
    {
      name: "unrescue",
      up: [[first.deployment, deploymentInputs(first, 3)]],
      effects: ["unrescue"],
      check: check("active"),
    },
  ];
}

export const rolloutLifecycles = [lifecycle("Drained rollout", begin)];
