import { ProviderError } from "./errors";

export interface Urn {
  stack: string;
  project: string;
  token: string;
  name: string;
}

/** Reads `urn:pulumi:stack::project::parentType$type::name`. Only the name may itself hold "::". */
export function parseUrn(urn: string): Urn {
  const [, stack, project, types, name] = /^urn:pulumi:(.*?)::(.*?)::(.*?)::(.*)$/s.exec(urn) ?? [];
  if (stack === undefined || project === undefined || types === undefined || name === undefined) {
    throw new ProviderError(`${JSON.stringify(urn)} is not a URN.`);
  }
  return { stack, project, token: types.slice(types.lastIndexOf("$") + 1), name };
}
