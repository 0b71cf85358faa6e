import { join, relative } from "node:path";
import ts from "typescript";
import { CHECKOUT } from "../lab/paths";

const OPTIONS: ts.CompilerOptions = {
  strict: true,
  noEmit: true,
  skipLibCheck: true,
  target: ts.ScriptTarget.ES2022,
  module: ts.ModuleKind.Preserve,
  moduleDetection: ts.ModuleDetectionKind.Force,
  lib: ["lib.es2023.d.ts"],
  types: ["node"],
  typeRoots: [join(CHECKOUT, "node_modules/@types")],
};

/** Checks texts, by name, as programs of a user who has installed this checkout's build. Returns what is wrong. */
export function typeErrors(programs: Record<string, string>): string[] {
  // Inside the package, its own name resolves through its `exports`.
  const files = new Map(Object.entries(programs).map(([name, text]) => [join(CHECKOUT, name), text]));
  const host = ts.createCompilerHost(OPTIONS);
  host.readFile = (path) => files.get(path) ?? ts.sys.readFile(path);
  const program = ts.createProgram([...files.keys()], OPTIONS, host);
  return [...files.keys()].flatMap((path) => {
    const file = program.getSourceFile(path) as ts.SourceFile;
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
      ({ start = 0, messageText }) =>
        `${relative(CHECKOUT, path)}:${file.getLineAndCharacterOfPosition(start).line + 1}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
    );
  });
}
