import { expect, test } from "vitest";
import { hosts } from "../../../provider/cli/hosts";
import { SAMPLES, samplePath, write } from "../inventory/files";

async function run(path, options = {}) {
  const said = [];
  const say = (line) => said.push(line);
  const values = (name) => options[name] ?? [];
  await hosts.run({ words: [path], values, has: (name) => name in options, print: say, note: say });
  return said.join("\n");
}

test("a row shows what was understood of each host, and warnings follow", async () => {
  const path = write("Name,Lights,MAC,Status\na,10.0.0.1,525400000001,deployed");
  const lines = (await run(path, { column: ["Lights=bmcAddress"], login: ["admin"] })).split("\n");
  expect(lines.slice(0, 2).map((line) => line.split(/ +/))).toEqual([
    ["NAME", "ROLE", "BMC", "USER", "PASSWORD", "MACS", "ADDRESSES", "IMAGE", "RUNNING"],
    ["a", "-", "ipmi://10.0.0.1", "admin", "[secret]", "52:54:00:00:00:01", "-", "-", "yes"],
  ]);
  expect(lines[2]).toMatch(/^warning: a: in use by its status/);
});

test.each(SAMPLES)("no password of %s is shown", async (name) => {
  const image = ["https://ci:hunter2@images.example/os.qcow2"];
  for (const options of [{ image }, { image, json: [] }])
    expect(await run(samplePath(name), options)).not.toMatch(/s3cret|007123|0x1F|hunter2|two words|not-the-bmc/);
});
