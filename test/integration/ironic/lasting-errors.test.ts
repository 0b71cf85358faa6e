import { afterEach, expect, test, vi } from "vitest";
import { FAKE, site } from "./support";

const ironicSays = (faultstring) => ({
  status: 500,
  headers: { "content-type": "application/json" },
  body: JSON.stringify({ error_message: JSON.stringify({ faultcode: "Server", faultstring }) }),
});

afterEach(() => vi.restoreAllMocks());

/** Edits a node while requests fail. To the provider's clock, each of them takes 55 s. */
async function editDuring(rule) {
  const { proxy, node, api } = await site();
  const resource = node();
  await resource.up({ ...FAKE, provisionState: "enroll" });
  const now = Date.now;
  let skipped = 0;
  vi.spyOn(Date, "now").mockImplementation(() => now() + skipped);
  const { hits } = proxy.inject({ ...rule, before: () => (skipped += 55_000) });
  const error = await resource.up({ ...FAKE, provisionState: "enroll", description: "edited" }).then(
    () => undefined,
    ({ message }) => message,
  );
  return { error, attempts: hits.length, description: (await api.node(resource.id)).description };
}

const isPatch = ({ method }) => method === "PATCH";

test("a write that Ironic always answers with 500 ends within three minutes, in Ironic's words", async () => {
  const { error, attempts } = await editDuring({ at: isPatch, times: 100, fault: ironicSays("'value'") });
  expect(error).toMatch(/Could not update node .*: 'value' \(HTTP 500\)/);
  expect(attempts).toBe(3);
});

test.each([
  ["a gateway's 500", { at: isPatch, fault: "500" }],
  ["a conductor that Ironic cannot reach", { at: isPatch, fault: ironicSays("Unable to establish connection to c1") }],
  ["an Ironic that fails every request", { at: ({ path }) => path.includes("nodes"), fault: ironicSays("disk full") }],
])("%s is ridden out for longer", async (_, rule) => {
  expect(await editDuring({ ...rule, times: 5 })).toEqual({ error: undefined, attempts: 5, description: "edited" });
});
