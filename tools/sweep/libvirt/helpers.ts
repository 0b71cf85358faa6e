import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context, Lifecycle, Step } from "../lifecycle";

export function lifecycle(name: string, begin: (context: Context) => Promise<Step[]>): Lifecycle {
  return { name, service: "libvirt", begin: (context) => begin({ ...context, ...helpers(context) }) };
}

function helpers({ virsh, scratch, stack, name, later }: Context) {
  const folder = join(scratch, name);
  const file = (suffix: string, content: string | Buffer) => {
    writeFileSync(folder + suffix, content);
    later(async () => rmSync(folder + suffix));
    return folder + suffix;
  };
  return {
    folder,
    file,
    ours: new RegExp(`owner\\W+(quot\\W+)*${stack.owner}`),
    /** What virsh prints for `commands` has each of `present`, and none of `absent`. */
    async shows(commands: string, present: (string | RegExp)[], absent: (string | RegExp)[] = []) {
      const said = await virsh(commands);
      for (const part of present) assert.match(said, new RegExp(part));
      for (const part of absent) assert.doesNotMatch(said, new RegExp(part));
    },
    /** A pool that is not the stack's, with volumes that are not either. Returns a check of the pool's other files. */
    async poolByHand(more = {}) {
      const theirs = { theirs: "precious", ...more };
      mkdirSync(folder);
      for (const [one, data] of Object.entries(theirs)) writeFileSync(join(folder, one), data);
      await virsh(`pool-define-as ${name} dir --target ${folder}; pool-start ${name}`);
      later(() => virsh(`pool-destroy ${name}; pool-undefine ${name}`).then(() => rmSync(folder, { recursive: true })));
      return (...files: string[]) => {
        assert.deepEqual(readdirSync(folder).sort(), [...files, ...Object.keys(theirs)].sort());
        for (const [one, data] of Object.entries(theirs)) assert.equal(readFileSync(join(folder, one), "utf8"), data);
      };
    },
  };
}
