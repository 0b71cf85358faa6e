import type { Resource } from "../../provider/core/resource/contract";
import { type ObjectShape, shapeOf } from "../../provider/core/schema/shape";

const DEFAULT = "Defaults to the Pulumi name.";

/** A resource's inputs as a program gives them: a name that the handlers fill in may be left out. */
export function argumentsOf(resource: Resource): ObjectShape {
  const shape = shapeOf(resource.inputs);
  const { name } = shape.fields;
  if (!resource.named || !name) return shape;
  const description = name.description?.includes(DEFAULT) ? name.description : `${name.description} ${DEFAULT}`;
  return { ...shape, fields: { ...shape.fields, name: { ...name, optional: true, description } } };
}
