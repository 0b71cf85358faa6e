import * as pulumi from "@pulumi/pulumi";
import { expect, test } from "vitest";
import { validate } from "../../../provider/core/schema/validate";
import { readInventory } from "../../../provider/inventory";
import { deployment } from "../../../provider/ironic/resources/deployment";
import { node } from "../../../provider/ironic/resources/node";
import { loadInventory } from "../../../sdk/inventory";
import { SAMPLES, samplePath } from "./files";

test.each(SAMPLES)("the hosts of %s are valid arguments of Node and Deployment", (name) => {
  for (const host of readInventory(samplePath(name), { image: { source: "http://images.example/os.qcow2" } })) {
    expect(validate(node.inputs, host.node)).toEqual([]);
    expect(validate(deployment.inputs, { node: host.name, ...host.deployment })).toEqual([]);
  }
});

test("passwords come back as secrets, and other values as they are", async () => {
  const [row] = loadInventory(samplePath("hosts.csv"));
  const [host] = loadInventory(samplePath("bifrost.yaml"));
  for (const password of [
    row.node.bmc.password,
    host.node.driverInfo.ipmi_password,
    host.vars.ansible_become_password,
  ]) {
    expect(await pulumi.isSecret(password)).toBe(true);
  }
  expect(await new Promise((resolve) => host.node.driverInfo.ipmi_password.apply(resolve))).toBe("007123");
  expect(row.node.bmc.username).toBe("admin");
});

test("a bad file is an error that Pulumi prints without a stack trace", () => {
  expect(() => loadInventory("no-such.csv")).toThrow(pulumi.RunError);
});
