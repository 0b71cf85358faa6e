import { ProviderError } from "../core/runtime/errors";
import type { Operation } from "../core/runtime/operation";

/** The command line is wrong, as opposed to the site. */
export class UsageError extends ProviderError {}

export interface Option {
  help: string;
  /** What `--help` calls its value. Without one, the option is a switch. */
  value?: string;
  short?: string;
}

/** What a command is given. */
export interface Invocation {
  /** The arguments that are not options. */
  words: string[];
  /** Every value given for an option. */
  values(option: string): string[];
  has(option: string): boolean;
  /** Runs work against the configured servers. What it throws holds no secret. */
  operate<T>(timeoutMs: number, work: (operation: Operation) => Promise<T>): Promise<T>;
  /** Takes secrets out of a message of the provider's, and names settings as this user gives them. */
  reword(message: string): string;
  /** Writes the result, to standard output. */
  print(text: string): void;
  /** Writes a remark, to standard error. */
  note(text: string): void;
}

export interface Command {
  /** One line, for the list of commands. */
  summary: string;
  /** What may follow the options, such as "[ironic|libvirt]". Without it, nothing may. */
  words?: string;
  /** Paragraphs for its own `--help`. */
  description: string;
  options: Record<string, Option>;
  /** Whether it takes the provider's connection settings. */
  connects: boolean;
  /** Returns the exit code. */
  run(invocation: Invocation): Promise<number>;
}
