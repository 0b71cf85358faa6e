import { documentation } from "../../provider/core/resource/package-schema";
import type { Shape } from "../../provider/core/schema/shape";

export const HEADER = "// Generated from the definitions in provider/ by `npm run generate`. Do not edit.\n";

/** How a type is used: as a resource's arguments, which may hold outputs, or as plain values. */
export type Use = "args" | "plain";

export function docComment(text: string): string {
  const lines = text.replaceAll("*/", "*\\/").match(/\S.{0,109}(?=\s|$)|\S+/g) ?? [];
  return lines.length > 1 ? `/**\n${lines.map((line) => ` * ${line}\n`).join("")} */\n` : `/** ${lines[0] ?? ""} */\n`;
}

export function typeOf(shape: Shape, use: Use): string {
  const type = bareType(shape, use);
  return use === "args" && shape.kind !== "json" ? `pulumi.Input<${type}>` : type;
}

function bareType(shape: Shape, use: Use): string {
  switch (shape.kind) {
    case "json":
      return "Json";
    case "integer":
      return "number";
    case "enum":
      return shape.values.map((value) => JSON.stringify(value)).join(" | ");
    case "list":
      return `(${typeOf(shape.item, use)})[]`;
    case "map":
      return `Record<string, ${typeOf(shape.item, use)}>`;
    case "object":
      return `${shape.typeName}${use === "args" ? "Args" : ""}`;
    case "union":
      return shape.options.map((option) => bareType(option, use)).join(" | ");
    default:
      return shape.kind;
  }
}

export function interfaceOf(name: string, fields: Record<string, Shape>, use: Use): string {
  const members = Object.entries(fields).map(
    ([key, shape]) => `${docComment(documentation(shape))}${key}${shape.optional ? "?" : ""}: ${typeOf(shape, use)};\n`,
  );
  if (members.length === 0) return `export type ${name} = Record<string, never>;\n`;
  return `export interface ${name} {\n${members.join("")}}\n`;
}

/** The source text of a `Secrets` value, or `undefined` if the shape holds none. */
export function secretsOf(shape: Shape): string | undefined {
  if (shape.secret === true) return "true";
  if (shape.kind === "map" || shape.kind === "json") return '"by key"';
  if (shape.kind === "list") return secretsOf(shape.item);
  if (shape.kind !== "object") return undefined;
  const members = Object.entries(shape.fields).flatMap(([key, field]) => {
    const secrets = secretsOf(field);
    return secrets ? [`${key}: ${secrets}`] : [];
  });
  return members.length > 0 ? `{ ${members.join(", ")} }` : undefined;
}

/** A parameter of a generated signature, which may be left out if all its fields may. */
export function argsParameter(type: string, fields: Record<string, Shape>): string {
  return `args: ${type}${Object.values(fields).every(({ optional }) => optional) ? " = {}" : ""}`;
}
