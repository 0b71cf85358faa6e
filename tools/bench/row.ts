// What a row of the benchmark is, and the statistics that all rows share.

/** The figures of one run, by metric. */
export type Sample = Record<string, number>;
/** Every run, by contender. */
export type Samples = Record<string, Sample[]>;

export interface Scale {
  /** Multiplies the number of nodes, domains and bytes. */
  size: number;
  /** Replaces each row's own number of runs. */
  runs?: number;
}

export interface Target {
  what: string;
  /** `median(contender, metric)` is taken over that contender's runs. `measured` lists those that finished a run. */
  value(median: (contender: string, metric: string) => number, measured: string[]): number;
  atMost?: number;
  atLeast?: number;
}

export interface Row {
  name: string;
  work: string;
  measure(scale: Scale): Promise<Samples>;
  targets: Target[];
}

export const OURS = "pulumi-baremetal";
export const ENGINE = "engine floor";
export const SDK = "openstacksdk";

export const sized = (count: number, { size }: Scale) => Math.max(1, Math.round(count * size));

export function quantile(values: number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * fraction;
  const [below, above] = [sorted[Math.floor(place)]!, sorted[Math.ceil(place)]!];
  return below + (above - below) * (place % 1);
}

/** The seconds that `work` takes. */
export async function timed(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

export interface Schedule {
  runs: number;
  /** Fewer runs, for the contenders that take minutes. */
  fewer?: Record<string, number>;
  /** The contenders of a round run side by side. Only for work that is mostly waiting. */
  together?: boolean;
  /** Peers that may swamp Ironic until they give up. Such a peer is not run again, and the row goes on. */
  mayFail?: string[];
  /** Whether the runs so far make another run of this contender needless. */
  isOut?(name: string, samples: Samples): boolean;
}

/** Runs the contenders in rounds. Each round starts with the next one, so that drift favours none. */
export async function interleave(
  contenders: Record<string, () => Promise<Sample>>,
  { runs, fewer = {}, together, mayFail = [], isOut }: Schedule,
  scale: Scale,
): Promise<Samples> {
  const names = Object.keys(contenders);
  const samples: Samples = Object.fromEntries(names.map((name) => [name, []]));
  const gaveUp = new Set<string>();
  async function runOnce(name: string) {
    if (gaveUp.has(name) || isOut?.(name, samples)) return;
    const sample = await contenders[name]!().catch((error) => {
      if (!mayFail.includes(name)) throw error;
      gaveUp.add(name);
      console.error(`  ${name} did not finish: ${error.message.slice(-500)}`);
    });
    if (!sample) return;
    samples[name]!.push(sample);
    const figures = Object.entries(sample).map(([metric, value]) => `${metric} ${Number(value.toPrecision(4))}`);
    console.error(`  ${name}: ${figures.join(", ")}`);
  }
  for (let round = 0; round < (scale.runs ?? runs); round++) {
    const due = names
      .map((_, index) => names[(index + round) % names.length]!)
      .filter((name) => round < (scale.runs ?? fewer[name] ?? runs));
    if (together) await Promise.all(due.map(runOnce));
    else for (const name of due) await runOnce(name);
  }
  return Object.fromEntries(Object.entries(samples).filter(([, finished]) => finished.length > 0));
}
