// npm run fixture: records what this version leaves behind, for every later version to open.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import schema from "../../schema.json";
import { startIronic } from "../lab/ironic";
import { startLibvirt } from "../lab/libvirt";
import { createProject } from "../lab/project";
import { FIXTURES, projectFor, replacing } from "./fixtures";
import { copyObjects, placesOf } from "./objects";
import { surfaceOf } from "./surface";

const DYNAMIC = `
import * as dynamic from "pulumi-baremetal/dynamic";
new dynamic.ironic.Node("release-dynamic", { driver: "fake-hardware", extra: { rack: config.get("rack") ?? "r1" } });
`;

async function record() {
  const [ironic, libvirt] = await Promise.all([startIronic(), startLibvirt()]);
  const program = readFileSync(join(__dirname, "everything.ts"), "utf8") + DYNAMIC;
  const project = await createProject({
    ...projectFor(program, join(libvirt.scratch, "pool")),
    env: { IRONIC_ENDPOINT: ironic.endpoint, LIBVIRT_DEFAULT_URI: libvirt.uri },
  });
  await project.up();
  // With its made-up secrets in the clear, the state opens under any passphrase.
  const { manifest, resources } = await project.state("--show-secrets");
  const portable = resources.map(({ sourcePosition, stackTrace, ...resource }: Record<string, unknown>) => resource);

  const folder = join(FIXTURES, `release-${version}`);
  const places = Object.entries(placesOf({ ironic, libvirt })).map((pair) => pair.reverse());
  const save = (file: string, data: unknown) =>
    writeFileSync(join(folder, file), `${replacing(JSON.stringify(data, null, 2), places)}\n`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "program.ts"), program);
  save("state.json", { version: 3, deployment: { manifest, resources: portable } });
  save("objects.json", await copyObjects({ ironic, libvirt }));
  save("surface.json", surfaceOf(schema));
  console.log(`Recorded ${folder}`);
  await Promise.all([ironic.stop(), libvirt.stop(), project.remove()]);
}

record().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
