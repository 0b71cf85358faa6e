import { defineConfig } from "vitest/config";

const MINUTE = 60_000;

const project = (name: string, testTimeout: number, globalSetup = ["tools/lab/setup.ts"]) => ({
  // On a new machine a hook may have to install or build a service.
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    globalSetup,
    testTimeout,
    hookTimeout: 20 * MINUTE,
  },
});

export default defineConfig(({ mode }) => ({
  test: {
    // Tests mostly wait for a service, so more files run at once than there are cores.
    maxWorkers: 4,
    teardownTimeout: MINUTE,
    projects:
      mode === "slow"
        ? [project("slow", 30 * MINUTE)]
        : [project("e2e", 10 * MINUTE), project("integration", 3 * MINUTE), project("unit", MINUTE, [])],
  },
}));
