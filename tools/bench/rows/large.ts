// The rows about 1,000 nodes. Enrolling that many takes minutes, so they share the fleet that the first one makes.
import assert from "node:assert/strict";
import { engineAlone, ours, type Stack } from "../contenders/pulumi";
import { ENGINE, interleave, OURS, type Row, type Scale, sized, timed } from "../row";
import { openSite, type Site } from "../site";

const [SMALL, LARGE] = ["100 nodes", "1,000 nodes"];

const JOB = { undeployed: true };

let kept: { site: Site; stack: Stack } | undefined;

async function enrol(count: number) {
  const site = await openSite(count);
  const stack = await ours(site, JOB);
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

async function largeFleet(scale: Scale) {
  kept ??= await enrol(sized(1000, scale));
  return kept;
}

export async function dropLargeFleet(): Promise<void> {
  await kept?.site.close();
  kept = undefined;
}

export const growth: Row = {
  name: "growth",
  work: "From 100 to 1,000 nodes with a port each, from nothing to `available`",
  measure(scale) {
    async function small() {
      const { site, sample } = await enrol(sized(100, scale));
      await site.close();
      return sample;
    }
    async function large() {
      await dropLargeFleet();
      const enrolled = await enrol(sized(1000, scale));
      kept = enrolled;
      return enrolled.sample;
    }
    return interleave({ [SMALL]: small, [LARGE]: large }, { runs: 3, fewer: { [LARGE]: 1 } }, scale);
  },
  targets: [
    {
      what: "growth of the plugin's CPU time",
      value: (m) => m(LARGE, "pluginCpu") / m(SMALL, "pluginCpu"),
      atMost: 11,
    },
    { what: "growth of requests", value: (m) => m(LARGE, "requests") / m(SMALL, "requests"), atMost: 11 },
    { what: "the plugin's peak memory, MiB", value: (m) => m(LARGE, "pluginMiB"), atMost: 250 },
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
  work: "`preview` and `up` with nothing to change, 1,000 nodes",
  async measure(scale) {
    const { site, stack } = await largeFleet(scale);
    const floor = await engineAlone(site.hosts, JOB);
    await floor.up();
    async function provider() {
      site.proxy.reset();
      return { ...(await previewAndUp(stack)), requests: site.proxy.requests.length };
    }
    return interleave({ [OURS]: provider, [ENGINE]: () => previewAndUp(floor) }, { runs: 5 }, scale);
  },
  targets: [
    { what: "requests", value: (m) => m(OURS, "requests"), atMost: 0 },
    ...["preview", "up"].map((command) => ({
      what: `\`${command}\` ÷ the engine's floor`,
      value: (m) => m(OURS, `${command}Seconds`) / m(ENGINE, `${command}Seconds`),
      atMost: 1.2,
    })),
  ],
};

export const refresh: Row = {
  name: "refresh",
  work: "`refresh`, 1,000 nodes with ports",
  async measure(scale) {
    const { site, stack } = await largeFleet(scale);
    async function provider() {
      const cost = await site.cost(() => stack.apply("refresh", "--expect-no-changes"));
      assert.equal(site.proxy.writes.length, 0);
      return cost;
    }
    const samples = await interleave({ [OURS]: provider }, { runs: 3 }, scale);
    assert.equal((await stack.project.resources()).length, site.hosts.length);
    return samples;
  },
  targets: [{ what: "requests", value: (m) => m(OURS, "requests"), atMost: 100 }],
};
