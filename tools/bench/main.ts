// `npm run bench`. docs/performance.md has the method.
import { parseArgs } from "node:util";
import { usersOwnSettings } from "../lab/pulumi";
import { publish } from "./publish";
import { describeMachine, type Results, render, summarise } from "./results";
import { domains, remoteDomains } from "./rows/domains";
import { fleet, fleetByDefault } from "./rows/fleet";
import { installConfig, inventory } from "./rows/inventory";
import { lagOfMany, lagOfOne } from "./rows/lag";
import { dropLargeFleet, growth, plan, refresh, unchanged } from "./rows/large";
import { pacedFleet } from "./rows/paced-fleet";
import { siteDeploy, siteStart } from "./rows/site";
import { startup } from "./rows/startup";
import { upload } from "./rows/upload";
import { waiting } from "./rows/waiting";

// The large fleet comes last, since its Ironic stays up from one row to the next.
const ROWS = [
  fleet,
  fleetByDefault,
  pacedFleet,
  waiting,
  lagOfOne,
  lagOfMany,
  startup,
  inventory,
  installConfig,
  domains,
  remoteDomains,
  upload,
  siteStart,
  siteDeploy,
  growth,
  unchanged,
  plan,
  refresh,
];
const NAMES = ROWS.map(({ name }) => name);

const USAGE = `Usage: npm run bench -- [options]
  --only NAME  run this row; may be repeated: ${NAMES.join(", ")}
  --runs N     run every contender N times
  --size X     multiply the work by X, such as 0.1 for a quick trial
  --json       print the results as JSON
  --save       write each finished row to docs/performance.json, .md and .svg`;

function readOptions() {
  const { values } = parseArgs({
    options: {
      only: { type: "string", multiple: true, default: NAMES },
      runs: { type: "string" },
      size: { type: "string", default: "1" },
      json: { type: "boolean" },
      save: { type: "boolean" },
    },
  });
  const unknown = values.only.find((name) => !NAMES.includes(name));
  if (unknown !== undefined) throw new Error(`There is no row "${unknown}".`);
  if (values.runs !== undefined && !/^[1-9]\d*$/.test(values.runs))
    throw new Error("--runs takes a whole number above 0.");
  const scale = { size: Number(values.size), runs: values.runs ? Number(values.runs) : undefined };
  if (!(scale.size > 0)) throw new Error("--size takes a number above 0.");
  if (values.save && scale.size !== 1) throw new Error("--save is for the full size only.");
  return { ...values, scale };
}

async function main({ only, scale, json, save }: ReturnType<typeof readOptions>): Promise<boolean> {
  for (const name of usersOwnSettings()) delete process.env[name];
  const results: Results = { rows: {} };
  const chosen = ROWS.filter(({ name }) => only.includes(name));
  for (const row of chosen) {
    console.error(`${row.name}: ${row.work}${scale.size === 1 ? "" : `, at ${scale.size} of the size`}`);
    try {
      results.rows[row.name] = summarise(row, await row.measure(scale));
      if (save) await publish(results, NAMES);
    } catch (error) {
      console.error(`${row.name} failed:`, error);
    }
  }
  await dropLargeFleet();
  const report = { machine: describeMachine(), ...results, size: scale.size };
  console.log(json ? JSON.stringify(report, undefined, 2) : render(results));
  return chosen.every(({ name }) => results.rows[name]);
}

try {
  // A row that failed may have left a server running. The lab ends those when this process does.
  main(readOptions()).then((complete) => process.stdout.write("", () => process.exit(complete ? 0 : 1)));
} catch (error) {
  console.error(`${(error as Error).message}\n${USAGE}`);
  process.exitCode = 2;
}
