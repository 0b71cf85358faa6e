// From a row's samples to its medians, spreads and ratios, and from those to text.
import { cpus, totalmem } from "node:os";
import { quantile, type Row, type Samples } from "./row";

export interface Figure {
  median: number;
  min: number;
  max: number;
  runs: number[];
}

export interface RowResult {
  machine: string;
  work: string;
  /** By contender, then by metric. */
  figures: Record<string, Record<string, Figure>>;
  targets: { what: string; value: number; atMost?: number; atLeast?: number; met: boolean }[];
}

export interface Results {
  rows: Record<string, RowResult>;
}

const METRICS: Record<string, string> = {
  seconds: "Time, s",
  previewSeconds: "`preview`, s",
  upSeconds: "`up`, s",
  agentBoots: "Boots of the agent",
  requests: "Requests",
  writes: "Writes",
  whileWaiting: "Of those, while waiting",
  peakInFlight: "Most in flight",
  ironicCpu: "Ironic's CPU, s",
  pluginCpu: "Plugin's CPU, s",
  pluginMiB: "Plugin's memory, MiB",
  peakMiB: "Peak memory, MiB",
  addedMiB: "Of that, added by the load, MiB",
  medianLag: "Median, ms",
  p95Lag: "95th percentile, ms",
  firstAnswer: "First answer, ms",
  configured: "Configured, ms",
  mibPerSecond: "MiB/s",
  sentMiB: "Sent, MiB",
  dataMiB: "Data, MiB",
};

export const describeMachine = () =>
  `${cpus().length} cores (${cpus()[0]!.model}), ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}`;

const rounded = (value: number) => Number(value.toFixed(3));

function figureOf(values: number[]): Figure {
  const runs = values.map(rounded);
  return { median: rounded(quantile(runs, 0.5)), min: Math.min(...runs), max: Math.max(...runs), runs };
}

export function summarise({ work, targets }: Row, samples: Samples): RowResult {
  const figures = Object.fromEntries(
    Object.entries(samples).map(([contender, runs]) => [
      contender,
      Object.fromEntries(Object.keys(runs[0]!).map((metric) => [metric, figureOf(runs.map((run) => run[metric]!))])),
    ]),
  );
  const judged = targets.map((target) => {
    const value = rounded(
      target.value((contender, metric) => figures[contender]![metric]!.median, Object.keys(figures)),
    );
    return { ...target, value, met: value <= (target.atMost ?? Infinity) && value >= (target.atLeast ?? -Infinity) };
  });
  return { machine: describeMachine(), work, figures, targets: judged };
}

export const format = (value: number) =>
  value.toLocaleString(
    "en",
    value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: value < 1 ? 2 : 3 },
  );

const table = (head: string[], lines: string[][]) =>
  [head, head.map(() => "---"), ...lines].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

function cell(figure: Figure | undefined): string {
  if (!figure) return "";
  const [median, min, max] = [figure.median, figure.min, figure.max].map(format);
  return min === max ? median! : `${median} (${min} to ${max})`;
}

function details(name: string, { machine, work, figures }: RowResult): string {
  const metrics = [...new Set(Object.values(figures).flatMap(Object.keys))];
  const lines = Object.entries(figures).map(([contender, measured]) => [
    contender,
    String(Object.values(measured)[0]!.runs.length),
    ...metrics.map((metric) => cell(measured[metric])),
  ]);
  return `### ${name}\n\n${work}.\nMeasured on ${machine}.\n\n${table(["", "Runs", ...metrics.map((metric) => METRICS[metric]!)], lines)}`;
}

/** The targets, and then each row's figures as "median (least to most)", in Markdown. */
export function render({ rows }: Results): string {
  const lines = Object.values(rows).flatMap(({ work, targets }) =>
    targets.map(({ what, value, atMost, atLeast, met }, index) => [
      index === 0 ? work : "",
      what,
      atMost === undefined ? `≥ ${atLeast}` : `≤ ${atMost}`,
      met ? format(value) : `**${format(value)}, missed**`,
    ]),
  );
  return [
    "Each figure is the median of its runs, with the least and the most in brackets.",
    table(["Work", "Figure", "Target", "Measured"], lines),
    ...Object.entries(rows).map(([name, row]) => details(name, row)),
  ].join("\n\n");
}
