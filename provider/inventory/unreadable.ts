/**
 * Stands in an argument for what the file says of a machine's network, disks, power, login or running state, but cannot be declared.
 * Leaving the argument out would deploy the machine without it. A resource that is given this fails instead, so the
 * other hosts still load, and a program may give the argument a value of its own.
 */
export class Unreadable {
  /** Names the file, the line, the host, the cause and what to do. */
  constructor(readonly error: string) {}
}

/** The resources that take each argument. */
export const TAKEN_BY = {
  driver: ["Node"],
  driverInfo: ["Node"],
  rootDevice: ["Node"],
  raid: ["Node"],
  powerState: ["Node"],
  alreadyDeployed: ["Node", "Deployment"],
  network: ["Deployment"],
  networkData: ["Deployment"],
  deploySteps: ["Deployment"],
  userData: ["Deployment"],
  metaData: ["Deployment"],
};

export type Argument = keyof typeof TAKEN_BY;
