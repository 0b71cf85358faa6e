import type { Resource } from "../resource/contract";
import { plain } from "../resource/inputs";
import { Interrupted, messageOf, Refusal, Unreachable } from "../runtime/errors";
import { type Bag, filterValues, hasUnknown } from "../runtime/values";
import { shapeOf } from "../schema/shape";
import type { ResourceContext } from "./context";
import { diff } from "./diff";
import type { Edit } from "./update";

/** By service: whether a look-up has failed in this preview, and whether others are still worth trying. */
const failures = () => new Map<string, "warned" | "given up">();

/** Runs a preview's look-up on the inputs that are known. Only a refusal fails the preview. */
export async function previewKnown<T>(
  { resource, operation }: ResourceContext,
  given: Bag,
  previous: Bag,
  look: (known: Bag, unknown: string[]) => Promise<T>,
): Promise<T | undefined> {
  const inputs = plain(resource, given);
  const unknown = Object.keys(inputs).filter((key) => hasUnknown(inputs[key]));
  const known = {
    ...filterValues(previous, (_, key) => unknown.includes(key)),
    ...filterValues(inputs, (_, key) => !unknown.includes(key)),
  };
  const { fields } = shapeOf(resource.inputs);
  if (unknown.some((key) => known[key] === undefined && (key === "name" || !fields[key]?.optional))) return undefined;

  const failed = operation.session.service(failures);
  const service = resource.token.split(":")[1] ?? "";
  if (failed.get(service) === "given up") return undefined;
  try {
    return await look(known, unknown);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (!failed.has(service)) {
      operation.warn(
        `This preview cannot tell which objects exist already, or what happens to them. ${messageOf(error)}`,
      );
    }
    failed.set(service, error instanceof Unreachable || error instanceof Interrupted ? "given up" : "warned");
    return undefined;
  }
}

/** The outputs after an update. What the edit cannot touch stays known, so that dependent resources show no change. */
export function expectedView(resource: Resource, { inputs, stored, ignoreChanges }: Edit): Bag {
  const edited = diff(resource, inputs, stored, ignoreChanges).differences.map(({ path }) => path[0]);
  const { fields } = shapeOf(resource.outputs);
  const touched = (key: string) => [key, ...(fields[key]?.follows ?? [])].some((input) => edited.includes(input));
  return { ...inputs, ...filterValues(stored.view, (_, key) => !touched(key)) };
}
