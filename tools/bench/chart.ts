// Draws the results as an SVG: one panel of bars for each comparison with a peer.
import { format, type Results } from "./results";
import { OURS } from "./row";

const PANELS = [
  { row: "fleet", metric: "seconds", title: "100 nodes to active and back, seconds" },
  { row: "paced-fleet", metric: "seconds", title: "300 nodes that take time to clean and deploy, seconds" },
  { row: "waiting", metric: "requests", title: "100 nodes through a 60 s deploy, requests to Ironic" },
  { row: "lag-100", metric: "medianLag", title: "Median lag after a change of state at 100 nodes, milliseconds" },
  { row: "domains", metric: "seconds", title: "50 domains with a volume each, create and delete, seconds" },
];

const [WIDTH, MARGIN, LABELS, LONGEST_BAR, LINE] = [760, 20, 250, 440, 22];

function colourOf(contender: string): string {
  if (contender.startsWith(OURS)) return "#1f6feb";
  return contender.endsWith("floor") ? "#d0d7de" : "#8c959f";
}

export function drawChart({ rows }: Results): string {
  const shapes: string[] = [];
  let y = MARGIN;
  const text = (x: number, words: string, style = "") =>
    shapes.push(`<text x="${Math.round(x)}" y="${y + 13}" ${style}>${words}</text>`);

  for (const { row, metric, title } of PANELS.filter(({ row }) => rows[row])) {
    const bars = Object.entries(rows[row]!.figures).map(([contender, figures]) => ({ contender, ...figures[metric]! }));
    const scale = LONGEST_BAR / Math.max(...bars.map(({ max }) => max));
    const xOf = (value: number) => Math.round(LABELS + value * scale);
    text(MARGIN, title, 'font-weight="bold"');
    for (const { contender, median, min, max } of bars) {
      y += LINE;
      text(LABELS - 8, contender, 'text-anchor="end"');
      shapes.push(
        `<rect x="${LABELS}" y="${y}" width="${xOf(median) - LABELS}" height="16" fill="${colourOf(contender)}"/>`,
        `<path d="M${xOf(min)} ${y + 8}H${xOf(max)}" stroke="#1f2328"/>`,
      );
      text(xOf(max) + 6, format(median));
    }
    y += 1.5 * LINE;
  }
  text(MARGIN, "Shorter is better. Bars are medians; a line spans the least to the most.", 'fill="#59636e"');
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${y + LINE + MARGIN / 2}" width="${WIDTH}" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    "<title>pulumi-baremetal beside its peers</title>",
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...shapes,
    "</svg>\n",
  ].join("\n");
}
