import { IMAGES } from "../../lab/images";
import { assertHas, type Context, type Lifecycle, type Step } from "../lifecycle";

export const FAKE = { driver: "fake-hardware" };
export const image = (digit: number) => ({
  source: `${IMAGES}/${digit}.qcow2`,
  checksum: `${digit}`.repeat(64),
});
export const UNUSED = { provision_state: "available", instance_uuid: null, maintenance: false };

/** Where the mark is, as docs/reference/guarantees.md tells users. */
export const MARK = "pulumi_baremetal";

export function lifecycle(
  name: string,
  begin: (context: Context) => Promise<Step[]>,
  service: Lifecycle["service"] = "ironic",
): Lifecycle {
  return { name, service, begin: (context) => begin({ ...context, ...helpers(context) }) };
}

function helpers({ api, stack, name, later }: Context) {
  const portsOf = async () => (await api.get(`/v1/ports/detail?node=${name}`)).ports;
  return {
    portsOf,
    ours: (origin = "created") => ({ [MARK]: { owner: stack.owner, origin } }),
    is: async (path: string, expected: object | undefined) => assertHas(await api.find(`/v1/${path}`), expected),
    async byHand(state: string, fields = {}) {
      const node = await api.createNode({ name, ...fields }, state);
      later(() => api.removeNode(node.uuid));
      return node;
    },
    macs: async () => (await portsOf()).map(({ address }: { address: string }) => address).sort(),
    /** A node that the stack has made already, and removes in the end. */
    async declared(inputs: object) {
      const node = stack.resource("ironic:Node", name);
      later(() => api.removeNode(name));
      await node.up(inputs);
      return node;
    },
  };
}
