import type { Module, ProviderFunction, Resource } from "../../provider/core/resource/contract";
import {
  documentation,
  namedTypes,
  outputShapes,
  PACKAGE,
  splitToken,
} from "../../provider/core/resource/package-schema";
import { shapeOf } from "../../provider/core/schema/shape";
import { argumentsOf } from "./inputs";
import { argsParameter, docComment, HEADER, interfaceOf, secretsOf, typeOf } from "./typescript";

/** What a resource's class is made of under either host. */
function partsOf(resource: Resource) {
  const { name } = splitToken(resource.token);
  const inputs = argumentsOf(resource);
  const outputs = outputShapes(resource);
  const members = Object.entries(outputs).map(
    ([key, shape]) =>
      `${docComment(documentation(shape))}declare readonly ${key}: pulumi.Output<${typeOf(shape, "plain")}${shape.optional ? " | undefined" : ""}>;\n`,
  );
  const upToSuper = `${members.join("")}
constructor(name: string, ${argsParameter(`${name}Args`, inputs.fields)}, opts?: pulumi.CustomResourceOptions) {
const outputs = ${JSON.stringify(Object.keys(outputs))};`;
  return { name, inputs, upToSuper, properties: `properties(args, outputs, ${secretsOf(inputs) ?? "{}"})` };
}

function resourceSource(resource: Resource): string {
  const { name, inputs, upToSuper, properties } = partsOf(resource);
  return `${interfaceOf(`${name}Args`, inputs.fields, "args")}
${docComment(resource.description)}export class ${name} extends pulumi.CustomResource {
static readonly __pulumiType = "${resource.token}";

/** Reads an existing ${resource.noun} without managing it. The id is: ${resource.importId}. */
static get(name: string, id: pulumi.Input<pulumi.ID>, opts?: pulumi.CustomResourceOptions): ${name} {
return new ${name}(name, {} as ${name}Args, { ...opts, id });
}

static override isInstance(value: unknown): value is ${name} {
return (value as { __pulumiType?: string } | undefined)?.__pulumiType === ${name}.__pulumiType;
}

${upToSuper}
requirePlugin();
const resume = pauseStackTraces();
try {
super(${name}.__pulumiType, name, ${properties}, opts);
} catch (error) {
throw resume(error);
}
resume();
}
}
`;
}

function dynamicResourceSource(resource: Resource): string {
  const { name, upToSuper, properties } = partsOf(resource);
  return `${docComment(resource.description)}export class ${name} extends DynamicResource {
${upToSuper}
super("${resource.token}", name, ${properties}, opts);
}
}
`;
}

function functionSource({ token, description, inputs, outputs }: ProviderFunction): string {
  const { name } = splitToken(token);
  const type = name.replace(/^./, (first) => first.toUpperCase());
  const { fields } = shapeOf(inputs);
  return `${interfaceOf(`${type}Args`, fields, "plain")}
${interfaceOf(`${type}OutputArgs`, fields, "args")}
${interfaceOf(`${type}Result`, shapeOf(outputs).fields, "plain")}
${docComment(description)}export function ${name}(${argsParameter(`${type}Args`, fields)}, opts?: pulumi.InvokeOptions): Promise<${type}Result> {
requirePlugin();
return invoke("${token}", args, opts);
}

/** Like {@link ${name}}, for arguments that other resources supply. */
export function ${name}Output(${argsParameter(`${type}OutputArgs`, fields)}, opts?: pulumi.InvokeOutputOptions): pulumi.Output<${type}Result> {
requirePlugin();
return invokeOutput("${token}", args, opts);
}
`;
}

type Members = Pick<Module, "resources" | "functions">;

/** The interfaces of a module's nested objects, by name. */
function interfacesOf({ resources, functions }: Members): Map<string, string> {
  const typesIn = (side: "inputs" | "outputs") =>
    namedTypes([...resources, ...functions].flatMap((item) => Object.values(shapeOf(item[side]).fields)));
  const taken = typesIn("inputs");
  const given = namedTypes([...taken.values()], typesIn("outputs"));
  return new Map([
    ...[...taken].map(([name, { fields }]) => [`${name}Args`, interfaceOf(`${name}Args`, fields, "args")] as const),
    ...[...given].map(([name, { fields }]) => [name, interfaceOf(name, fields, "plain")] as const),
  ]);
}

/** Imports those of some types that the code uses. */
function typeImport(body: string, names: string[], from: string): string {
  const code = body.replace(/\/\*\*.*?\*\/|".*?"/gs, "");
  const used = names.filter((name) => new RegExp(`\\b${name}\\b`).test(code));
  return used.length > 0 ? `import type { ${used.join(", ")} } from "${from}";\n` : "";
}

/** The classes, functions and types of one module, such as `ironic`. */
export function moduleSource(members: Members): string {
  const body = [
    ...interfacesOf(members).values(),
    ...members.resources.map(resourceSource),
    ...members.functions.map(functionSource),
  ].join("\n");
  return `${HEADER}import * as pulumi from "@pulumi/pulumi";
import { invoke, invokeOutput } from "../invoke";
import { requirePlugin } from "../plugin";
${typeImport(body, ["Json"], "../properties")}import { properties } from "../properties";
import { pauseStackTraces } from "../stack-traces";

${body}`;
}

/** The same classes for the dynamic host. Their types are the plugin's. */
export function dynamicModuleSource(module: string, { resources }: Members): string {
  const body = resources.map(dynamicResourceSource).join("\n");
  const nested = interfacesOf({ resources, functions: [] }).keys();
  const types = [...nested, ...resources.map(({ token }) => `${splitToken(token).name}Args`)];
  return `${HEADER}import type * as pulumi from "@pulumi/pulumi";
import { DynamicResource } from "../../dynamic-resource";
${typeImport(body, ["Json"], "../../properties")}import { properties } from "../../properties";
${typeImport(body, types, `../${module}`)}
export type { ${types.join(", ")} } from "../${module}";

${body}`;
}

export function providerSource({ config }: Module): string {
  const shape = shapeOf(config);
  return `${HEADER}import * as pulumi from "@pulumi/pulumi";
import { requirePlugin } from "../plugin";
import { properties } from "../properties";

${interfaceOf("ProviderArgs", shape.fields, "args")}
/** A provider with settings of its own, for a second Ironic or libvirt host, or for one that the same program creates. */
export class Provider extends pulumi.ProviderResource {
constructor(name: string, args: ProviderArgs = {}, opts?: pulumi.ResourceOptions) {
requirePlugin();
super("${PACKAGE}", name, properties(args, [], ${secretsOf(shape) ?? "{}"}), opts);
}
}
`;
}
