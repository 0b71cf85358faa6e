import { dirname, resolve } from "node:path";
import ts from "typescript";

/** The type declarations that the entry points lead to, and no others, by their path. */
export function declarations(entryPoints) {
  const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, ".");
  const emit = { declaration: true, emitDeclarationOnly: true, noCheck: true, rootDir: ".", outDir: "dist" };
  const program = ts.createProgram(entryPoints, { ...options, ...emit });
  const files = new Map();
  const sources = new Set(entryPoints.map((path) => resolve(path)));
  for (const source of sources) {
    const { diagnostics } = program.emit(program.getSourceFile(source), (path, text) => {
      files.set(resolve(path), text);
      for (const [, imported] of text.matchAll(/(?:from |import\()"(\.[^"]*)"/g)) {
        const base = resolve(dirname(source), imported);
        sources.add(ts.sys.fileExists(`${base}.ts`) ? `${base}.ts` : `${base}/index.ts`);
      }
    });
    if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
  }
  return files;
}
