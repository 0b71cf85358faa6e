import { expect, onTestFinished, test } from "vitest";
import { IMAGES } from "../../tools/lab/images";
import { createProject } from "../../tools/lab/project";
import { lab, unique, uniqueMac } from "../../tools/lab/shared";

test.for(["pulumi-baremetal", "pulumi-baremetal/dynamic"])(
  "with %s, a mistyped gateway fails the preview by its line, until the program gives its own network",
  async (module) => {
    const name = unique("host");
    const program = (more) => `
      import { ironic } from "${module}";
      import { loadInventory } from "pulumi-baremetal/inventory";
      for (const host of loadInventory("hosts.csv", { image: { source: "${IMAGES}/os.qcow2" } })) {
        const node = new ironic.Node(host.name, { ...host.node, driver: "fake-hardware" });
        new ironic.Deployment(host.name, { node: node.id, ...host.deployment, ${more} });
      }`;
    const files = { "hosts.csv": `Name,MAC,OS IP,Netmask,Gateway\n${name},${uniqueMac()},192.0.2.9,24,192.0.20.1\n` };
    const project = await createProject({ program: program(""), files, env: lab.env });
    onTestFinished(project.remove);

    const { code, output } = await project.attempt("preview");
    expect(output).toMatch(new RegExp(`error: .*hosts.csv:2: the network of ${name} .*192.0.20.1 is outside`));
    expect(output).not.toMatch(/^\s+at .*:\d+/m);
    expect(code).not.toBe(0);
    project.setProgram(program("network: undefined"));
    await project.preview();
  },
);
