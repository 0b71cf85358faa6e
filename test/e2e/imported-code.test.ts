import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { IMAGES } from "../../tools/lab/images";
import { createProject } from "../../tools/lab/project";
import { lab, unique, uniqueMac } from "../../tools/lab/shared";
import { typeErrors } from "../../tools/release/type-check";

const { api } = lab.ironic;
const { virsh, scratch } = lab.libvirt;

async function define(command, xml) {
  const file = join(scratch, `${unique("import")}.xml`);
  writeFileSync(file, xml);
  await virsh(command, file);
}

/** Makes one of each by hand, and returns their import ids. */
async function makeByHand(name) {
  const address = uniqueMac();
  const node = await api.createNode({
    name,
    resource_class: "spare",
    driver_info: { ipmi_address: "192.0.2.9", ipmi_password: "by-hand-password" },
    properties: { cpus: 8, capabilities: "boot_mode:uefi", root_device: { serial: "S1" } },
    extra: { "rack.row": 'a "quoted" `value` \\ with\na new line', nested: { list: [1, true] } },
    instance_info: { image_source: `${IMAGES}/a.qcow2`, image_checksum: "ab".repeat(16), root_gb: 20 },
  });
  await api.post("/v1/ports", { node_uuid: node.uuid, address, pxe_enabled: false });
  for (const verb of ["manage", "provide"]) await api.provision(name, verb);
  await api.provision(name, "active", { configdrive: { user_data: "by-hand-user-data" } });

  await virsh("pool-define-as", name, "dir", "--target", join(scratch, name));
  await virsh("pool-start", name, "--build");
  await virsh("vol-create-as", name, "root.qcow2", "1G", "--format", "qcow2");
  await define("net-define", `<network><name>${name}</name><domain name="by-hand.test"/></network>`);
  await virsh("net-start", name);
  await define(
    "define",
    `<domain type="qemu"><name>${name}</name><memory unit="MiB">64</memory><os><type>hvm</type></os><devices>
      <disk type="file"><driver type="qcow2"/><source file="${join(scratch, name, "root.qcow2")}"/><target dev="vda"/></disk>
      <interface type="network"><source network="${name}"/></interface>
    </devices></domain>`,
  );
  return {
    "ironic:Node": name,
    "ironic:Port": address,
    "ironic:Deployment": name,
    "libvirt:Pool": name,
    "libvirt:Volume": `${name}/root.qcow2`,
    "libvirt:Network": name,
    "libvirt:Domain": name,
  };
}

test("the code that `pulumi import` writes type-checks and previews clean", async () => {
  const name = unique("by-hand");
  onTestFinished(async () => {
    await api.removeNode(name);
    await virsh(`undefine ${name}; net-destroy ${name}; net-undefine ${name}`);
    await virsh(`vol-delete root.qcow2 ${name}; pool-destroy ${name}; pool-undefine ${name}`);
  });
  const resources = Object.entries(await makeByHand(name)).map(([type, id]) => ({
    type: `baremetal:${type}`,
    name: `the${type.split(":")[1]}`,
    id,
  }));
  const project = await createProject({ env: lab.env, files: { "import.json": JSON.stringify({ resources }) } });
  onTestFinished(project.remove);

  await project.pulumi("import", "--file", "import.json", "--out", "imported.ts", "--yes", "--skip-preview");
  const code = project.read("imported.ts");
  for (const { type } of resources) expect(code).toContain(`new baremetal.${type.split(":").slice(1).join(".")}(`);
  expect(code).not.toMatch(/\*\*\*|by-hand-password|by-hand-user-data/);
  expect(typeErrors({ "imported.ts": code })).toEqual([]);

  project.setProgram(code);
  expect((await project.preview("--expect-no-changes")).output).toContain(`${resources.length + 1} unchanged`);
});
