// npm run sweep -- [--fault NAME] [--ending rerun|cleanup] [--bound] [--sample N] [--seed N] [--parallel N] [lifecycle or case ...]
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { formatDuration } from "../../provider/core/runtime/duration";
import { ENDINGS } from "./cases";
import { passedIn as passed, type Report, sweep } from "./sweep";

const PROGRESS_MS = 30_000;

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      fault: { type: "string" },
      ending: { type: "string" },
      bound: { type: "boolean" },
      sample: { type: "string" },
      seed: { type: "string" },
      parallel: { type: "string" },
    },
  });
  const { fault, ending: given, bound, ...counts } = values;
  const ending = ENDINGS.find((one) => one === given);
  if (given !== ending) throw new Error(`--ending takes ${ENDINGS.join(" or ")}`);
  const numbers = Object.fromEntries(Object.entries(counts).map(([key, value]) => [key, Number(value)]));
  for (const [key, value] of Object.entries(numbers)) {
    if (!Number.isInteger(value) || value < 1) throw new Error(`--${key} takes a positive whole number`);
  }

  const started = Date.now();
  const elapsed = () => formatDuration(Date.now() - started);
  let [shownAt, shownFailures] = [started, 0];
  function show(report: Report) {
    for (const failure of report.failures.slice(shownFailures)) console.log(`FAILED ${failure}\n`);
    shownFailures = report.failures.length;
    if (Date.now() - shownAt < PROGRESS_MS) return;
    shownAt = Date.now();
    console.log(`${elapsed()}: ${passed(report)} of ${report.planned} passed, ${shownFailures} failed`);
  }

  const parallel = positionals.length > 0 ? 2 : Math.min(6 * availableParallelism(), 24);
  const report = await sweep({
    parallel,
    fault,
    ending,
    bound,
    ...numbers,
    filters: positionals,
    onResult: (_, sofar) => show(sofar),
  });
  show(report);
  console.table(report.steps.filter(({ cases }) => cases > 0));
  for (const id of report.unsent) console.log(`Not sent again: ${id}`);
  console.log(
    `${report.planned} cases in ${elapsed()}: ${passed(report)} passed (${report.passed["rode out"]} ridden out, ` +
      `${report.passed.rerun} finished by a rerun, ${report.passed.cleanup} cleaned up), ` +
      `${report.unsent.length} not sent again, ${shownFailures} failed.`,
  );
  console.log(`The oracle found a cause for each of ${report.harms} harmful requests, and each in its plan.`);
  if (report.planned === 0) console.log("No case matches.");
  process.exitCode = shownFailures > 0 || report.planned === 0 ? 1 : 0;
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
