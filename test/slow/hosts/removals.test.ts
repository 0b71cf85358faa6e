// The ways in which the real engine comes to send a Delete, under both hosts and with default settings.
import { describe, expect, test } from "vitest";
import { lab, unique } from "../../../tools/lab/shared";
import { HOSTS, stackOf } from "../../e2e/machines";

const { api } = lab.ironic;
const { virsh } = lab.libvirt;
const UNNAMED = "nobody has named that removal";
const UNCONFIRMED = "nobody has confirmed that loss";
const ALLOWED = { "baremetal:allowRemovals": true };
const TWO = 'machine("a"); machine("b");';

describe.for(HOSTS)("under the %s host", (host) => {
  describe.concurrent("a delete that nobody named is refused", () => {
    test("when the program ends half-way with status 0", async (context) => {
      const { project, declare, refused, verbs } = await stackOf(context, host, TWO);
      declare('machine("a"); new Promise(() => {}).then(() => machine("b"));');
      expect(await refused("up", "--continue-on-error")).toContain(UNNAMED);
      declare(TWO);
      await project.preview("--expect-no-changes");
      expect(verbs()).toEqual([]);
    });

    test("when a host sheet is cut off", async (context) => {
      const { project, declare, refused, states, verbs } = await stackOf(context, host, "");
      const sheet = "name,BMC address,rack\na,ipmi://bmc-a.example,r10\nb,ipmi://bmc-b.example,r10\n";
      project.write("hosts.csv", sheet);
      declare(`import { loadInventory } from "pulumi-baremetal/inventory";
        for (const { name } of loadInventory("hosts.csv")) machine(name);`);
      await project.up();
      project.write("hosts.csv", sheet.slice(0, sheet.indexOf("0\nb")));
      expect(await refused("up")).toContain(UNNAMED);
      expect(await states()).toEqual({ a: "active", b: "active" });
      expect(verbs()).not.toContain("deleted");
    });

    test("when a data volume is renamed in code", async (context) => {
      const { project, declare, refused, writeData, hasData } = await stackOf(context, host, 'volume("db.raw");');
      await writeData("db.raw");
      declare('volume("data.raw");');
      expect(await refused("up")).toMatch(/put the old name back/);
      expect(await hasData("db.raw")).toBe(true);
      await project.destroy();
      expect(await hasData("db.raw")).toBe(false);
    });

    test("when another provider's failure hides the new half of a rename", async (context) => {
      const { declare, refused, verbs } = await stackOf(context, host, 'machine("a");');
      declare('machine("a", { as: "renamed", options: { dependsOn: foreign({ fails: true }) } });');
      expect(await refused("up", "--continue-on-error")).toContain("theirs failed");
      expect(verbs()).toEqual([]);
    });

    test("when only the old half of a rename is targeted", async (context) => {
      const { project, declare, refused, urn, verbs } = await stackOf(context, host, 'machine("a");');
      declare(`const { id } = new ironic.Node("a", { name: prefix + "a", driver: "fake-hardware" });
        new ironic.Deployment("renamed", { node: id, image: image(1) });`);
      expect(await refused("up", "--target", urn("ironic:Deployment", "a"))).toContain(UNNAMED);
      await project.up();
      expect(verbs()).toEqual([]);
    });

    test.for([false, true])("when replaceWith replaces a volume (deleteBeforeReplace: %s)", async (first, context) => {
      const tied = (version) =>
        `volume("db.raw", {}, { replaceWith: [foreign({ version: ${version}, first: ${first} })] });`;
      const { project, declare, writeData, hasData } = await stackOf(context, host, tied(1));
      await writeData("db.raw");
      declare(tied(2));
      const { code, output } = await project.attempt("up", "--yes", "--skip-preview");
      expect(await hasData("db.raw"), output).toBe(true);
      if (code !== 0) expect(output).toMatch(new RegExp(`${UNNAMED}|${UNCONFIRMED}`));
      await project.destroy();
    });

    test("when an index shifts, already in the preview", async (context) => {
      const deploying = (...names) => `
        const [a, b] = ["a", "b"].map((name) => new ironic.Node(name, { name: prefix + name, driver: "fake-hardware" }));
        [${names}].forEach(({ id }, index) => new ironic.Deployment("os-" + index, { node: id, image: image(1) }));`;
      const { declare, refused, verbs } = await stackOf(context, host, deploying("a", "b"));
      declare(deploying("b"));
      for (const command of ["preview", "up"]) expect(await refused(command)).toContain(UNCONFIRMED);
      expect(verbs()).toEqual([]);
    });

    test("when a deployment follows the first available node to another", async (context) => {
      const resourceClass = unique("class");
      const { prefix, project, declare, refused, states } = await stackOf(context, host, "");
      for (const name of ["a", "b"])
        await api.createNode({ name: prefix + name, resource_class: resourceClass }, "available");
      declare(`const { nodes } = plugin.ironic.getNodesOutput({ resourceClass: "${resourceClass}", provisionState: "available" });
        new ironic.Deployment("os", { node: nodes[0].uuid, image: image(1) });`);
      await project.up();
      const deployed = await states();
      expect(Object.values(deployed).sort()).toEqual(["active", "available"]);
      for (const command of ["preview", "up"]) expect(await refused(command)).toContain("its node changes");
      expect(await states()).toEqual(deployed);
    });
  });

  describe.concurrent("an honest delete goes through", () => {
    test("although the program caught a failed getNode", async (context) => {
      const { project, declare, states } = await stackOf(context, host, TWO, ALLOWED);
      declare('plugin.ironic.getNode({ name: prefix + "none" }).catch(() => {}).then(() => machine("a"));');
      await project.up();
      expect(await states()).toEqual({ a: "active" });
    });

    test("and an update whose outputs are not known yet passes its preview", async (context) => {
      const inRack = (rack) => `
        const node = new ironic.Node("a", { name: prefix + "a", driver: "fake-hardware", extra: { rack: ${rack} } });
        new ironic.Deployment("a", { node: node.uuid, image: image(1) });`;
      const { project, declare, verbs } = await stackOf(context, host, inRack(1));
      declare(inRack(2));
      await project.pulumi("up", "--yes");
      expect(verbs()).toEqual([]);
    });

    test("although Ironic will not undeploy another machine", async (context) => {
      const { prefix, refused, states } = await stackOf(context, host, `${TWO} machine("c");`);
      await api.patch(`/v1/nodes/${prefix}a`, [{ op: "add", path: "/protected", value: true }]);
      expect(await refused("destroy", "--continue-on-error", "--parallel", "1")).toContain("protected");
      expect(await states()).toEqual({ a: "active" });
    });

    test("under a plan, when a guest with replaceOnChanges follows its network to a new name", async (context) => {
      const on = (name) => `
        const network = new libvirt.Network("net", { name: prefix + "${name}", mode: "isolated" });
        const args = { name: prefix + "vm", type: "qemu", memory: "32MiB", shutdownTimeout: "1s", interfaces: [{ network: network.name }] };
        new libvirt.Domain("vm", args, { replaceOnChanges: ["interfaces"] });`;
      const { prefix, project, declare, inLibvirt } = await stackOf(context, host, on("old"));
      declare(on("new"));
      const planned = await project.cli("plan", "--out", "plan.json");
      expect(planned.code, planned.output).toBe(0);
      project.env.BAREMETAL_PLAN = "plan.json";
      await project.up();
      project.env.BAREMETAL_PLAN = undefined;
      expect(await virsh("domiflist", `${prefix}vm`)).toContain(`${prefix}new`);
      expect(await inLibvirt("net-list")).toEqual([`${prefix}new`]);
      await project.preview("--expect-no-changes");
      await project.destroy();
    });

    test("when baremetal:remove names it, and a name that is still declared fails the preview", async (context) => {
      const { project, declare, refused, hasData, writeData } = await stackOf(
        context,
        host,
        'volume("a"); volume("b");',
      );
      for (const name of ["a", "b"]) await writeData(name);
      await project.pulumi("config", "set", "--path", "baremetal:remove[0]", "Volume::b");
      expect(await refused("preview")).toContain("the program still declares Volume::b");
      declare('volume("a");');
      await project.up();
      expect([await hasData("a"), await hasData("b")]).toEqual([true, false]);
      await project.destroy();
    });

    test("by the config file, stack and folder of the command, when the program declares nothing", async (context) => {
      const { project, declare, refused, states, urn } = await stackOf(context, host, 'machine("a");');
      project.write("conf/other.yaml", project.read("Pulumi.dev.yaml"));
      const remove = JSON.stringify([urn("ironic:Deployment", "a")]);
      await project.pulumi("config", "set", "--config-file", "conf/other.yaml", "baremetal:remove", remove);
      await project.initStack("lab");
      project.setConfig(ALLOWED, "lab");
      declare("");
      expect(await refused("up", "--stack", "dev")).toContain(UNNAMED);
      project.env.PULUMI_OPTION_CWD = "conf";
      await project.up("--stack", "dev", "--config-file", "other.yaml");
      expect(await states()).toEqual({});
    });
  });

  describe.concurrent("no object is forgotten", () => {
    const guest = (name) => `new libvirt.Domain("vm",
      { name: prefix + "${name}", type: "qemu", memory: "32MiB", shutdownTimeout: "1s" }, { replaceOnChanges: ["name"] });`;

    test.for([{}, ALLOWED])("when replaceOnChanges gives a guest a new name, with %j", async (config, context) => {
      const { project, declare, inLibvirt } = await stackOf(context, host, guest("old"), config);
      declare(guest("new"));
      const { code, output } = await project.attempt("up", "--yes", "--skip-preview");
      expect(code === 0, output).toBe(config === ALLOWED);
      await project.destroy();
      expect(await inLibvirt("list")).toEqual([]);
    });

    test("when `destroy --run-program` also reads its own volume", async (context) => {
      const program = 'plugin.libvirt.Volume.get("read", volume("db.raw").id);';
      const { project, writeData, hasData, inLibvirt } = await stackOf(context, host, program);
      await writeData("db.raw");
      await project.destroy("--run-program");
      expect([await hasData("db.raw"), await inLibvirt("pool-list")]).toEqual([false, []]);
    });
  });

  test("lost state, a rename and --replace re-image no machine with secret user data", async (context) => {
    const machine = (as) =>
      `machine("a", { as: "${as}", args: { userData: pulumi.secret("#cloud-config\\npassword: 1234\\n"), onChange: "rebuild" } });`;
    const { project, declare, urn, states, verbs } = await stackOf(context, host, machine("a"));
    const settles = async (...flags) => {
      await project.up(...flags);
      await project.up("--refresh");
      await project.preview("--expect-no-changes");
      expect(verbs()).toEqual([]);
    };
    await project.forgetState();
    await settles();
    declare(machine("renamed"));
    await settles();
    await settles("--replace", urn("ironic:Deployment", "renamed"));
    await project.destroy();
    expect(await states()).toEqual({});
  });
});
