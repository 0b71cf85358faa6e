import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { ProviderError } from "../core/runtime/errors";
import { isBag, valueAt } from "../core/runtime/values";
import { EXECUTABLE, findManifest, findUp, PLUGIN, pluginIndex } from "../project";
import { type Command, UsageError } from "./command";

/** The project's own copy of the package, by a path that is the same in every clone. Otherwise the copy that is running. */
function pluginFolder(project: string): string {
  const installed = findUp(project, ["node_modules/pulumi-baremetal/bin"]);
  return installed ? relative(project, installed) : dirname(realpathSync(process.argv[1] ?? ""));
}

/** The manifest's text with the plugin in it, or `undefined` if it leads to the plugin already. */
async function withPlugin(file: string, path: string): Promise<string | undefined> {
  const { isCollection, isMap, isSeq, parseDocument, stringify } = await import("yaml");
  const text = readFileSync(file, "utf8");
  const document = parseDocument(text);
  const [error] = document.errors;
  if (error) throw new ProviderError(`${file} cannot be read, so it was left alone: ${error.message.split(":\n")[0]}`);
  const manifest: unknown = document.toJS();
  if (!isBag(manifest) || !isMap(document.contents))
    throw new ProviderError(
      `${file} does not describe a project. Correct it, or make a project with \`pulumi new typescript\`.`,
    );

  const at = ["plugins", "providers"];
  const entry = { name: PLUGIN, path };
  const index = pluginIndex(manifest);
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  if (index >= 0) {
    const declared = String(valueAt(manifest, [...at, index, "path"]));
    if (existsSync(resolve(dirname(file), declared, EXECUTABLE))) return undefined;
    document.setIn([...at, index, "path"], path);
  } else if (!("plugins" in manifest) && !document.contents.flow && !document.directives?.docEnd) {
    // Appending leaves every other byte as it is.
    const addition = `${text.endsWith("\n") ? "" : "\n"}${stringify({ plugins: { providers: [entry] } })}`;
    return text + addition.replaceAll("\n", lineEnd);
  } else {
    if (manifest.plugins == null) document.set("plugins", document.createNode({}));
    if (!isMap(document.get("plugins"))) throw new ProviderError(`In ${file}, plugins must be a map.`);
    if (valueAt(manifest, at) == null) document.setIn(at, document.createNode([]));
    const providers = document.getIn(at);
    if (!isSeq(providers)) throw new ProviderError(`In ${file}, plugins.providers must be a list.`);
    for (const node of [document.get("plugins"), providers]) if (isCollection(node)) node.flow = false;
    providers.add(document.createNode(entry));
  }
  const written = file.endsWith(".json")
    ? `${JSON.stringify(document.toJS(), null, 2)}\n`
    : document.toString({ lineWidth: 0 });
  return written.replaceAll("\n", lineEnd);
}

export const init: Command = {
  summary: "Tell a Pulumi project where the plugin is",
  words: "[folder]",
  description:
    "Adds the plugin that comes with this package to plugins.providers in the project's Pulumi.yaml.\n" +
    "The rest of the file, with its comments, stays. Running it again changes nothing.",
  options: {},
  connects: false,
  async run({ words: [folder = ".", ...others], print }) {
    if (others.length > 0) throw new UsageError("Give one folder at most");
    if (!existsSync(folder))
      throw new ProviderError(`There is no folder ${folder}. Give the folder of a Pulumi project.`);
    const file = findManifest(folder);
    if (!file) {
      throw new ProviderError(
        `There is no Pulumi.yaml in ${resolve(folder)} or above it. Make a project first, with \`pulumi new typescript\`.`,
      );
    }
    const path = pluginFolder(dirname(file));
    const text = await withPlugin(file, path);
    if (text !== undefined) writeFileSync(file, text);
    const shown = relative(".", file);
    print(text === undefined ? `${shown} has the plugin already.` : `${shown} now takes the plugin from ${path}.`);
    return 0;
  },
};
