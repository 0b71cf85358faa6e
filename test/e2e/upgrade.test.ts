import { join } from "node:path";
import { expect, test } from "vitest";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { startIronic } from "../../tools/lab/ironic";
import { startLibvirt } from "../../tools/lab/libvirt";
import { createProject } from "../../tools/lab/project";
import { projectFor, readFixture, releases, replacing } from "../../tools/release/fixtures";
import { copyObjects, makeObjects, placesOf } from "../../tools/release/objects";

// The guests of the older fixtures ignore the power button, so each destroy mostly waits.
test.concurrent.for(releases())(
  "the state and marks of %s refresh, preview clean, plan no harm and destroy",
  async (release, { onTestFinished }) => {
    const [ironic, libvirt] = await Promise.all([startIronic(), startLibvirt()]);
    const proxy = await startHttpProxy(ironic.endpoint);
    onTestFinished(async () => void (await Promise.all([proxy.stop(), ironic.stop(), libvirt.stop()])));
    const servers = { ironic, libvirt };
    const places = Object.entries({ ...placesOf(servers), "@IRONIC@": proxy.endpoint });
    const read = (file) => replacing(readFixture(release, file), places);

    await makeObjects(servers, JSON.parse(read("objects.json")));
    const project = await createProject({
      ...projectFor(read("program.ts"), join(libvirt.scratch, "pool")),
      env: { IRONIC_ENDPOINT: proxy.endpoint, LIBVIRT_DEFAULT_URI: libvirt.uri },
    });
    onTestFinished(project.remove);
    const { deployment } = JSON.parse(read("state.json"));
    deployment.secrets_providers = (await project.state()).secrets_providers;
    project.write("state.json", JSON.stringify({ version: 3, deployment }));
    await project.pulumi("stack", "import", "--file", "state.json");

    await project.preview("--expect-no-changes");
    const planned = await project.cli("plan", "--json");
    expect(JSON.parse(planned.stdout).effects, planned.output).toEqual([]);
    expect((await project.refresh()).output).not.toMatch(/claimed by|ownership mark/);
    await project.preview("--expect-no-changes");
    expect(proxy.writes).toEqual([]);

    await project.destroy();
    const { ironic: entities, ...inLibvirt } = await copyObjects(servers);
    expect(Object.values({ ...entities, ...inLibvirt }).flat()).toEqual([]);
  },
);
