// The background process behind `npm run lab -- up`. The services live for as long as it does.
import { renameSync, rmSync, writeFileSync } from "node:fs";
import type { RunningLab } from "./addresses";
import { RUNNING_LAB } from "./paths";
import { tempFolder } from "./process";
import { startServices } from "./services";

async function keep() {
  const services = await startServices();
  const pulumi = tempFolder("pulumi");
  const lab: RunningLab = { ...services.addresses, pid: process.pid, pulumi: pulumi.path };
  writeFileSync(`${RUNNING_LAB}.new`, JSON.stringify(lab, null, 2));
  renameSync(`${RUNNING_LAB}.new`, RUNNING_LAB);

  process.once("SIGTERM", async () => {
    await services.stop();
    pulumi.remove();
    rmSync(RUNNING_LAB);
    process.exit();
  });
  setInterval(() => {}, 3_600_000);
}

keep().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
