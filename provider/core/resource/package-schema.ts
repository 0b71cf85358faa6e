import type { z } from "zod";
import { license, name as packageName, version } from "../../../package.json";
import { type Bag, compact, filterValues, mapValues } from "../runtime/values";
import { type ObjectShape, type Shape, shapeOf } from "../schema/shape";
import type { Module, Resource } from "./contract";

export const PACKAGE = "baremetal";

export function splitToken(token: string): { module: string; name: string } {
  const [, module = "", name = ""] = token.split(":");
  return { module, name };
}

/** What a resource's instance exposes: each input, and what the server adds. */
export function outputShapes(resource: Resource): Record<string, Shape> {
  const inputs = mapValues(shapeOf(resource.inputs).fields, (shape, key) =>
    resource.named && key === "name" ? { ...shape, optional: false } : shape,
  );
  return { ...inputs, ...shapeOf(resource.outputs).fields };
}

/** A field's description, with the default that its flags give. */
export function documentation({ description = "", default: fallback }: Shape): string {
  return fallback === undefined ? description : `${description} Defaults to \`${JSON.stringify(fallback)}\`.`;
}

/** The nested object types that some fields use, by name. */
export function namedTypes(fields: Shape[], found = new Map<string, ObjectShape>()): Map<string, ObjectShape> {
  for (const shape of fields) {
    if (shape.kind === "list" || shape.kind === "map") namedTypes([shape.item], found);
    if (shape.kind === "union") namedTypes(shape.options, found);
    if (shape.kind !== "object") continue;
    if (!shape.typeName)
      throw new Error(`The object with ${Object.keys(shape.fields)} needs a name: make it with object()`);
    const known = found.get(shape.typeName) ?? shape;
    if (`${Object.keys(known.fields)}` !== `${Object.keys(shape.fields)}`)
      throw new Error(`Two types are named ${shape.typeName}`);
    namedTypes(Object.values(shape.fields), found.set(shape.typeName, known));
  }
  return found;
}

/** The package's schema, in Pulumi's format. */
export function packageSchema({ config, resources, functions }: Module): Bag {
  const types: Bag = {};
  const describe = (module: string, fields: Record<string, Shape>) => {
    for (const [name, shape] of namedTypes(Object.values(fields))) {
      types[`${PACKAGE}:${module}:${name}`] ??= {
        type: "object",
        description: shape.description,
        ...members(module, shape.fields),
      };
    }
    return members(module, fields);
  };
  const describeSchema = (module: string, schema: z.ZodObject) => describe(module, shapeOf(schema).fields);
  const settings = describeSchema("index", config).properties;

  return {
    name: PACKAGE,
    version,
    displayName: "Bare metal",
    description:
      "The baremetal package manages OpenStack Ironic and libvirt, and converges from wherever the last run stopped.",
    publisher: packageName,
    keywords: ["ironic", "libvirt", "bare-metal", "category/infrastructure", "kind/native"],
    license,
    language: { nodejs: { packageName } },
    config: { variables: settings },
    provider: { description: "The Ironic and the libvirt host that resources talk to.", inputProperties: settings },
    resources: byToken(resources, (resource, module) => {
      const inputs = describeSchema(module, resource.inputs);
      return {
        description: `${resource.description}\n\nImport id: ${resource.importId}.`,
        inputProperties: inputs.properties,
        requiredInputs: inputs.required.filter((key) => !(resource.named && key === "name")),
        ...describe(module, outputShapes(resource)),
      };
    }),
    functions: byToken(functions, ({ description, inputs, outputs }, module) => ({
      description,
      inputs: describeSchema(module, inputs),
      outputs: describeSchema(module, outputs),
    })),
    types,
  };
}

function byToken<T extends { token: string }>(items: T[], describe: (item: T, module: string) => Bag): Bag {
  return Object.fromEntries(items.map((item) => [item.token, describe(item, splitToken(item.token).module)]));
}

function members(module: string, fields: Record<string, Shape>) {
  const properties = mapValues(fields, (shape) =>
    compact({
      ...typeOf(module, shape),
      description: documentation(shape) + (shape.kind === "enum" ? ` One of: ${shape.values.join(", ")}.` : ""),
      secret: shape.secret === true || undefined,
      willReplaceOnChanges: shape.replaces,
    }),
  );
  return { properties, required: Object.keys(filterValues(fields, (shape) => !shape.optional)) };
}

function typeOf(module: string, shape: Shape): Bag {
  switch (shape.kind) {
    case "json":
      return { $ref: "pulumi.json#/Any" };
    // Pulumi's enums would make every new value a new type in other languages.
    case "enum":
      return { type: "string" };
    case "list":
      return { type: "array", items: typeOf(module, shape.item) };
    case "map":
      return { type: "object", additionalProperties: typeOf(module, shape.item) };
    case "object":
      return { $ref: `#/types/${PACKAGE}:${module}:${shape.typeName}` };
    case "union":
      return { oneOf: shape.options.map((option) => typeOf(module, option)) };
    default:
      return { type: shape.kind };
  }
}
