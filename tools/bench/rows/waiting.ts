import { direct } from "../contenders/direct";
import { openstacksdk } from "../contenders/peers";
import { ours } from "../contenders/pulumi";
import { interleave, OURS, type Row, SDK, sized } from "../row";
import { type Contender, withSite } from "../site";

const deploy = (count: number, contender: Contender) => () =>
  withSite(count, { deploy: 60 }, async (site) => {
    await (await direct(site)).enrol();
    const tool = await contender(site, { enrolled: true });
    const { requests, ironicCpu } = await site.cost(tool.up);
    await site.assertAll("active");
    const lastVerb = site.proxy.writes.findLast(({ json }) => json?.target === "active");
    return { requests, whileWaiting: requests - lastVerb!.index - 1, ironicCpu };
  });

export const waiting: Row = {
  name: "waiting",
  work: "100 nodes waiting out a 60 s deploy",
  measure(scale) {
    const count = sized(100, scale);
    const contenders = { [OURS]: deploy(count, ours), [SDK]: deploy(count, openstacksdk) };
    return interleave(contenders, { runs: 3, together: true }, scale);
  },
  targets: [
    {
      what: "requests while waiting ÷ openstacksdk's",
      value: (m) => m(OURS, "whileWaiting") / m(SDK, "whileWaiting"),
      atMost: 0.1,
    },
    { what: "all requests ÷ openstacksdk's", value: (m) => m(OURS, "requests") / m(SDK, "requests"), atMost: 0.1 },
    { what: "Ironic's CPU time ÷ openstacksdk's", value: (m) => m(OURS, "ironicCpu") / m(SDK, "ironicCpu"), atMost: 1 },
  ],
};
