import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createStack } from "../../lab/handlers";
import { type LibvirtWitness as Libvirt, libvirtWitness } from "../../lab/libvirt";
import { run } from "../../lab/process";
import { slowLink } from "../link";
import { POOL, withPool } from "../pool";
import { interleave, OURS, type Row, sized, type Target, timed } from "../row";
import type { Tool } from "../site";

const SCRIPT = "virsh script";
const SESSION = "one virsh session";

function handlers({ uri }: Libvirt, names: string[]): Tool {
  const stack = createStack({ libvirtUri: uri });
  const guests = names.map((name) => ({
    volume: stack.resource("libvirt:Volume", `${name}.qcow2`),
    domain: stack.resource("libvirt:Domain", name),
  }));
  const each = (work: (guest: (typeof guests)[number]) => Promise<void>) => () =>
    stack.run(() => Promise.all(guests.map(work)));
  return {
    up: each(async ({ volume, domain }) => {
      await volume.up({ pool: POOL, size: "1GiB" });
      await domain.up({ type: "qemu", memory: "256MiB", disks: [{ volume: volume.id }], running: false });
    }),
    down: each(async ({ volume, domain }) => {
      await domain.destroy();
      await volume.destroy();
    }),
  };
}

const definition = (name: string) => `
  <domain type="qemu">
    <name>${name}</name>
    <memory unit="MiB">256</memory>
    <os><type machine="q35">hvm</type></os>
    <devices>
      <disk type="volume">
        <driver name="qemu" type="qcow2"/><source pool="${POOL}" volume="${name}.qcow2"/><target dev="vda" bus="virtio"/>
      </disk>
      <console type="pty"/>
    </devices>
  </domain>`;

/** `execute` runs a list of virsh commands. */
const withVirsh = (execute: (libvirt: Libvirt, commands: string[]) => Promise<unknown>) =>
  function tool(libvirt: Libvirt, names: string[]): Tool {
    const file = (name: string) => join(libvirt.scratch, `${name}.xml`);
    for (const name of names) writeFileSync(file(name), definition(name));
    const create = (name: string) => [
      `vol-create-as ${POOL} ${name}.qcow2 1GiB --format qcow2`,
      `define ${file(name)}`,
    ];
    const remove = (name: string) => [`undefine ${name}`, `vol-delete --pool ${POOL} ${name}.qcow2`];
    return { up: () => execute(libvirt, names.flatMap(create)), down: () => execute(libvirt, names.flatMap(remove)) };
  };

const script = withVirsh(({ uri }, commands) =>
  run("sh", ["-e"], {
    input: commands.map((command) => `virsh ${command}\n`).join(""),
    env: { LIBVIRT_DEFAULT_URI: uri },
  }),
);
const session = withVirsh(({ virsh }, commands) => virsh(commands.join("; ")));

const upAndDown =
  (count: number, contender: typeof handlers, roundTripMs = 0) =>
  () =>
    withPool(async (libvirt) => {
      const lines = async (...command: string[]) =>
        (await libvirt.virsh(...command)).split("\n").filter(Boolean).length;
      const census = async () => [await lines("list", "--all", "--name"), await lines("vol-list", POOL)];
      const link = roundTripMs > 0 && (await slowLink(libvirt, roundTripMs));
      const tool = contender(
        link ? libvirtWitness({ ...libvirt, uri: link.uri }) : libvirt,
        Array.from({ length: count }, (_, index) => `guest-${index}`),
      );
      const up = await timed(tool.up);
      assert.deepEqual(await census(), [count, count]);
      const down = await timed(tool.down);
      assert.deepEqual(await census(), [0, 0]);
      if (link) await link.stop();
      return { seconds: up + down };
    });

const againstSession = (atMost: number): Target => ({
  what: "time ÷ one `virsh` session's",
  value: (m) => m(OURS, "seconds") / m(SESSION, "seconds"),
  atMost,
});

export const domains: Row = {
  name: "domains",
  work: "50 domains with a volume each, create and delete, at the handlers",
  measure(scale) {
    const count = sized(50, scale);
    const contenders = {
      [OURS]: upAndDown(count, handlers),
      [SCRIPT]: upAndDown(count, script),
      [SESSION]: upAndDown(count, session),
    };
    return interleave(contenders, { runs: 5 }, scale);
  },
  targets: [
    { what: "speed ÷ a `virsh` script's", value: (m) => m(SCRIPT, "seconds") / m(OURS, "seconds"), atLeast: 2 },
    againstSession(1),
  ],
};

export const remoteDomains: Row = {
  name: "remote-domains",
  work: "50 domains with a volume each, create and delete, over a link with a 50 ms round trip",
  measure(scale) {
    const count = sized(50, scale);
    const contenders = { [OURS]: upAndDown(count, handlers, 50), [SESSION]: upAndDown(count, session, 50) };
    return interleave(contenders, { runs: 3 }, scale);
  },
  targets: [againstSession(0.2)],
};
