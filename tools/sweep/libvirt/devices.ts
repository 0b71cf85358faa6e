import type { Step } from "../lifecycle";
import { lifecycle } from "./helpers";

export const deviceLifecycles = [
  lifecycle("CD-ROM", async ({ stack, name, shows, poolByHand }) => {
    const holds = await poolByHand({ "one.iso": "1".repeat(2048), "two.iso": "2".repeat(2048) });
    const domain = stack.resource("libvirt:Domain", name);
    const base = { memory: "32MiB", type: "qemu", shutdownTimeout: 0 };
    const holding = (iso: string): Omit<Step, "name"> => ({
      up: [[domain, { ...base, cdroms: [{ volume: `${name}/${iso}.iso` }] }]],
      check: () =>
        shows(`domstate ${name}; domblklist ${name}; domblklist --inactive ${name}`, [
          "running",
          `(${iso}.iso[^]*){2}`,
        ]),
    });
    return [
      { name: "create", effects: ["domainStart"], ...holding("one") },
      { name: "swap", ...holding("two") },
      {
        name: "delete",
        destroy: domain,
        effects: ["domainDestroy"],
        check: () => shows("list --all", [], [name]).then(() => holds()),
      },
    ];
  }),
];
