import type { Command, Option } from "./command";
import { SETTINGS } from "./settings";
import { table } from "./table";

function section(title: string, options: Record<string, Option>): string[] {
  const rows = Object.entries(options).map(([name, { short, value, help }]) => [
    `${short ? `-${short},` : "   "} --${name}${value ? ` ${value}` : ""}`,
    help,
  ]);
  return rows.length > 0 ? [`${title}:\n${table(rows, "  ")}`] : [];
}

export function commandHelp(name: string, { words, description, options, connects }: Command): string {
  return [
    `Usage: pulumi-baremetal ${name} [options]${words ? ` ${words}` : ""}`,
    description,
    ...section("Options", options),
    ...section("Connection, with the variables that stand in for each flag", connects ? SETTINGS : {}),
  ].join("\n\n");
}

export function overview(commands: Map<string, Command>): string {
  const rows = [...commands].map(([name, { summary }]) => [name, summary]);
  return [
    "Usage: pulumi-baremetal <command> [options]",
    `Commands:\n${table(rows, "  ")}`,
    "`pulumi-baremetal <command> --help` tells more. `--version` prints the version.",
  ].join("\n\n");
}
