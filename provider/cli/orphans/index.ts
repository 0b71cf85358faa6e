import { shellWord } from "../../core/safety/ownership";
import type { ListedOrphan } from "../../core/safety/plan-file";
import { askForPassphrase } from "../ask";
import type { Command } from "../command";
import { byName } from "../nodes";
import { SCOPE } from "../plan/request";
import { Stack } from "../stack";
import { cell, oneLine, table } from "../table";
import { searchStack } from "./of-stack";
import type { Orphan } from "./sites";

export const kindOf = ({ type }: Pick<Orphan, "type">) => type.slice(type.lastIndexOf(":") + 1);

export function listOf(orphans: Orphan[], stack: Stack): ListedOrphan[] {
  return orphans
    .map(({ type, name, id, server, mark, cleanup, why, bareMark, site }) => {
      const flags = [
        ...(stack.name ? ["--stack", stack.name] : []),
        ...(site.providerUrn ? ["--provider", `${site.provider}=${site.providerUrn}`] : []),
      ];
      const words = ["pulumi", "import", type, mark.resource, id, ...flags];
      const command = bareMark ? undefined : words.map(shellWord).join(" ");
      return { type, name, id, server, resource: mark.resource, cleanup, why, import: command };
    })
    .sort((a, b) => byName(a.type, b.type) || byName(a.name, b.name));
}

export function orphanTable(listed: ListedOrphan[]): string {
  const rows = listed.map((one) => [kindOf(one), one.name, one.cleanup, one.why].map(cell));
  return table([["TYPE", "NAME", "CLEANUP", "WHY"], ...rows]);
}

function report(listed: ListedOrphan[]): string {
  const commands = listed.flatMap((one) => (one.import ? [`  ${oneLine(one.import)}`] : []));
  return [
    orphanTable(listed),
    "CLEANUP is what `pulumi-baremetal apply --destroy` does with each object.",
    ...(commands.length > 0 ? [["To put one into the state:", ...commands].join("\n")] : []),
  ].join("\n\n");
}

export const orphans: Command = {
  summary: "list what carries this stack's mark and is not in its state",
  description: [
    "Searches each Ironic and libvirt host of the stack for objects that carry its ownership mark and are not in its state:",
    "what a killed run created, and what `retainOnDelete` or `pulumi state delete` dropped from state. It changes nothing.",
    "The exit code is 1 if a server could not be searched.",
  ].join("\n"),
  options: {
    stack: SCOPE.stack,
    "config-file": SCOPE["config-file"],
    json: { help: "print JSON in place of the table" },
  },
  connects: false,
  async run({ values, has, print, note }) {
    const stack = new Stack(values("stack").at(-1), values("config-file").at(-1));
    await askForPassphrase(stack.name);
    const { orphans, gaps } = await searchStack(stack);
    const listed = listOf(orphans, stack);
    if (has("json")) print(JSON.stringify(listed, undefined, 2));
    else if (listed.length > 0) print(report(listed));
    else if (gaps.length === 0) print("There are no orphans.");
    for (const { message } of gaps) note(`error: ${message}`);
    return gaps.length > 0 ? 1 : 0;
  },
};
