import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { ensureDebianPackages } from "../../../tools/lab/install";
import { unique } from "../../../tools/lab/shared";
import { domains, networks } from "./definitions";
import { harmsOf } from "./guests";
import { useDaemon } from "./support";

beforeAll(() => ensureDebianPackages(["ovmf"]));
const { virsh, stack, define, subnet, xml } = useDaemon();

const sampling = { seed: Number(process.env.IMPORT_SEED ?? 20261227), numRuns: Number(process.env.IMPORT_RUNS ?? 12) };

test.for([
  ["Domain", "", domains],
  ["Network", "net-", networks],
])(
  "a generated %s imports as valid code with no change, and an edit of it loses nothing",
  { timeout: 1_800_000 },
  async ([type, prefix, definitions]) => {
    let accepted = 0;
    for (const template of fc.sample<string>(definitions, sampling)) {
      const name = unique("hand");
      const text = template.replace("NAME", name).replace("BRIDGE", name).replaceAll("NET", subnet());
      // Twice, since libvirt sorts what it has added only when it is given that again.
      const defined = await define(`${prefix}define`, text).then(
        () => true,
        () => false,
      );
      if (!defined) continue;
      accepted++;
      await define(`${prefix}define`, await virsh(`${prefix}dumpxml`, name, ...(prefix ? [] : ["--security-info"])));
      const stored = async () =>
        String((await xml(`${prefix}dumpxml`, name, "--inactive")).drop("metadata")).replace(/\s*\n\s*/g, "\n");
      const before = await stored();

      const owner = stack();
      const resource = owner.resource(`libvirt:${type}`, name);
      const inputs = await resource.import(name);
      const about = `${text}\n${JSON.stringify(inputs)}`;
      expect.soft(await resource.diff(inputs).catch(String), about).toEqual([]);
      const edited = { ...inputs, autostart: true };
      expect.soft(await owner.plan(() => resource.preview(edited)).then(harmsOf, String), about).toEqual([]);
      // A network is started too, for which this host may lack the devices.
      const failure = await resource.up(edited).then(() => "", String);
      if (!failure.includes("could not start network")) {
        expect.soft(failure, about).toBe("");
        await resource.refresh();
        expect.soft(await resource.diff(edited).catch(String), about).toEqual([]);
      }
      expect.soft(await stored(), about).toBe(before);
      await resource.destroy();
    }
    expect(accepted).toBeGreaterThan(sampling.numRuns / 2);
  },
);
