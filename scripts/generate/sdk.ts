import type { Module, ProviderFunction, Resource } from "../../provider/core/resource";
import { documentation, namedTypes, outputShapes, PACKAGE, splitToken } from "../../provider/core/schema";
import { shapeOf } from "../../provider/core/shape";
import { argsParameter, docComment, HEADER, interfaceOf, secretsOf, typeOf } from "./typescript";

function resourceSource(resource: Resource): string {
  const { name } = splitToken(resource.token);
  const inputs = shapeOf(resource.inputs);
  const outputs = outputShapes(resource);
  const members = Object.entries(outputs).map(
    ([key, shape]) =>
      `${docComment(documentation(shape))}declare readonly ${key}: pulumi.Output<${typeOf(shape, "plain")}${shape.optional ? " | undefined" : ""}>;\n`,
  );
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

${members.join("")}
constructor(name: string, ${argsParameter(`${name}Args`, inputs.fields)}, opts?: pulumi.CustomResourceOptions) {
const outputs = ${JSON.stringify(Object.keys(outputs))};
super(${name}.__pulumiType, name, properties(args, outputs, ${secretsOf(inputs) ?? "{}"}), opts);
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
return pulumi.runtime.invoke("${token}", args, opts);
}

/** Like {@link ${name}}, for arguments that other resources supply. */
export function ${name}Output(${argsParameter(`${type}OutputArgs`, fields)}, opts?: pulumi.InvokeOutputOptions): pulumi.Output<${type}Result> {
return pulumi.runtime.invokeOutput("${token}", args, opts);
}
`;
}

/** The classes, functions and types of one module, such as `ironic`. */
export function moduleSource({ resources, functions }: Pick<Module, "resources" | "functions">): string {
  const typesIn = (side: "inputs" | "outputs") =>
    namedTypes([...resources, ...functions].flatMap((item) => Object.values(shapeOf(item[side]).fields)));
  const taken = typesIn("inputs");
  const body = [
    ...[...taken].map(([name, { fields }]) => interfaceOf(`${name}Args`, fields, "args")),
    ...[...namedTypes([...taken.values()], typesIn("outputs"))].map(([name, { fields }]) =>
      interfaceOf(name, fields, "plain"),
    ),
    ...resources.map(resourceSource),
    ...functions.map(functionSource),
  ].join("\n");
  return `${HEADER}import * as pulumi from "@pulumi/pulumi";
import { ${/\bJson\b/.test(body) ? "type Json, " : ""}properties } from "../properties";

${body}`;
}

export function providerSource({ config }: Module): string {
  const shape = shapeOf(config);
  return `${HEADER}import * as pulumi from "@pulumi/pulumi";
import { properties } from "../properties";

${interfaceOf("ProviderArgs", shape.fields, "args")}
/** A provider with settings of its own, for a second Ironic or libvirt host, or for one that the same program creates. */
export class Provider extends pulumi.ProviderResource {
constructor(name: string, args: ProviderArgs = {}, opts?: pulumi.ResourceOptions) {
super("${PACKAGE}", name, properties(args, [], ${secretsOf(shape) ?? "{}"}), opts);
}
}
`;
}
