import { createProject, type Project } from "../project";
import type { RealLab } from "./lab";
import { type Machine, markerUserData } from "./machine";

/** examples/real-machine, set up for the lab. */
export const createExample = (lab: RealLab, machine: Machine, config: object = {}) =>
  createProject({
    example: "real-machine",
    env: lab.env,
    config: {
      name: machine.name,
      poolPath: machine.poolPath,
      consoleLog: machine.consoleLog,
      redfishUrl: lab.redfish.url,
      imageUrl: lab.image.source,
      imageChecksum: lab.image.checksum,
      userData: markerUserData("hello"),
      ...config,
    },
  });

/** Imports the machine's node and deployment into an empty project, whose program becomes the code that Pulumi generates. */
export async function importMachine(project: Project, name: string, pulumi: (...args: string[]) => Promise<unknown>) {
  const resources = ["Node", "Deployment"].map((type) => ({
    type: `baremetal:ironic:${type}`,
    name: type.toLowerCase(),
    id: name,
  }));
  project.write("import.json", JSON.stringify({ resources }));
  await pulumi("import", "--file", "import.json", "--out", "imported.ts");
  project.setProgram(project.read("imported.ts"));
}

/** The arguments that destroy the node and its deployment but leave the emulated machine, whose disk can then be read. */
export async function nodeAlone(project: Project): Promise<string[]> {
  const node = (await project.resources()).find(({ type }) => type === "baremetal:ironic:Node");
  return ["--target", node.urn, "--target-dependents"];
}
