// Inputs are drawn from each resource's own definition, so a new field is covered as soon as it exists.
import fc from "fast-check";
import { expect, test } from "vitest";
import { catalog } from "../../../provider/catalog";
import { compare, diff } from "../../../provider/core/lifecycle/diff";
import { mapValues, parsePath, UNKNOWN } from "../../../provider/core/runtime/values";
import { canonicalise, shapeOf } from "../../../provider/core/schema/shape";
import { validate } from "../../../provider/core/schema/validate";

/** Values that some field spells anew. */
const TEXTS = [
  ...["name", "Rack-A", "CUSTOM_B", "pool/disk.qcow2", "/srv//lab/", "1.5 GB", "20g", "host-model", "90s"],
  ...["52-54-00-AA-BB-01", "5254.00aa.bb02", "10.0.0.5", "FD00:0:0::01", "10.0.0.0/24", "fd00:0::1/64"],
  ...[`SHA256:${"A".repeat(64)}`, "b".repeat(32), "http://images.example/a", "6F9619FF-8B86-4011-B42D-00C04FC964FF"],
  ...["ipmi://10.0.0.9", '{ "ignition": { "version": "3.4.0" } }'],
];

function valuesOf(shape, more = []) {
  const inner = (member) => valuesOf(member, more);
  const fields = Object.keys(shape.fields ?? {});
  const kinds = {
    string: () => fc.constantFrom(...TEXTS),
    number: () => fc.integer({ min: 1, max: 2 ** 31 }),
    integer: () => fc.integer({ min: 1, max: 4096 }),
    boolean: () => fc.boolean(),
    json: () => fc.jsonValue({ maxDepth: 1 }),
    enum: () => fc.constantFrom(...shape.values),
    list: () => fc.array(inner(shape.item), { maxLength: 3 }),
    map: () => fc.dictionary(fc.constantFrom("a", "constructor", "b.c"), inner(shape.item)),
    union: () => fc.oneof(...shape.options.map(inner)),
    object: () =>
      fc.record(mapValues(shape.fields, inner), { requiredKeys: fields.filter((key) => !shape.fields[key].optional) }),
  };
  return fc.oneof({ weight: 8, arbitrary: kinds[shape.kind]() }, ...more);
}

const resources = catalog.resources.map((resource) => [resource.token, resource]);

test.each(resources)("normalising the inputs of %s twice changes nothing, and keeps them valid", (_, { inputs }) => {
  for (const [name, schema] of Object.entries(inputs.shape)) {
    const shape = shapeOf(schema);
    const property = fc.property(valuesOf(shape), (value) => {
      const once = canonicalise(shape, value);
      expect(canonicalise(shape, once), name).toEqual(once);
      if (!schema.safeParse(value).success) return;
      expect(schema.safeParse(once).error, name).toBeUndefined();
    });
    fc.assert(property, { seed: 1, numRuns: 40, includeErrorInReport: true });
  }
});

test.each(resources)("an object that is as %s declares it shows no difference", (_, { inputs }) => {
  const shape = shapeOf(inputs);
  const property = fc.property(valuesOf(shape), (value) => {
    const wanted = canonicalise(shape, value);
    // Two items under one key are refused by the check.
    const paths = compare(shape, wanted, wanted, wanted).filter(({ path }) => !shape.fields[path[0]].key);
    expect(paths).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 30, includeErrorInReport: true });
});

test.each(resources)("check and diff of %s never throw, and what is unknown differs", (_, resource) => {
  const shape = shapeOf(resource.inputs);
  const partlyKnown = valuesOf(shape, [fc.constant(UNKNOWN)]).filter((value) => value !== UNKNOWN);
  /** The diff sees only what passed the check. */
  function passing(values) {
    const refused = validate(resource.inputs, values).map(({ property }) => parsePath(property)[0]);
    const mended = mapValues(values, (value, key) => (refused.includes(key) ? undefined : value));
    return canonicalise(shape, mended);
  }
  const property = fc.property(partlyKnown.map(passing), valuesOf(shape).map(passing), (given, state) => {
    const { differences } = diff(resource, given, { view: state, record: { written: state } });
    const unknown = Object.keys(given).filter((key) => given[key] === UNKNOWN);
    expect(differences.map(({ path }) => path[0])).toEqual(expect.arrayContaining(unknown));
  });
  fc.assert(property, { seed: 1, numRuns: 60, includeErrorInReport: true });
});
