import { expect, test } from "vitest";
import { secret } from "../../../provider/core/schema/secrets";
import { entriesOf } from "../../../provider/hosts/exported-state";
import { parseCommand } from "../../../provider/hosts/pulumi-cli";

const NODE = "baremetal:ironic:Node";
const urn = (name, type = NODE) => `urn:pulumi:dev::site::${type}::${name}`;
const resource = (name, more = {}, type = NODE) => ({
  urn: urn(name, type),
  type,
  id: name,
  provider: "p::1",
  ...more,
});

const STATE = [
  resource("a"),
  resource("b.1"),
  resource("on-a", { dependencies: [urn("a")] }),
  resource("protected", { protect: true }),
  resource("needed"),
  resource("cluster", { protect: true, dependencies: [urn("needed")] }, "other:index:Cluster"),
  resource("elsewhere", { provider: "q::2" }),
];

test.for([
  ["destroy", {}, "a b.1 on-a"],
  ["up", {}, "a b.1 on-a"],
  ["destroy --ignore-protect", {}, "a b.1 on-a protected needed"],
  [`destroy -t ${urn("b.1")}`, {}, "b.1"],
  [`destroy -t ${urn("a")}`, {}, ""],
  [`destroy -t ${urn("a")} --target-dependents`, {}, "a on-a"],
  ["up --target **::*a", {}, "a on-a"],
  ["up --target *::a", {}, ""],
  ["destroy --target **::b.1", { PULUMI_OPTION_TARGET: `"${urn("on-a")}",${urn("a")}` }, "a b.1 on-a"],
  [`destroy --exclude ${urn("on-a")}`, {}, "b.1"],
  [`destroy --exclude ${urn("a")}`, {}, "b.1 on-a"],
  [`up --exclude ${urn("a")} --exclude-dependents`, {}, "b.1"],
  ["a command that could not be read", {}, ""],
])("`%s` with %j reaches [%s]", ([line, env, reached]) => {
  const entries = entriesOf(STATE, urn("a"), parseCommand(line.split(" "), env).scope);
  expect(entries.flatMap(({ spared, id }) => (spared ? [] : id)).join(" ")).toBe(reached);
});

test("an entry of the dynamic host looks like the plugin's, with its secrets tagged", () => {
  const { value, ...tag } = secret("");
  const outputs = { name: "a", __provider: "code", __context: "{}", __state: { ...tag, plaintext: '{"claim":"c"}' } };
  const dynamic = resource("a", { outputs, retainOnDelete: true }, "pulumi-nodejs:dynamic/baremetal/ironic:Node");
  expect(entriesOf([dynamic], urn("a"), parseCommand(["destroy"], {}).scope)).toEqual([
    { urn: urn("a"), id: "a", state: { name: "a", __state: secret({ claim: "c" }) }, retained: true, spared: false },
  ]);
});
