import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The notices that go with the packages whose code is among these bundled files. */
export function licenceNotices(bundledFiles) {
  const folders = new Set(bundledFiles.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const texts = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|notice)/i.test(file))
      .map((file) => readFileSync(join(folder, file), "utf8").trim());
    if (texts.length === 0 && license !== "Apache-2.0") {
      throw new Error(`${name} is bundled, but has no licence file to go with it. Its author: ${author}.`);
    }
    const body = texts.join("\n\n") || "The text of this licence is in this package's LICENSE.";
    return `${name} ${version} (${license})\n\n${body}\n`;
  });
  return ["The files in this folder contain code from these packages.\n", ...notices].join(`\n${"=".repeat(80)}\n`);
}
