import { parseArgs } from "node:util";
import { version } from "../../package.json";
import { messageOf, ProviderError } from "../core/runtime/errors";
import { Operation } from "../core/runtime/operation";
import { Session } from "../core/runtime/session";
import { escapeControls, printable } from "../core/runtime/text";
import { mapValues } from "../core/runtime/values";
import { scrub } from "../core/schema/secrets";
import { apply } from "./apply";
import { type Command, type Invocation, type Option, UsageError } from "./command";
import { doctor } from "./doctor";
import { explain } from "./explain";
import { commandHelp, overview } from "./help";
import { hosts } from "./hosts";
import { importFile } from "./import-file";
import { init } from "./init";
import { orphans } from "./orphans";
import { plan } from "./plan";
import { configFrom, inFlagTerms, SETTINGS, waitMs } from "./settings";
import { site } from "./site";
import { status } from "./status";

const COMMANDS = new Map<string, Command>([
  ["init", init],
  ["plan", plan],
  ["apply", apply],
  ["orphans", orphans],
  ["doctor", doctor],
  ["status", status],
  ["explain", explain],
  ["site", site],
  ["hosts", hosts],
  ["import-file", importFile],
]);

const print = (text: string) => void process.stdout.write(`${escapeControls(text)}\n`);
const note = (text: string) => void process.stderr.write(`${escapeControls(text)}\n`);

function parse(args: string[], command: Command): Pick<Invocation, "words" | "values" | "has"> {
  const all: Record<string, Option> = {
    ...command.options,
    ...(command.connects && SETTINGS),
    help: { short: "h", help: "" },
  };
  const options = mapValues(all, ({ value, short }) => ({
    type: value ? ("string" as const) : ("boolean" as const),
    multiple: true,
    ...(short && { short }),
  }));
  try {
    const parsed = parseArgs({ args, options, allowPositionals: command.words !== undefined });
    const values = (option: string) => [parsed.values[option] ?? []].flat().map(String);
    return { words: parsed.positionals, values, has: (option) => values(option).length > 0 };
  } catch (error) {
    throw new UsageError(messageOf(error).split(/\.\s/)[0]);
  }
}

async function run(command: Command, given: ReturnType<typeof parse>): Promise<number> {
  const session = new Session(command.connects ? await configFrom(given) : {});
  const reword = (message: string) =>
    printable(scrub(given.has("stack") ? message : inFlagTerms(message), session.concealed));
  async function operate<T>(timeoutMs: number, work: (operation: Operation) => Promise<T>): Promise<T> {
    const operation = new Operation(session, { timeoutMs: timeoutMs + waitMs(session), readOnly: true });
    try {
      return await work(operation);
    } catch (error) {
      const reason = operation.signal.aborted ? operation.signal.reason : error;
      throw new ProviderError(reword(messageOf(reason)), { cause: reason });
    } finally {
      operation.end();
    }
  }
  try {
    return await command.run({ ...given, operate, reword, print, note });
  } finally {
    await session.close();
  }
}

async function main([name = "--help", ...args]: string[]): Promise<number> {
  if (name === "help" && args[0]) return main([args[0], "--help"]);
  if (["help", "--help", "-h", "--version"].includes(name)) {
    print(name === "--version" ? version : overview(COMMANDS));
    return 0;
  }
  const command = COMMANDS.get(name);
  try {
    if (!command) throw new UsageError(`There is no command "${name}"; there are ${[...COMMANDS.keys()].join(", ")}`);
    const given = parse(args, command);
    if (!given.has("help")) return await run(command, given);
    print(commandHelp(name, command));
    return 0;
  } catch (error) {
    if (!(error instanceof UsageError)) {
      note(`error: ${messageOf(error)}`);
      return 1;
    }
    note(`error: ${error.message}. See \`pulumi-baremetal ${command ? `${name} ` : ""}--help\`.`);
    return 2;
  }
}

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});
main(process.argv.slice(2)).then((code) => {
  process.exitCode = code;
});
