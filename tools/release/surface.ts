import type { Json } from "../lab/ironic-api";

/** What programs can rely on in a schema.json: every name in it, and which of the inputs they must give. */
export function surfaceOf(schema: Json) {
  const names: string[] = [];
  const required: string[] = [];
  function add(owner: string, properties: Json = {}, needed: string[] = []) {
    names.push(owner, ...Object.keys(properties).map((key) => `${owner}.${key}`));
    required.push(...needed.map((key) => `${owner}.${key}`));
  }
  /** Adds the nested types of some inputs, whose required fields are required inputs too. */
  function addInputs(owner: string, properties: Json = {}, needed: string[] = []) {
    add(owner, properties, needed);
    for (const [, token = ""] of JSON.stringify(properties).matchAll(/"#\/types\/([^"]+)"/g)) {
      addInputs(token, schema.types[token].properties, schema.types[token].required);
    }
  }

  addInputs("provider", schema.provider.inputProperties, schema.provider.requiredInputs);
  for (const [token, resource] of Object.entries<Json>(schema.resources)) {
    addInputs(`${token} inputs`, resource.inputProperties, resource.requiredInputs);
    add(`${token} outputs`, resource.properties);
  }
  for (const [token, { inputs, outputs }] of Object.entries<Json>(schema.functions)) {
    addInputs(`${token} inputs`, inputs?.properties, inputs?.required);
    add(`${token} outputs`, outputs?.properties);
  }
  for (const [token, type] of Object.entries<Json>(schema.types)) add(token, type.properties);
  return { names: [...new Set(names)], required: [...new Set(required)] };
}

/** The changes that would break a program written for the release. What is new as a whole may require what it likes. */
export function breakingChanges(release: ReturnType<typeof surfaceOf>, schema: Json): string[] {
  const now = surfaceOf(schema);
  const isOld = (input: string) => release.names.includes(input.slice(0, input.lastIndexOf(".")));
  return [
    ...release.names.filter((name) => !now.names.includes(name)).map((name) => `${name} is gone`),
    ...now.required
      .filter((input) => isOld(input) && !release.required.includes(input))
      .map((input) => `${input} has become required`),
  ];
}
