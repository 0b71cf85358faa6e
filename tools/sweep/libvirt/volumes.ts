import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Context, Step } from "../lifecycle";
import { lifecycle } from "./helpers";

type Version = [step: string, inputs: object, data: string];

const dataOf = (digit: number) => `${digit}`.repeat(64 * 1024);

/** Takes one volume through its versions, and deletes it. */
function through(
  { stack, name, folder, shows }: Context,
  holds: (...files: string[]) => void,
  versions: Version[],
): Step[] {
  const volume = stack.resource("libvirt:Volume", "disk.raw");
  return [
    ...versions.map(
      ([step, inputs, data]): Step => ({
        name: step,
        up: [[volume, { pool: name, onChange: "rebuild", ...inputs }]],
        async check() {
          holds("disk.raw");
          assert(readFileSync(join(folder, "disk.raw"), "latin1").startsWith(data), "The volume lacks its data");
        },
      }),
    ),
    { name: "delete", destroy: volume, check: () => shows("secret-list", [], [name]).then(() => holds()) },
  ];
}

export const volumeLifecycles = [
  lifecycle("Packed image", async (context) => {
    const packed = (digit: number) => ({ source: context.file(`-${digit}.raw.gz`, gzipSync(dataOf(digit))) });
    return through(context, await context.poolByHand(), [
      ["create", packed(1), dataOf(1)],
      ["rebuild", packed(2), dataOf(2)],
    ]);
  }),

  lifecycle("Clone", async (context) => {
    const holds = await context.poolByHand({ "one.raw": dataOf(1), "two.raw": dataOf(2) });
    const of = (base: string, rebuildTrigger: number) => ({ cloneOf: `${context.name}/${base}`, rebuildTrigger });
    return through(context, holds, [
      ["create", of("one.raw", 1), dataOf(1)],
      ["rebuild", of("two.raw", 1), dataOf(2)],
      ["rebuildTrigger", of("two.raw", 2), dataOf(2)],
    ]);
  }),

  lifecycle("Re-image", async ({ stack, name, shows, poolByHand }) => {
    const holds = await poolByHand({ "one.raw": dataOf(1), "two.raw": dataOf(2) });
    const [volume, domain] = [stack.resource("libvirt:Volume", "disk.qcow2"), stack.resource("libvirt:Domain", name)];
    const on = (base: string, rebuildTrigger: number) => ({
      pool: name,
      backingVolume: `${name}/${base}`,
      onChange: "rebuild",
      rebuildTrigger,
    });
    const disks = [{ volume: `${name}/disk.qcow2` }];
    const guest = { memory: "32MiB", type: "qemu", shutdownTimeout: 0, restartOnChange: true, disks };
    await volume.up(on("one.raw", 1));
    await domain.up(guest);
    const reImage = (step: string, inputs: object): Step => ({
      name: step,
      up: [
        [volume, inputs],
        [domain, guest],
      ],
      effects: ["domainDestroy", "domainStart"],
      async check() {
        holds("disk.qcow2");
        await shows(`domstate ${name}; dumpxml ${name}`, ["running", "<source file='[^']*two.raw"]);
        await shows(`dumpxml --inactive ${name}`, [], ["restarting"]);
      },
    });
    return [
      reImage("new base", on("two.raw", 1)),
      reImage("rebuildTrigger", on("two.raw", 2)),
      { name: "stop", destroy: domain, effects: ["domainDestroy"], check: () => shows("list --all", [], [name]) },
      { name: "delete", destroy: volume, check: () => shows("secret-list", [], [name]).then(() => holds()) },
    ];
  }),

  lifecycle("Inline content", async (context) =>
    through(context, await context.poolByHand(), [
      ["create", { content: "the first text" }, "the first text"],
      ["rebuild", { content: "the second" }, "the second"],
    ]),
  ),
];
