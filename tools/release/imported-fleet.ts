// The main job for a fleet that runs already: import it, and destroy it in one run.
import { expect } from "vitest";
import { IMAGES } from "../lab/images";
import type { IronicApi } from "../lab/ironic-api";
import type { Project } from "../lab/project";

const DEPLOYED_AT_ONCE = 10;

/** Deploys nodes by hand, each with a port. */
export async function deployByHand(api: IronicApi, names: string[], mac: () => string): Promise<void> {
  const instance_info = { image_source: `${IMAGES}/os.qcow2`, image_checksum: "ab".repeat(32) };
  const queue = names.values();
  async function work() {
    for (const name of queue) {
      const { uuid } = await api.createNode({ name, instance_info }, "active");
      await api.post("/v1/ports", { node_uuid: uuid, address: mac() });
    }
  }
  await Promise.all(Array.from({ length: DEPLOYED_AT_ONCE }, work));
}

/** Imports `singly` one by one, each Node before its Deployment, and then the file that `import-file` wrote. */
export async function importFleet(project: Project, file: string, singly: string[]): Promise<void> {
  for (const name of singly) {
    for (const type of ["Node", "Deployment"]) {
      await project.import(`baremetal:ironic:${type}`, name, name, "--protect=false", "--generate-code=false");
    }
  }
  const { output } = await project.pulumi(
    ...["import", "--file", file, "--yes", "--skip-preview", "--protect=false", "--generate-code=false"],
  );
  expect(output).toContain(`${JSON.parse(project.read(file)).resources.length} imported`);
}
