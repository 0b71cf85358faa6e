import { expect, test } from "vitest";
import { type Records, verdictOn } from "../../../provider/cli/orphans/evidence";
import type { Mark } from "../../../provider/core/resource/mark";
import { claimedAt, newClaim } from "../../../provider/core/resource/mark";

const VOLUME = "baremetal:libvirt:Volume";
const claim = newClaim();
const now = claimedAt(claim);
const pending = [{ type: VOLUME, name: "disk" }];
const entry = (server, more = {}) => ({
  type: VOLUME,
  id: "pool/disk",
  state: { __state: JSON.stringify({ format: 1, claim: "older", origin: "created", server, written: {} }) },
  ...more,
});

test.each<[string, Partial<Records>, Partial<Mark> & { unfinished?: boolean }, boolean | undefined]>([
  ["nothing shows that its create was cut short", {}, {}, false],
  ["its mark shows an unfinished create", {}, { unfinished: true }, true],
  ["its create is pending", { pending }, {}, true],
  ["its create is pending, and began after the last run", { pending, lastRunEnded: now - 1 }, {}, true],
  ["a run has ended since its create began", { pending, lastRunEnded: now + 1 }, {}, false],
  ["a run has ended, and its claim tells no time", { pending, lastRunEnded: 1 }, { claim: "c" }, false],
  ["another resource's create is pending", { pending: [{ type: VOLUME, name: "other" }] }, {}, false],
  ["another type's create is pending", { pending: [{ type: "baremetal:libvirt:Pool", name: "disk" }] }, {}, false],
  ["a seed's create is pending", { pending: [{ type: "baremetal:libvirt:CloudInitDisk", name: "disk" }] }, {}, true],
  ["the program retains it", { pending: [{ ...pending[0], retained: true }] }, { unfinished: true }, false],
  ["it was imported", { pending }, { origin: "imported", unfinished: true }, false],
  ["state has it under an older claim", { inState: [entry("here")] }, {}, undefined],
  ["its rename was killed", { pending, inState: [entry("here")] }, {}, true],
  [
    "its rename was killed, and it is retained",
    { pending, inState: [entry("here", { retained: true })] },
    {},
    undefined,
  ],
  ["state has a volume of its name on another host", { inState: [entry("there")] }, {}, false],
])("an object is a killed run's only on evidence: %s", (_, records, { unfinished = false, ...mark }, killed) => {
  const verdict = verdictOn(
    { project: "p", stack: "s", inState: [], pending: [], ...records },
    {
      type: VOLUME,
      id: "pool/disk",
      server: "here",
      unfinished,
      mark: { format: 2, owner: "p/s", resource: "disk", origin: "created", claim, ...mark },
    },
  );
  expect(verdict?.killed).toBe(killed);
});
