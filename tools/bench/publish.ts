import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../lab/paths";
import { run } from "../lab/process";
import { drawChart } from "./chart";
import { type Results, render } from "./results";

const page = (extension: string) => join(CHECKOUT, `docs/performance.${extension}`);
const TABLES = /(?<=<!-- results -->\n).*(?=<!-- end of results -->)/s;

/** Puts new rows in the results file, in `order`, and from it redraws the chart and the tables of the page. */
export async function publish(fresh: Results, order: string[]): Promise<void> {
  const earlier = existsSync(page("json")) ? JSON.parse(readFileSync(page("json"), "utf8")) : {};
  const all = { ...earlier.rows, ...fresh.rows };
  const results = { rows: Object.fromEntries(order.filter((name) => all[name]).map((name) => [name, all[name]])) };
  writeFileSync(page("json"), JSON.stringify(results));
  await run(join(CHECKOUT, "node_modules/.bin/biome"), ["format", "--write", page("json")], { cwd: CHECKOUT });
  writeFileSync(page("svg"), drawChart(results));
  writeFileSync(
    page("md"),
    readFileSync(page("md"), "utf8").replace(TABLES, () => `\n${render(results)}\n\n`),
  );
}
