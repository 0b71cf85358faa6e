import type { Module, ProviderFunction, Resource } from "../../provider/core/resource/contract";
import {
  documentation,
  namedTypes,
  outputShapes,
  PACKAGE,
  splitToken,
} from "../../provider/core/resource/package-schema";
import { filterValues } from "../../provider/core/runtime/values";
import { type Shape, shapeOf } from "../../provider/core/schema/shape";
import { argumentsOf } from "./inputs";

type Fields = Record<string, Shape>;

const HEADER = "<!-- Generated from the definitions in provider/ by `npm run generate`. Do not edit. -->";

const link = (name: string) => `[${name}](#${name.toLowerCase()})`;
const page = (...blocks: string[]) => `${[HEADER, ...blocks].filter(Boolean).join("\n\n")}\n`;

/** Outside code spans, Markdown would take `<name>` for a tag and `*` for emphasis. */
const prose = (text: string) => text.replace(/`[^`]*`|[<*]/g, (found) => (found.length > 1 ? found : `\\${found}`));

function typeOf(shape: Shape): string {
  switch (shape.kind) {
    case "json":
      return "any";
    case "enum":
      return shape.values.map((value) => `\`"${value}"\``).join(", ");
    case "list":
    case "map":
      return `${shape.kind} of ${typeOf(shape.item)}`;
    case "object":
      return link(shape.typeName ?? "");
    case "union":
      return shape.options.map(typeOf).join(" or ");
    default:
      return shape.kind;
  }
}

function notesOn({ optional, secret, replaces }: Shape, side: "Input" | "Output" | "Setting" | "Field"): string[] {
  return [
    side !== "Output" && !optional && "**Required.**",
    secret === true && "**Secret.**",
    side !== "Output" && replaces && "**A change replaces the resource.**",
  ].filter((note) => typeof note === "string");
}

function table(side: Parameters<typeof notesOn>[1], fields: Fields, prefix = ""): string {
  const rows = Object.entries(fields).map(([key, shape]) => {
    const meaning = [prose(documentation(shape)), ...notesOn(shape, side)].join(" ");
    const cells = [`\`${prefix}${key}\``, typeOf(shape), meaning];
    return `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n", " ")).join(" | ")} |`;
  });
  return rows.length > 0 ? [`| ${side} | Type | Meaning |`, "|---|---|---|", ...rows].join("\n") : "";
}

function resourceBlocks(resource: Resource): string[] {
  const inputs = argumentsOf(resource).fields;
  const limits = Object.entries(resource.timeouts).map(([step, minutes]) => `${step} ${minutes} min`);
  return [
    `### ${splitToken(resource.token).name}`,
    prose(resource.description),
    `- Type: \`${resource.token}\`\n- Import id: ${prose(resource.importId)}\n- Time limits: ${limits.join(", ")}`,
    table("Input", inputs),
    table(
      "Output",
      filterValues(outputShapes(resource), (_, key) => !(key in inputs)),
    ),
  ];
}

function functionBlocks({ token, description, inputs, outputs }: ProviderFunction): string[] {
  return [
    `### ${splitToken(token).name}`,
    prose(description),
    table("Input", shapeOf(inputs).fields),
    table("Output", shapeOf(outputs).fields),
  ];
}

/** The reference page of one module, such as `ironic`. */
export function moduleReference(module: string, { resources, functions }: Omit<Module, "config">): string {
  const items = [...resources, ...functions];
  const types = namedTypes(items.flatMap(({ inputs, outputs }) => [inputs, outputs]).flatMap(fieldsOf));
  return page(
    `# Reference: ${module}`,
    items.map(({ token }) => link(splitToken(token).name)).join(" · "),
    "## Resources",
    "Every input is also an output. `customTimeouts` overrides the time limits.",
    ...resources.flatMap(resourceBlocks),
    "## Functions",
    "Each has a twin whose name ends in `Output`, for arguments that other resources supply.",
    ...functions.flatMap(functionBlocks),
    "## Types",
    ...[...types].flatMap(([name, { fields }]) => [`### ${name}`, table("Field", fields)]),
  );
}

const fieldsOf = (schema: Resource["inputs"]) => Object.values(shapeOf(schema).fields);

export function providerReference({ config }: Module): string {
  return page(
    "# Reference: provider settings",
    "Set these with `pulumi config set`, or give them, without the prefix, to a `Provider`. See [Configuration](configuration.md).",
    table("Setting", shapeOf(config).fields, `${PACKAGE}:`),
  );
}
