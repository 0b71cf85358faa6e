// Shorthands for the tests of domains.
import { expect } from "vitest";
import { BARE, useDaemon } from "./support";

export const STOPPED = { ...BARE, running: false };

export function useGuests(options?: Parameters<typeof useDaemon>[0]) {
  const lab = useDaemon(options);
  return {
    ...lab,
    stored: ({ name }) => lab.xml("dumpxml", "--inactive", "--security-info", "--domain", name),
    /** QEMU's arguments, as the running guest has them. */
    async argumentsOf({ name }) {
      const pid = await lab.daemon.inside("cat", `/run/libvirt/qemu/${name}.pid`);
      return (await lab.daemon.inside("cat", `/proc/${pid.trim()}/cmdline`)).split("\0");
    },
    async created(inputs, owner = lab.stack()) {
      const domain = owner.resource("libvirt:Domain");
      await domain.up(inputs);
      return domain;
    },
  };
}

/** Applies the inputs, which must then show no difference, before a refresh and after. */
export async function settle(resource, inputs) {
  await resource.up(inputs);
  expect(await resource.diff(inputs)).toEqual([]);
  await resource.refresh();
  expect(await resource.diff(inputs)).toEqual([]);
}

/** The effects of a plan that do harm, each as "harm: action". */
export const harmsOf = (effects) =>
  effects.filter(({ harm }) => harm !== "none").map(({ harm, action }) => `${harm}: ${action}`);
