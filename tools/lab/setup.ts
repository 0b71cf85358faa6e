// Vitest's global set-up for the projects that need services. The first to run starts them for all.
import type { TestProject } from "vitest/node";
import { requireRunningLab } from "./addresses";
import { ensurePulumi, usersOwnSettings } from "./pulumi";
import { startServices } from "./services";

async function provideServices() {
  if (process.env.BAREMETAL_LAB_ADDRESSES) return undefined;
  const services = process.env.BAREMETAL_LAB === "reuse" ? undefined : await startServices();
  process.env.BAREMETAL_LAB_ADDRESSES = JSON.stringify(services?.addresses ?? requireRunningLab());
  return services;
}

export default async function setup(project: TestProject) {
  for (const name of usersOwnSettings()) delete process.env[name];
  const [services] = await Promise.all([provideServices(), project.name !== "integration" && ensurePulumi()]);
  return async () => void (await services?.stop());
}
