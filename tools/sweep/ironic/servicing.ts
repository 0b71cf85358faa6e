import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { assertHas, type Context, type Step } from "../lifecycle";
import { FAKE, lifecycle, UNUSED } from "./helpers";

const RUNS = { provision_state: "active", maintenance: false };

/** Gives the `firmware` of each version, from a web server whose files hold their own paths. */
async function firmwareServer({ later }: Context) {
  const server = createServer(({ url }, response) => response.end(url));
  await once(server.listen(0, "127.0.0.1"), "listening");
  later(async () => server.close().closeAllConnections());
  return (version: string) => [
    {
      component: "bios",
      version,
      url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${version}`,
      checksum: createHash("sha256").update(`/${version}`).digest("hex"),
    },
  ];
}

export const servicingLifecycles = [
  lifecycle("Firmware", async (context) => {
    const { name, is, declared } = context;
    const firmware = await firmwareServer(context);
    const inputs = { ...FAKE, firmwareInterface: "fake" };
    const node = await declared(inputs);
    const flashing = (version: string): Omit<Step, "name"> => ({
      up: [[node, { ...inputs, firmware: firmware(version) }]],
      effects: ["manage", "clean", "provide"],
      check: () => is(`nodes/${name}`, UNUSED),
    });
    return [
      { name: "flash", ...flashing("2.0") },
      { name: "flash again", ...flashing("3.0") },
    ];
  }),

  lifecycle("Clean steps", async ({ name, is, declared }) => {
    const node = await declared(FAKE);
    return [
      {
        name: "clean",
        up: [[node, { ...FAKE, cleanSteps: [{ interface: "vendor", step: "log_passthrough" }] }]],
        effects: ["manage", "clean", "provide"],
        check: () => is(`nodes/${name}`, UNUSED),
      },
    ];
  }),

  lifecycle("Servicing", async (context) => {
    const { api, name, is, declared } = context;
    const firmware = await firmwareServer(context);
    const inputs = {
      ...FAKE,
      biosInterface: "fake",
      firmwareInterface: "fake",
      serviceOnChange: "service",
      onDelete: "undeploy",
    };
    const node = await declared(inputs);
    await api.provision(name, "active");
    const edited = { ...inputs, bios: { Turbo: "Off" } };
    async function check() {
      await is(`nodes/${name}`, RUNS);
      assertHas((await api.get(`/v1/nodes/${name}/bios`)).bios[0], { name: "Turbo", value: "Off" });
    }
    return [
      { name: "bios", up: [[node, edited]], effects: ["service"], check },
      { name: "firmware", up: [[node, { ...edited, firmware: firmware("2.0") }]], effects: ["service"], check },
    ];
  }),
];
