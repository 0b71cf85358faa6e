// An `up` whose program ended early and a `destroy` send the same requests. test/slow/removals has the other ways to a delete.
import { expect, test } from "vitest";
import { HOSTS, stackOf } from "./machines";

test.concurrent.for(HOSTS)(
  "under the %s host, only a removal that is named erases a machine",
  async (host, context) => {
    const { prefix, project, declare, refused, states, verbs } = await stackOf(
      context,
      host,
      'machine("a"); machine("b");',
      {
        "baremetal:allowRemovals": true,
      },
    );
    // With nothing declared, the provider is configured from state, which still allows removals.
    project.setConfig({ "baremetal:allowRemovals": undefined });
    declare('new Promise(() => {}).then(() => [machine("a"), machine("b")]);');
    const output = await refused("up", "--message", "destroy");
    expect(output).toContain(`Refused to undeploy node ${prefix}`);
    expect(verbs()).toEqual([]);

    declare('machine("a");');
    project.setConfig({ "baremetal:remove": ["b"] });
    await project.up();
    expect(await states()).toEqual({ a: "active" });

    await project.destroy();
    expect(await states()).toEqual({});
  },
);
