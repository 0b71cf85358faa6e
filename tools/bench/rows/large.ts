// The rows about large fleets. Enrolling them takes minutes, so the later rows share the fleet of 1,000 that `growth` makes.
import assert from "node:assert/strict";
import { engineAlone, ours, program, type Stack } from "../contenders/pulumi";
import { ENGINE, interleave, OURS, type Row, type Scale, sized, type Target, timed } from "../row";
import { openSite, type Site } from "../site";

const [SMALL, LARGE, HUGE] = ["100 nodes", "1,000 nodes", "5,000 nodes"];

const UNDEPLOYED = { undeployed: true };

let kept: { site: Site; stack: Stack; deployed?: boolean } | undefined;

async function enrol(count: number) {
  const site = await openSite(count);
  const stack = await ours(site, UNDEPLOYED);
  let usage = { cpuSeconds: 0, peakMiB: 0 };
  const { seconds, requests } = await site.cost(async () => {
    usage = await stack.up();
  });
  await site.assertAll("available");
  const { peakInFlight } = site.proxy;
  return {
    site,
    stack,
    sample: { seconds, requests, peakInFlight, pluginCpu: usage.cpuSeconds, pluginMiB: usage.peakMiB },
  };
}

async function deployedFleet(scale: Scale) {
  kept ??= await enrol(sized(1000, scale));
  if (!kept.deployed) {
    kept.stack.project.setProgram(program(kept.site.hosts));
    await kept.stack.up();
    await kept.site.assertAll("active");
    kept.deployed = true;
  }
  return kept;
}

export async function dropLargeFleet(): Promise<void> {
  await kept?.site.close();
  kept = undefined;
}

const growthOf =
  (metric: string, from: string, to: string): Target["value"] =>
  (m) =>
    m(to, metric) / m(from, metric);

const once = (count: number, scale: Scale) => async () => {
  const { site, sample } = await enrol(sized(count, scale));
  await site.close();
  return sample;
};

export const growth: Row = {
  name: "growth",
  work: "From 100 to 5,000 nodes with a port each, from nothing to `available`",
  measure(scale) {
    async function large() {
      await dropLargeFleet();
      const enrolled = await enrol(sized(1000, scale));
      kept = enrolled;
      return enrolled.sample;
    }
    const contenders = { [SMALL]: once(100, scale), [HUGE]: once(5000, scale), [LARGE]: large };
    return interleave(contenders, { runs: 3, fewer: { [LARGE]: 1, [HUGE]: 1 } }, scale);
  },
  targets: [
    { what: "the plugin's CPU time, 1,000 ÷ 100", value: growthOf("pluginCpu", SMALL, LARGE), atMost: 11 },
    { what: "requests, 1,000 ÷ 100", value: growthOf("requests", SMALL, LARGE), atMost: 11 },
    { what: "the plugin's peak memory at 1,000, MiB", value: (m) => m(LARGE, "pluginMiB"), atMost: 250 },
    { what: "the plugin's CPU time, 5,000 ÷ 1,000", value: growthOf("pluginCpu", LARGE, HUGE), atMost: 5.5 },
    { what: "the plugin's peak memory at 5,000, MiB", value: (m) => m(HUGE, "pluginMiB"), atMost: 500 },
  ],
};

async function previewAndUp(stack: Stack) {
  return {
    previewSeconds: await timed(() => stack.pulumi("preview", "--expect-no-changes")),
    upSeconds: await timed(() => stack.apply("up", "--expect-no-changes")),
  };
}

export const unchanged: Row = {
  name: "unchanged",
  work: "`preview` and `up` with nothing to change, 1,000 deployed nodes",
  async measure(scale) {
    const { site, stack } = await deployedFleet(scale);
    const floor = await engineAlone(site.hosts);
    await floor.up();
    async function provider() {
      site.proxy.reset();
      return { ...(await previewAndUp(stack)), requests: site.proxy.requests.length };
    }
    return interleave({ [OURS]: provider, [ENGINE]: () => previewAndUp(floor) }, { runs: 3 }, scale);
  },
  targets: [
    { what: "requests", value: (m) => m(OURS, "requests"), atMost: 0 },
    ...["preview", "up"].map(
      (command): Target => ({
        what: `\`${command}\` ÷ the engine's floor`,
        value: (m) => m(OURS, `${command}Seconds`) / m(ENGINE, `${command}Seconds`),
        atMost: 1.2,
      }),
    ),
  ],
};

export const refresh: Row = {
  name: "refresh",
  work: "`refresh`, 1,000 deployed nodes with ports",
  async measure(scale) {
    const { site, stack } = await deployedFleet(scale);
    async function provider() {
      const cost = await site.cost(() => stack.apply("refresh", "--expect-no-changes"));
      assert.equal(site.proxy.writes.length, 0);
      return cost;
    }
    const samples = await interleave({ [OURS]: provider }, { runs: 3 }, scale);
    assert.equal((await stack.project.resources()).length, 2 * site.hosts.length);
    return samples;
  },
  targets: [{ what: "requests", value: (m) => m(OURS, "requests"), atMost: 100 }],
};

export const plan: Row = {
  name: "plan",
  work: "`pulumi-baremetal plan` for 1,000 deployed nodes, of which 10 have left the program",
  async measure(scale) {
    const { site, stack } = await deployedFleet(scale);
    const removed = sized(10, scale);
    async function command() {
      const { stdout } = await stack.project.cli("plan", "--json");
      assert.equal(JSON.parse(stdout).effects.filter(({ harm }: { harm: string }) => harm === "erase").length, removed);
    }
    const contenders = {
      plan: async () => ({ seconds: await timed(command) }),
      "pulumi preview": async () => ({ seconds: await timed(stack.project.preview) }),
    };
    stack.project.setProgram(program(site.hosts.slice(removed)));
    const samples = await interleave(contenders, { runs: 3 }, scale);
    stack.project.setProgram(program(site.hosts));
    return samples;
  },
  targets: [
    { what: "time ÷ a preview's", value: (m) => m("plan", "seconds") / m("pulumi preview", "seconds"), atMost: 1.25 },
  ],
};
