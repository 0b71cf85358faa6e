// Questions on the terminal.
import { createInterface, type Interface } from "node:readline";
import { ProviderError } from "../core/runtime/errors";
import { hasPassphrase } from "./pulumi";

/** `undefined` if the input ends first. */
async function answerTo(question: string, lines: Interface): Promise<string | undefined> {
  process.stderr.write(question);
  try {
    for await (const line of lines) return line;
    return undefined;
  } finally {
    // The terminal is Pulumi's from here on.
    lines.close();
  }
}

export async function confirm(question: string): Promise<boolean> {
  const answer = await answerTo(`${question} Type "yes": `, createInterface({ input: process.stdin }));
  return /^y(es)?$/i.test(answer?.trim() ?? "");
}

/** Pulumi asks for a passphrase only when its output is a terminal, and would ask in each of our commands. */
export async function askForPassphrase(stack: string | undefined): Promise<void> {
  const { env, stdin, stderr } = process;
  const isGiven = env.PULUMI_CONFIG_PASSPHRASE !== undefined || env.PULUMI_CONFIG_PASSPHRASE_FILE;
  if (isGiven || !stdin.isTTY || !(await hasPassphrase(stack))) return;
  // With no output, nothing that is typed is shown.
  const answer = await answerTo("The stack's passphrase: ", createInterface({ input: stdin, terminal: true }));
  stderr.write("\n");
  if (answer === undefined) throw new ProviderError("No passphrase was given.");
  env.PULUMI_CONFIG_PASSPHRASE = answer;
}
